"""Files to one table of texts: the public corpora, their downloads and their readers."""
