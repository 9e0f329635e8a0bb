"""What earlier releases stored, brought up to today's format. No other code knows an old one.

The tables here are history: they hold the defaults of a release, and never change with ours.
"""

import warnings
from ast import literal_eval
from base64 import urlsafe_b64decode
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace

from syntaxre.errors import InputWarning
from syntaxre.storage.known_texts import recall, remember, text_checksum, unpacked
from syntaxre.text.annotations import Json, Span
from syntaxre.text.document import Document
from syntaxre.text.labels import settle_negative

FORMAT = 3
RESULTS_FORMAT = 2  # of a study's results.json, which changes with the statistical test
Record = dict[str, Json]

# The defaults of 0.2.0, the last release of format 1.
_ANY_TASK = {"lr": 5e-5, "new_lr": 5e-4, "warmup": 0.06, "weight_decay": 0.01, "dropout": 0.1}
_ANY_TASK |= {"keep_best": True}
_PAIRS: Record = {
    **dict.fromkeys(["graph", "features", "tanh", "negative", "type_pairs"]),
    "entity_types": [],
    "negative_rate": 1.0,
    "symmetric": [],
    "multi_label": False,
    "context": 0,
    "threshold": 0.5,
    "surface_share": 0.0,
}
_LISTED_PAIRS = {"pairs": None, "sentence_gap": 0, "encode_once": False, "metric": None}
_TAGS, _SPANS = {"crf": True, "threshold": 0.5}, {"max_width": 10, "nested": True}
_TASKS: dict[str, Record] = {
    "relation": _PAIRS | _LISTED_PAIRS | {"marking": "punctuation"},
    "extraction": _PAIRS | _SPANS | {"marking": "packed"},
    "srl": _TAGS | {"predicates": False, "senses": False, "shared": False},
    "ner": _TAGS,
    "span-ner": _SPANS | {"context": 0, "threshold": 0.5},
    "parsing": {"pos_tags": []},
}
_TRAINING = {"backbone": "FacebookAI/roberta-base", "epochs": 5, "batch_size": 32, "val": 0.1}
_TRAINING |= {"limit": None, "seed": 0, "accumulate": 1, "stratify": False, "annotated_words": True}
_TRAINING |= {"treebank_batch_size": 16}
_FIELDS = {"relation": "relations", "srl": "frames", "ner": "entities", "extraction": "triples"}
_FIELDS |= {"span-ner": "entities", "parsing": "heads"}

# Arguments that a class of format 1 took, and had no use for.
_UNUSED = {
    "extraction": [*_LISTED_PAIRS],
    "ner": ["spans", *_SPANS, "context"],
    "span-ner": ["spans", "crf"],
}
# In a folder of 0.1.0, these can only be a subclass's own.
_NEW_IN_0_2 = ("features", "threshold", "context", "spans", "max_width", "nested")
_NEW_IN_0_3 = ("predicates", "senses", "shared", "surface_share")
_PROCESSORS = {
    "pairs": "RelationProcessor",
    "roles": "SRLProcessor",
    "tags": "NERProcessor",
    "spans": "SpanProcessor",
    "trees": "ParsingProcessor",
    "triples": "ExtractionProcessor",
}
# What a provenance of format 1 or 2 meant by leaving these out.
_PREPARATION: Record = dict.fromkeys(["reparse", "fine_words", "enhanced", "soft_heads"], False)
_PREPARATION |= {"parser": None, "deprels": [], "entity_types": []}
# An extractor of format 2. With the marking none, it had a pass for each pair.
_EXTRACTOR = {"encode_once": False, "entity_threshold": 0.5, "swap": 0.0, "smoothing": 0.0}


def migrated_config(config: Record) -> Record:
    """The ``syntaxre.json`` of a model folder or an export."""
    if config["format"] == 1:
        config = _config_from_1(config)
    return _config_from_2(config) if config["format"] == 2 else config


