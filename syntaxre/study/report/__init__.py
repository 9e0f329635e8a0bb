"""Figures as pages, tables and plots."""
