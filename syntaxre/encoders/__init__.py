"""Backbones joined to graph layers."""
