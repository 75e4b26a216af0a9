"""Compute every count, share, range and test that Shoal shows. Start at `facts.py`, and then `counts.py`."""
