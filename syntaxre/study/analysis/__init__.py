"""From finished runs to figures and verdicts."""
