"""From mentions to concepts, and from documents to a knowledge graph."""
