"""The tables and figures of the ARL-Adv paper."""
