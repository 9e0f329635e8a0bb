"""Predicates, their senses and their arguments."""
