"""Erase texts from everything that a project has stored.

`search` finds them, `plan` makes a replacement for each file that holds one, `records` commits the project to that,
and `clone` and `remotes` delete the old files.
"""
