"""The stage graph, the stamps of its code, and the one runner."""
