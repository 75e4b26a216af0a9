"""Copy texts from buckets and databases into files, which are then read as any others are."""
