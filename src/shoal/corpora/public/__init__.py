"""The published corpora: their catalogue, downloads and readers."""
