"""Take out of a report's content what its readers should not get, before any of it is shortened or drawn."""
