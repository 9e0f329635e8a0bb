"""Semantic role labelling."""

from collections.abc import Iterator, Sequence
from typing import Any

from syntaxre.data.trees import Parser, parse_where
from syntaxre.encoders.base import Encoder
from syntaxre.errors import InputError
from syntaxre.metrics.spans import RoleF1
from syntaxre.tasks import inference
from syntaxre.tasks.tagging import Tagged, TaggingTask, placed
from syntaxre.text.annotations import Frame
from syntaxre.text.document import Document
from syntaxre.text.pairs import sentence_index


class SRLTask(TaggingTask):
    """Finds the arguments of each predicate. Arguments are `TaggingTask`'s.

    A learned embedding is added to the predicate's pieces. To predict on a document without
    frames, its verbs and auxiliaries are taken as the predicates.
    """

    name = "srl"

    def __init__(
        self, encoder: Encoder | dict[str, Any], labels: Sequence[str], **options: Any
    ) -> None:
        super().__init__(encoder, labels, **options)
        [self.predicate_id] = self.encoder.add_markers(["<predicate>"])
        self.metric = RoleF1(self.labels)

    def targets(self, document: Document) -> Iterator[Tagged]:
        for frame in document.frames:
            sentence = document.sentences[sentence_index(document, frame.predicate)]
            yield Tagged(sentence, frame.arguments, frame.predicate)

    def annotate(self, document: Document, answers: Sequence[tuple[Any, Any]]) -> Document:
        frames = [Frame(target.predicate, placed(target, found)) for target, found in answers]
        return document.replace(frames=frames)

    def prepare(self, documents: list[Document], parser: Parser | None) -> list[Document]:
        def tag(untagged: list[Document]) -> list[Document]:
            parsed = inference.parser_of(self, parser)(untagged)
            return [
                found if given.heads is None else given.replace(pos=found.pos)
                for given, found in zip(untagged, parsed, strict=True)
            ]

        tagged = parse_where(documents, tag, lambda d: bool(d.words) and not (d.frames or d.pos))
        return [_with_predicates(document) for document in tagged]


def _with_predicates(document: Document) -> Document:
    if document.frames or not document.words:
        return document
    if document.pos is None:
        raise InputError(
            "the parser gives no parts of speech to find predicates by; use one that does, or "
            "give the predicates as frames",
            document.where,
        )
    verbs = [i for i, tag in enumerate(document.pos) if tag in ("VERB", "AUX")]
    return document.replace(frames=[*map(Frame, verbs)])
