"""People's corrections: what edits.yaml may say, how it is read and written, and how it is applied to a run."""
