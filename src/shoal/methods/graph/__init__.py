"""The graph of nearest neighbours, which blend and `-k auto` share."""
