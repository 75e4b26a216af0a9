"""Prefect flows, refresh and sweep, and what `shoal serve` needs to run them on a schedule."""
