"""A task's arguments and weights, to a model folder and back."""
