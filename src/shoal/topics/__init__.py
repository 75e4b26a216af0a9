"""Clusters to keywords, names and examples."""
