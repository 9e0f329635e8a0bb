"""Syntax-augmented transformers. Names load on first use; ``__init__.pyi`` lists them."""

import lazy_loader

__version__ = "0.4.0"

__getattr__, __dir__, _names = lazy_loader.attach_stub(__name__, __file__)
# `from syntaxre import *` must not put our `nn` in the place of torch's.
__all__ = [name for name in _names if name not in ("formats", "limits", "nn")]
