"""Text before it has words: its layout, its sentences and its markers."""
