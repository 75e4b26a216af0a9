"""Attention clustering (Singh, ICCCNT 2021): cluster the document vectors of a hierarchical attention network."""
