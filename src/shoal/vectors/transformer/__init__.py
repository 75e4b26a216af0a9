"""Run a sentence encoder. `model.py` is the way in."""

import os

# Both libraries report on their use unless told not to, and ask only once, as they start.
os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")
os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")
