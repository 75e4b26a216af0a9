"""An open result or version: read, assign, edit, compare."""
