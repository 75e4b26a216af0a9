"""Clusters to keywords, names, examples, a map, a timeline and measures that need no labels."""
