"""Whether syntax helps: comparisons, their statistics, and their reports."""
