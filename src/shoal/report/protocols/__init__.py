"""The tables and figures of the protocols, after Singh 2021."""
