"""What is stored, where, and in which format."""
