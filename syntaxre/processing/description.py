"""A processor as plain data: its record in a model folder, and its rebuilding for an export."""

from collections.abc import Iterable, Mapping
from contextlib import suppress

from tokenizers import Tokenizer

from syntaxre.alignment.aligner import Aligner
from syntaxre.errors import InputError
from syntaxre.introspection import arguments_of
from syntaxre.parsing.preparation import Preparation
from syntaxre.plain import plain
from syntaxre.processing.base import Processor
from syntaxre.processing.collator import Collator
from syntaxre.processing.extraction import ExtractionProcessor
from syntaxre.processing.facts.processor import FactProcessor
from syntaxre.processing.markings import MARKINGS, Marking
from syntaxre.processing.parsing import ParsingProcessor
from syntaxre.processing.relation import RelationProcessor
from syntaxre.processing.roles.processor import SRLProcessor
from syntaxre.processing.spans import SpanProcessor
from syntaxre.processing.tagging import NERProcessor
from syntaxre.text.annotations import Json

# Exports store these classes' names.
PROCESSORS: dict[str, type[Processor]] = {
    cls.__name__: cls
    for cls in (
        *(RelationProcessor, ExtractionProcessor, SRLProcessor, NERProcessor, SpanProcessor),
        *(ParsingProcessor, FactProcessor),
    )
}
_ALIGNER = ("special_ids", "pad_id", "unknown_id", "max_word_pieces")
_COLLATOR = ("max_pieces", "budget", "needs_trees", "deprels")


def record_of(processor: Processor) -> dict[str, Json]:
    """The processor's parts of a model's JSON. An object among its settings is left out."""
    settings = {}
    for name, value in processor.settings().items():
        with suppress(TypeError):
            settings[name] = plain(value)
    return {
        "processor": settings,
        "preparation": plain(processor.preparation._asdict()),
        "calibration": plain(processor.calibration),
    }


def restore(processor: Processor, config: Mapping[str, Json], settings: Iterable[str] = ()) -> None:
    """Give a processor what training has left in a model's JSON, and these of its settings."""
    processor.preparation = Preparation(**config["preparation"])
    processor.calibration, now = config["calibration"], record_of(processor)["processor"]
    stored = {name: config["processor"][name] for name in settings if name in now}
    for name in (name for name in stored if stored[name] != now[name]):
        setattr(processor, name, stored[name])
    processor.adopt(stored)


def describe_processor(processor: Processor) -> dict[str, Json]:
    """All that `rebuild_processor` needs. It raises for a part that is code."""
    cls, collator, settings = type(processor), processor.collator, processor.settings()
    if lost := sorted(arguments_of(cls).keys() - {"collator", "labels", *settings}):
        raise InputError(f"{cls.__name__} must keep its argument as self.{lost[0]}, to be exported")
    if type(collator.aligner) is not Aligner:
        _refuse(collator.aligner)
    markings = {name: own for name, own in settings.items() if isinstance(own, Marking)}
    return {
        "class": cls.__qualname__,
        "built_in": cls in PROCESSORS.values(),
        "aligner": plain({name: getattr(collator.aligner, name) for name in _ALIGNER}),
        "collator": plain({name: getattr(collator, name) for name in _COLLATOR}),
        "labels": processor.labels,
        "markings": {name: _describe_marking(marking) for name, marking in markings.items()},
        "settings": plain({k: v for k, v in settings.items() if k not in markings}, _refuse),
    }


def rebuild_processor(cls: type[Processor], record: dict[str, Json], tokenizer: str) -> Processor:
    aligner = Aligner(Tokenizer.from_str(tokenizer), **record["aligner"])
    markings = {name: _rebuild_marking(own, aligner) for name, own in record["markings"].items()}
    collator = Collator(aligner, **record["collator"])
    return cls(collator, record["labels"], **markings, **record["settings"])


def _describe_marking(marking: Marking) -> dict[str, Json]:
    names = {cls: name for name, cls in MARKINGS.items()}
    return {
        "name": names.get(type(marking)) or _refuse(marking),
        "entity_types": [*marking.entity_types],
        "ids": [marking.ids[token] for token in marking.tokens()],
    }


def _rebuild_marking(record: dict[str, Json], aligner: Aligner) -> Marking:
    marking = MARKINGS[record["name"]](record["entity_types"])
    return marking.attached(aligner, lambda _: record["ids"])


def _refuse(part: object) -> Json:
    name = type(part).__name__
    raise InputError(f"an export holds no Python code, and so not {name}; deploy the folder")
