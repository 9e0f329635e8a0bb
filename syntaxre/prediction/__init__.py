"""Running a model over input of any size."""
