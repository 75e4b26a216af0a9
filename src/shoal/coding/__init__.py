"""Give each text its codes, from a codebook and a few texts that people have coded."""
