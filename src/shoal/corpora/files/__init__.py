"""The user's own files, as people save them."""
