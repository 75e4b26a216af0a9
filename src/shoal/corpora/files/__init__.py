"""Read the user's own files, in the formats that people save them in."""
