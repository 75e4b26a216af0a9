"""The numbers of a pack: one reporting period beside earlier ones, by slice, with what drives the rating."""
