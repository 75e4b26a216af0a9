"""Word vectors, and the encoders that give each text a vector."""
