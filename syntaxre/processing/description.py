"""A built-in processor as plain data, from which an export rebuilds it without torch."""

from dataclasses import asdict

from tokenizers import Tokenizer

from syntaxre.alignment.aligner import Aligner
from syntaxre.errors import InputError
from syntaxre.processing.base import Processor
from syntaxre.processing.collator import Collator
from syntaxre.processing.extraction import ExtractionProcessor
from syntaxre.processing.markings import MARKINGS, Marking
from syntaxre.processing.parsing import ParsingProcessor
from syntaxre.processing.relation import RelationProcessor
from syntaxre.processing.spans import SpanProcessor
from syntaxre.processing.tagging import NERProcessor, SRLProcessor
from syntaxre.text.annotations import Json
from syntaxre.text.pairs import PairRules

# Exports store these names, and those of each processor's settings.
_PROCESSORS: dict[str, type[Processor]] = {
    "pairs": RelationProcessor,
    "roles": SRLProcessor,
    "tags": NERProcessor,
    "spans": SpanProcessor,
    "trees": ParsingProcessor,
    "triples": ExtractionProcessor,
}
_ALIGNER = ("special_ids", "pad_id", "unknown_id", "max_word_pieces")
_COLLATOR = ("max_pieces", "budget", "needs_trees", "deprels")


def describe_processor(processor: Processor) -> dict[str, Json]:
    collator = processor.collator
    settings = {name: getattr(processor, name) for name in processor.settings}
    return {
        "processor": next(name for name, cls in _PROCESSORS.items() if type(processor) is cls),
        "aligner": {name: _plain(getattr(collator.aligner, name)) for name in _ALIGNER},
        "collator": {name: getattr(collator, name) for name in _COLLATOR},
        "labels": processor.labels,
        "settings": {name: _plain(value) for name, value in settings.items()},
    }


def rebuild_processor(described: dict[str, Json], tokenizer: str) -> Processor:
    aligner = Aligner(Tokenizer.from_str(tokenizer), **described["aligner"])
    settings = dict(described["settings"])
    if marking := settings.get("marking"):
        unattached = MARKINGS[marking["name"]](marking["entity_types"])
        settings["marking"] = unattached.attached(aligner, lambda _: marking["ids"])
    if rules := settings.get("rules"):
        pairs = rules["type_pairs"] and {*map(tuple, rules["type_pairs"])}
        settings["rules"] = PairRules(**rules | {"type_pairs": pairs})
    cls = _PROCESSORS[described["processor"]]
    return cls(Collator(aligner, **described["collator"]), described["labels"], **settings)


def _plain(value: object) -> Json:
    if isinstance(value, Marking):
        names = {cls: name for name, cls in MARKINGS.items()}
        if type(value) not in names:
            raise InputError(f"an export holds no code, and so not {type(value).__name__}")
        types, ids = [*value.entity_types], [*map(value.ids.get, value.tokens())]
        return {"name": names[type(value)], "entity_types": types, "ids": ids}
    if isinstance(value, PairRules):
        return {name: _plain(rule) for name, rule in asdict(value).items()}
    return sorted(value, key=str) if isinstance(value, set | frozenset) else value
