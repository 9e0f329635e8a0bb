"""What a task does under a Trainer, beside its own hooks."""
