"""The baselines that train a network, in torch."""
