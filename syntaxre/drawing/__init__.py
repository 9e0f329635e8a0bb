"""Documents as SVG pictures."""
