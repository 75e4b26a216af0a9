"""Erase texts from everything that a project has kept."""
