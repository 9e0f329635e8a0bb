"""From scores to structures, in numpy."""
