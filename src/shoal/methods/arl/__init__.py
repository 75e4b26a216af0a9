"""ARL and ARL-Adv (Zhang, Dong, Yin and Wang, TKDE 2021)."""
