"""Predicting trees."""

from collections.abc import Iterator

from syntaxre.errors import OnFault
from syntaxre.parsing.parsers import Parser
from syntaxre.prediction.chunks import Inputs
from syntaxre.prediction.model import Model
from syntaxre.processing.examples import Example, warn_of
from syntaxre.processing.parsing import MOST_SOFT_WORDS, Request
from syntaxre.text.document import Document


class ParsingModel(Model):
    """What a `ParsingTask` and its export share."""

    name = "parsing"
    field = "heads"
    stream_options = ("soft_heads",)
    default_parser = "blank:en"  # only its words and sentences are used

    def stream(
        self,
        inputs: Inputs,
        *,
        parser: Parser | None = None,
        reparse: bool | None = None,
        batch_size: int = 64,
        skip_faults: bool | OnFault = False,
        soft_heads: int = 0,
    ) -> Iterator[Document]:
        """Like `Task.stream`. ``parser`` only splits raw text into words and sentences.

        Args:
            soft_heads: Also give each word up to this many likely heads, with their probabilities.
        """

        def retarget(examples: list[Example]) -> list[Example]:
            sizes = ((document, words.end - words.start) for document, words, _, _ in examples)
            long = [document for document, size in sizes if soft_heads and size > MOST_SOFT_WORDS]
            warn_of(long, f"sentences of over {MOST_SOFT_WORDS} words get only their best tree")
            return [e._replace(targets=[Request(e.context, soft_heads)]) for e in examples]

        return self._stream(inputs, parser, reparse, batch_size, skip_faults, retarget=retarget)
