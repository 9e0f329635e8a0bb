"""What counts as right, without torch. `syntaxre.metrics` makes torchmetrics of these."""
