"""A trained model as a spaCy component: ``nlp.add_pipe("syntaxre", config={"model": folder})``.

spaCy imports this module for every pipeline, so the model's libraries load only on first use.
"""

from collections.abc import Iterable, Iterator
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from spacy.language import Language
from spacy.tokens import Doc
from spacy.tokens import Span as Mention
from spacy.util import filter_spans, minibatch

import syntaxre
from syntaxre.errors import InputError
from syntaxre.formats.writers import parts
from syntaxre.parsing import from_spacy
from syntaxre.processing.fields import field_named
from syntaxre.text.annotations import Json, Span
from syntaxre.text.document import Document
from syntaxre.text.raw.segmentation import sentence_starts_in

if TYPE_CHECKING:
    from syntaxre.tasks.base import Task


class SyntaxreComponent:
    """Fills ``doc._.relations``, ``doc._.frames`` or ``doc.ents``, by the model's task.

    Entities that nest are all in ``doc.spans["entities"]``, and the outermost in ``doc.ents``.

    It reuses the pipeline's parse and entities. Relations and frames are plain dicts that count
    tokens, so that they survive ``DocBin(store_user_data=True)``.
    """

    def __init__(
        self,
        model: str,
        device: str = "cpu",
        type_map: dict[str, str] | None = None,
    ) -> None:
        self.model, self.device = model, device
        self.options = {"type_map": type_map} if type_map else {}
        for name in ("relations", "frames"):
            if not Doc.has_extension(name):
                Doc.set_extension(name, default=[])

    @cached_property
    def task(self) -> "Task":
        task = syntaxre.load(self.model)
        if not {*field_named(task.field).fills} <= {"entities", "relations", "frames"}:
            raise InputError(
                f"predicts {task.field}, which the spaCy component cannot store; "
                "use syntaxre predict",
                self.model,
            )
        return task.to(self.device)

    def __call__(self, doc: Doc) -> Doc:
        return next(self.pipe([doc]))

    def pipe(self, docs: Iterable[Doc], batch_size: int = 128) -> Iterator[Doc]:
        for batch in minibatch(docs, batch_size):
            # A text without entities is ordinary here, and needs no warning from the model.
            wanted = [d for d in batch if len(d.ents) > 1 or not self.task.processor.reads_entities]
            predictions = self.task.predict(map(_document, wanted), reparse=False, **self.options)
            for doc, found in zip(wanted, predictions, strict=True):
                self._annotate(doc, found)
            yield from batch

    def to_disk(self, path: str | Path, exclude: Iterable[str] = ()) -> None:
        self.task.save_pretrained(path, overwrite=True)

    def from_disk(self, path: str | Path, exclude: Iterable[str] = ()) -> "SyntaxreComponent":
        self.model = str(Path(path).absolute())
        vars(self).pop("task", None)
        return self

    def _annotate(self, doc: Doc, found: Document) -> None:
        tokens = [token.i for token in doc if not token.is_space]
        fills = field_named(self.task.field).fills

        def record(span: Span) -> dict[str, Json]:
            start, end = tokens[span.start], tokens[span.end - 1] + 1
            score = {} if span.score is None else {"score": span.score}
            return {"start": start, "end": end, "label": span.label, **score}

        if "relations" in fills:
            ends = [*map(record, found.entities)]
            doc._.relations = [
                {"head": ends[r.head], "tail": ends[r.tail], "label": r.label, "score": r.score}
                for r in found.relations
            ]
        if "frames" in fills:
            doc._.frames = [
                parts.frame(frame, tokens[frame.predicate], record) for frame in found.frames
            ]
        if "entities" in fills:
            spans = map(record, found.entities)
            doc.spans["entities"] = [Mention(doc, s["start"], s["end"], s["label"]) for s in spans]
            doc.set_ents(filter_spans(doc.spans["entities"]))


@Language.factory("syntaxre", default_config={"device": "cpu", "type_map": None})
def make_component(
    nlp: Language, name: str, model: str, device: str, type_map: dict[str, str] | None
) -> SyntaxreComponent:
    return SyntaxreComponent(model, device, type_map)


def _document(doc: Doc) -> Document:
    document = from_spacy(doc)
    if document.sentence_starts is not None:
        return document
    return document.replace(sentence_starts=sentence_starts_in(doc.text, document.offsets or ()))
