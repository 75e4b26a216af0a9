"""Texts to tokens, a vocabulary and counts."""
