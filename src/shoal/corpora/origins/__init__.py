"""Copy texts from buckets, web addresses and databases into files, which are then read like any others."""
