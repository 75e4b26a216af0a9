"""The clustering methods, which turn tokens and vectors into clusters. Start reading at `contract.py`."""
