"""Rows as datasets have them: marked text with a label, or tokens with tags."""

from collections.abc import Iterator

from syntaxre.errors import InputError
from syntaxre.formats.report import Report
from syntaxre.formats.values import Record, identifier, items, label, required, sentence
from syntaxre.text.bio import BARE_TAG, tags_to_spans
from syntaxre.text.document import Document

_TEXT, _LABEL = ("text", "sentence"), ("label", "relation")
_TOKENS, _TAGS = ("tokens", "words"), ("ner_tags", "tags", "labels")
KEYS = {"id", "idx", *_TEXT, *_LABEL, *_TOKENS, *_TAGS}


def matches(record: Record) -> bool:
    return any(key in record for key in (*_TEXT, *_TOKENS))


def read(record: Record, where: str | None, report: Report) -> Iterator[Document]:
    def first(keys: tuple[str, ...]) -> str:
        return next((key for key in keys if key in record), keys[0])

    id, name = identifier(record, "id", "idx"), label(record.get(first(_LABEL)))
    if first(_TOKENS) not in record:
        if first(_TAGS) in record:
            raise InputError(f'{first(_TAGS)!r} are given without the tokens; add "tokens"')
        yield marked(required(record, first(_TEXT)), name, id, where)
        return
    if name is not None:
        raise InputError('tokens have a label but no pair; give marked text under "text" instead')
    report.note_keys([key for key in _TAGS if key in record][1:], where)
    words = items(record[first(_TOKENS)], "the tokens")
    tags = items(record.get(first(_TAGS), ["O"] * len(words)), "the tags")
    if len(tags) != len(words):
        raise InputError(f"{len(words)} tokens have {len(tags)} tags; give one for each token")
    tags = [label(tag) or "O" for tag in tags]
    # Without an O, other tags could be parts of speech.
    if ("O" in tags or "ner_tags" in record) and all(
        t == "O" or BARE_TAG.fullmatch(t) for t in tags
    ):
        tags = [tag if tag == "O" else f"I-{tag}" for tag in tags]
    entities = tags_to_spans(tags)
    yield sentence(words, entities=entities, text=record.get(first(_TEXT)), id=id, source=where)


def marked(text: object, name: str | None, id: str | None, where: str | None) -> Document:
    """A document from text that must have its pair marked if it has a label."""
    if not isinstance(text, str):
        raise InputError(f"the text must be a string, got {text!r:.40}")
    document = Document.from_marked(text, name, id=id, source=where)
    if name is not None and not document.entities:
        raise InputError(
            f"the label {name!r:.40} has no pair; mark the entities in the text as <e1>...</e1> "
            'and <e2>...</e2>, or give a whole text\'s label as "meta": {"label": ...}'
        )
    return document
