"""Run a sentence encoder. `model.py` is the way in."""

import os

# ONNX Runtime and the hub's client send telemetry unless told not to, and read these variables only as they start.
os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")
os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")
