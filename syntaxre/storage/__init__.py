"""Model folders, as far as they can be handled without torch."""
