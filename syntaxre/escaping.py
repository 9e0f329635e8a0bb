"""Users' text, made safe to show."""

_JOINERS = "\u200c\u200d"  # Persian, Indic scripts and emoji are spelled with these


def printable(text: str) -> str:
    """``text`` with control characters, such as those that turn its direction, spelled out."""
    return "".join(c if c.isprintable() or c in _JOINERS else ascii(c)[1:-1] for c in text)
