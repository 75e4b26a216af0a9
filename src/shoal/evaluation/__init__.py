"""Scores against labels, and CBDM retrieval."""
