"""Codes in a project or a result folder: what the code stage reads and writes.

The rest of `coding` computes on values. Only this part knows the settings and where files are.
"""