def _config_from_2(config: Record) -> Record:
    """What prediction needs leaves the provenance, and the texts' checksums move to the cache."""
    provenance = dict(config["provenance"])
    for key in {"texts", "held_out"} & provenance.keys():
        provenance[key] = remember(unpacked(urlsafe_b64decode(provenance[key])))
    preparation = {name: provenance.pop(name, usual) for name, usual in _PREPARATION.items()}
    parts = {"preparation": preparation, "calibration": provenance.pop("calibration", None)}
    if config["task"] == "extraction":
        parts["arguments"] = _EXTRACTOR | config["arguments"]
    if "run" in provenance:
        provenance["run"] = _run_from_2(provenance["run"], provenance)
    return config | {"format": 3, "provenance": provenance, **parts}


def _run_from_2(run: Record, provenance: Record) -> Record:
    """Raw text is cut otherwise since then, so the run is also known by its ``texts``."""
    texts = {"texts": [provenance.get("texts"), provenance.get("held_out")]}
    processor = (_EXTRACTOR if run["task"]["task"] == "extraction" else {}) | run["processor"]
    return run | {"data": run["data"] | texts | {"by_id": False}, "processor": processor}


def _config_from_1(config: Record) -> Record:
    saved = {name: value for name, value in config["arguments"].items() if name[0] != "_"}
    theirs = config.get("own_arguments", _NEW_IN_0_2)
    is_spans = config["task"] == "ner" and saved.get("spans") and "spans" not in theirs
    task = "span-ner" if is_spans else config["task"]
    defaults = _ANY_TASK | _TASKS.get(task, {})
    unused = {*_UNUSED.get(task, ())} - {*theirs}
    known = {*defaults, "labels"} - {*theirs, *_NEW_IN_0_3}
    ours = {k: v for k, v in saved.items() if k in known}
    new: Record = config | {
        "format": 2,
        "task": task,
        "class": config["subclass"] or config["provenance"].get("run", {}).get("class"),
        "arguments": defaults | ours,
        "own_arguments": {k: v for k, v in saved.items() if k not in ours and k not in unused},
    }
    new["processor"] = _settled(new, new["arguments"])
    if "run" in config["provenance"]:
        new["provenance"] = config["provenance"] | {"run": _run(config["provenance"]["run"], new)}
    if "export" in config:
        new["export"] = _export(config["export"], task)
    return new


def migrated_checkpoint(checkpoint: Record) -> Record:
    """A Lightning checkpoint of a task, with the record of its run if `train` wrote it."""
    header = checkpoint["syntaxre"]
    if header["format"] == FORMAT:
        return checkpoint
    if header["format"] == 1:
        arguments = {k: v for k, v in checkpoint["hyper_parameters"].items() if k != "encoder"}
        header = _config_from_1({**header, "arguments": arguments, "own_arguments": []})
        run = {"run": _run(checkpoint["settings"], header)} if "settings" in checkpoint else {}
        checkpoint = {"precision": "32-true"} | checkpoint | run
    config = _config_from_2(header)
    run = (
        {"run": _run_from_2(checkpoint["run"], config["provenance"])} if "run" in checkpoint else {}
    )
    return checkpoint | {"syntaxre": config} | run


def migrated_study(plan: Record) -> Record:
    """The ``study.json`` of a study."""
    if plan["format"] == 1:
        plan = _study_from_1(plan)
    if plan["format"] == 2:
        extractor = _EXTRACTOR if plan["shared"]["task"] == "extraction" else {}
        defaults = {"by_id": False, "counts_documents": True} | extractor | plan["defaults"]
        if plan["shared"]["task"] in (
            "extraction",
            "span-ner",
        ):  # their runs took these from the data
            defaults |= dict.fromkeys(_SPANS)
        plan = plan | {"format": 3, "defaults": defaults, "primary": None}
    return plan


