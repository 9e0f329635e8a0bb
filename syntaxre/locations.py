"""Where downloads and parses are kept."""

import os
from pathlib import Path

import platformdirs


def cache_root() -> Path:
    """``$SYNTAXRE_CACHE``, else the user's cache folder."""
    folder = os.environ.get("SYNTAXRE_CACHE") or platformdirs.user_cache_path("syntaxre")
    return Path(folder).expanduser()
