"""A codebook and a few coded texts to codes, counts and their margins."""
