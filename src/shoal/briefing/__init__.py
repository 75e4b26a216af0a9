"""From a fitted run's tables to its briefing: descriptions, names, mentions, codes and edits."""
