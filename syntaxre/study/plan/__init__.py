"""What a study compares, and its folder."""
