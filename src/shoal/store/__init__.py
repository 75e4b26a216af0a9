"""Read and write everything that Shoal stores. `layout.py` says where it is, and `schemas.py` what it holds."""
