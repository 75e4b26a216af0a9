"""Empty. DVC runs no stage of a format 1 dvc.yaml unless this file exists: see `pipeline.links`."""
