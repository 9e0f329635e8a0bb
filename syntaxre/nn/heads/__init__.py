"""What the tasks put on top of word states."""
