"""Remove from a report's content what its readers should not see, before any of it is shortened or drawn."""
