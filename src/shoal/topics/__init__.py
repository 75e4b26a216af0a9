"""Clusters to names, examples, themes, a map and changes over time; then the user's edits."""
