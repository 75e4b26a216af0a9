"""params.yaml: its models, checks and profiles."""
