"""Describe a run's clusters: their names, examples, themes, mentions, key points, tone and map."""
