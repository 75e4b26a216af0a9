"""What the texts say, for a reader who stops after one page: themes, real change, slices and unusual texts."""
