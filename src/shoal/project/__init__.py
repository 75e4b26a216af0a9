"""A project: its settings, its profiles, and DVC and git around it."""
