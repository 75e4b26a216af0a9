"""Read a corpus into one table of texts, from the user's files, a remote origin or a published data set."""
