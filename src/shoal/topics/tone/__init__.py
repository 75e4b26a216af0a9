"""Tell complaints from praise. A linear head scores every passage, and a classifier reads the doubtful ones."""
