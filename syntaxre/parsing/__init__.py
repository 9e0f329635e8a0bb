"""Words, sentences and trees from spaCy, which is imported only when a pipeline first runs."""

from syntaxre.formats.spacy_docs import from_spacy
from syntaxre.parsing.spacy_parser import SpacyParser

__all__ = ["SpacyParser", "from_spacy"]
