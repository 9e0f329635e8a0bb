"""Task metrics as summed counts, which add up exactly over batches and processes."""
