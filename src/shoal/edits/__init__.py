"""People's corrections: what edits.yaml may say, and how it is read and written."""
