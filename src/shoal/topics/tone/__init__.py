"""Tell complaints from praise. A small head reads every vector, and a classifier reads what it is unsure of."""
