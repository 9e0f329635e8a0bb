"""Documents and the algorithms on them, in the standard library alone."""
