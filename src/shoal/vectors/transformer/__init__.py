"""Run a sentence encoder. `model.py` is the way in."""
