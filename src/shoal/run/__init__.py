"""A run or a version: fit it, open it, assign new texts with it, and compare it with another."""
