"""The LightningModules, one a file."""
