"""DataModules, their batches, and the check of a corpus."""
