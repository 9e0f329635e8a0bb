"""LightningModules, and their training, saving and prediction."""