def _study_from_1(plan: Record) -> Record:
    task = plan["shared"]["task"]
    defaults = _TRAINING | _ANY_TASK | _TASKS.get(task, {})
    if task == "ner":
        defaults |= _SPANS | {"spans": False, "context": 0}
    defaults |= {"narrow_controls": True}  # built for their own two labels, and so smaller
    defaults |= {"teacher_control": {"treebank_parser": "chain"}}
    arms = [arm | {"task_options": plan.get("task_options", [])} for arm in plan["arms"]]
    earliest: Record = {"field": _FIELDS.get(task), "against": []}
    return earliest | plan | {"format": 2, "defaults": defaults, "arms": arms}


def migrated_results(results: Record) -> Record:
    """The ``results.json`` of a study up to 0.3.0, with every figure and verdict as it is."""
    lacking = {"role": "secondary"} | dict.fromkeys(["test_set", "p", "seed_share", "margins"])
    return results | {
        "advice": "These figures are by the test of syntaxre 0.3.0 and before, which widened each "
        "interval for all comparisons. Repeat the study's command to analyse it anew.",
        "arms": [arm | {"val_deviation": None} for arm in results["arms"]],
        "comparisons": [comparison | lacking for comparison in results["comparisons"]],
        "test_sets": {},
    }


def has_surface_model(run: Record) -> bool:
    """Whether a study's run was scored with a surface model, as 0.3.0 gave one to few labels."""
    return bool(run.get("run", {}).get("processor", {}).get("surface_share"))


def has_twin_controls(defaults: Mapping[str, Json]) -> bool:
    """Whether a study's controls have the size of their arms, as they have since format 2."""
    return not defaults.get("narrow_controls")


def counts_documents(defaults: Mapping[str, Json]) -> bool:
    """Whether a study's fact models take their epochs and threshold by documents, as in 0.3.0."""
    return bool(defaults.get("counts_documents"))


def on_the_same_texts(
    stored: Mapping[str, Json], now: Mapping[str, Json], splits: Sequence[Sequence[Document]]
) -> Mapping[str, Json]:
    """An earlier release's run with today's digests, if it had the raw texts of these splits."""
    digests = {name: now["data"][name] for name in ("data", "meanings")}
    known = [recall(key) or () for key in stored["data"].get("texts", ())]
    texts = [[document.text for document in split] for split in splits]
    is_same = known and all(
        text is not None and text_checksum(text.split()) in checksums
        for split, checksums in zip(texts, known, strict=True)
        for text in split
    )
    if not is_same or digests.items() <= stored["data"].items():
        return stored
    message = (
        "this release reads the run's texts otherwise, or their labels have changed; it goes on"
    )
    warnings.warn(message, InputWarning, stacklevel=2)
    return {**stored, "data": stored["data"] | digests}


def revision_for(options: Mapping[str, Json], field: str) -> Callable[[Document], Document] | None:
    """What gives a stored run or study with these options the documents that it began with."""
    return _as_read_in_format_1 if options.get("annotated_words") and field != "facts" else None


def _as_read_in_format_1(document: Document) -> Document:
    """Triples without the names that occur twice."""
    named = all(
        document.span_text(s).split() == " ".join(s.concepts).split() for s in document.entities
    )
    if not (document.provisional and document.unplaced and document.entities and named):
        return document
    document = _without_nearest_pairs(document)

    def in_characters(span: Span) -> Span:
        return Span(*document.char_span(span), span.label)

    counts = Counter((span.concepts, span.label) for span in document.entities)
    related = {end for link in document.relations for end in (link.head, link.tail)}
    kept = {
        i: s
        for i, s in enumerate(document.entities)
        if i in related or counts[s.concepts, s.label] == 1
    }
    numbers = {old: new for new, old in enumerate(kept)}
    return Document.from_text(
        document.text or "",
        map(in_characters, kept.values()),
        [replace(r, head=numbers[r.head], tail=numbers[r.tail]) for r in document.relations],
        unplaced=[own.moved(in_characters) for own in document.unplaced],
        id=document.id,
        source=document.source,
        meta=document.meta,
    )


