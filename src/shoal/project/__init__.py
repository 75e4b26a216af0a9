"""Create a project, refresh it, and record, share and erase its versions with git and DVC."""
