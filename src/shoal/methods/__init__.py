"""Tokens and vectors to clusters."""
