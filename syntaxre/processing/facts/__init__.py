"""Facts: the pairs of a document's concepts."""
