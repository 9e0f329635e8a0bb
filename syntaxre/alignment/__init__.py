"""From words to wordpieces and back."""
