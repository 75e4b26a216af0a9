"""Name each cluster and theme with a phrase from its own texts. Start at `namer.py`."""
