"""Erase texts from everything that a project has stored.

`search` finds them, `plan` makes a replacement for each file that holds one, and `purge` deletes those files.
"""