def _without_nearest_pairs(document: Document) -> Document:
    """A triple whose names occur several times was no relation, and counted as missed."""
    relations, unplaced = [*document.relations], []
    for own in document.unplaced:
        among = (
            link
            for link in relations
            if _bare(document.entities[link.head]) in own.heads
            and _bare(document.entities[link.tail]) in own.tails
        )
        if link := None if own.label else next(among, None):
            relations.remove(link)
        unplaced.append(replace(own, label=link.label) if link else own)
    return document.replace(relations=relations, unplaced=unplaced)


def _bare(span: Span) -> Span:
    return Span(span.start, span.end, span.label)


def _settled(config: Record, arguments: Record) -> Record:
    """The processor's settings that format 1 left to rules."""
    if config["task"] not in ("relation", "extraction") or "labels" not in arguments:
        return {}
    prunes = config["encoder"]["class"] == "WordEncoder" and arguments["marking"] != "packed"
    is_ours = "." not in config["encoder"]["class"]
    pairs = arguments.get("pairs") or ("all" if config["task"] == "extraction" else None)
    negative = arguments["negative"]
    if not (negative and pairs):
        negative, pairs = settle_negative(
            arguments["labels"], negative, pairs, arguments["multi_label"]
        )
    type_pairs = arguments["type_pairs"]
    return {
        **(
            {"graph": arguments["graph"] or ("local+global" if prunes else "full")}
            if is_ours
            else {}
        ),
        "negative": negative,
        "pairs": pairs,
        "type_pairs": type_pairs and sorted(map(list, {*map(tuple, type_pairs)}), key=str),
        "symmetric": sorted({*arguments["symmetric"]}),
    }


def _run(settings: Record, config: Record) -> Record:
    """A run's flat settings as a record. What differs from 0.2.0's default was given."""
    task = config["task"]
    model = "plain" if task in ("extraction", "parsing") else "agcn+"
    defaults = _TRAINING | _ANY_TASK | _TASKS.get(task, {}) | {"model": model}
    old: Record = defaults | settings | {"accumulate": settings.get("accumulated") or 1}
    arguments = {
        name: old[name] for name in config["arguments"] | config["own_arguments"] if name in old
    }
    try:
        options, layer = literal_eval(old["encoder"])
    except (ValueError, SyntaxError):  # a layer of the user's own, whose options are objects
        options, layer = config["encoder"].get("options"), None
    return {
        "data": {
            "data": old["data"],
            **{
                name: old[name]
                for name in ("val", "batch_size", "limit", "stratify", "annotated_words")
            },
        },
        "processor": _settled(config, _TASKS.get(task, {}) | arguments),
        "encoder": {
            "model": old["model"],
            "backbone": old["backbone"],
            "options": options,
            "layer": layer,
        },
        "task": {
            **arguments,
            "task": task,
            "class": old.get("class"),
            "auxiliaries": old.get("auxiliaries", []),
        },
        "trainer": {
            **{name: old[name] for name in ("epochs", "seed", "processes", "accumulate")},
            "chooses_threshold": bool(old.get("choice")),
            "treebank": old.get("treebank"),
            "treebank_batch_size": old["treebank_batch_size"],
        },
        "given": sorted(
            name for name in old if name not in defaults or old[name] != defaults[name]
        ),
    }


def _export(export: Record, task: str) -> Record:
    settings, markings = dict(export["settings"]), {}
    settings |= settings.pop("rules", {})
    settings.pop("in_text_order", None)
    if export["processor"] != "roles":
        settings.pop("predicate_id", None)
    if "marking" in settings:
        markings["marking"] = settings.pop("marking")
    processor = {name: export[name] for name in ("aligner", "collator", "labels")}
    processor |= {"class": _PROCESSORS[export["processor"]], "built_in": True}
    processor |= {"markings": markings, "settings": settings}
    return {
        "processor": processor,
        "field": _FIELDS[task],
        "tally": export["tally"],
        "int8": export["int8"],
    }
