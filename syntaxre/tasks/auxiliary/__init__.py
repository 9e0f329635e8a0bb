"""Further losses, in training only."""
