"""Turn a fitted run's tables into its briefing: descriptions, names, mentions, codes, edits and counts."""
