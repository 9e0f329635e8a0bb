"""A task to a model folder or a checkpoint, and back."""
