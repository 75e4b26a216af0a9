"""The default method, which joins words with sentence vectors."""
