"""The record of a run: each owner's settings, with every default filled in.

Checkpoints, model folders and studies store it. A run that goes on takes its defaults from there,
so that ours can change.
"""

from collections.abc import Mapping
from pathlib import Path

from syntaxre.data.base import DataModule
from syntaxre.errors import InputError
from syntaxre.introspection import is_built_in
from syntaxre.plain import plain
from syntaxre.processing import description
from syntaxre.storage.schema import RunRecord
from syntaxre.tasks.base import Task
from syntaxre.tasks.storing.arguments import saveable
from syntaxre.text.annotations import Json
from syntaxre.text.fingerprints import fingerprint, fingerprint_meanings
from syntaxre.training.pretraining import TreebankPretraining
from syntaxre.training.recipe import OWN_OPTIONS, Recipe

_PARTS = ("task", "processor", "encoder", "data", "trainer")
_NO_OPTIONS = (
    "task",
    "class",
    "auxiliaries",
    "labels",
    "data",
    "options",
    "layer",
    "treebank",
    "parent",
    "texts",
)
_CHANGES = {
    "parent": "was started from another model",
    "meanings": "was started on other senses, concepts or facts",
    "data": "was started on other data",
    "treebank": "was started with another treebank, or other options for it",
}


def record_of(
    recipe: Recipe,
    task: Task,
    data: DataModule,
    epochs: int,
    pretraining: TreebankPretraining | None,
) -> RunRecord:
    encoder, trainer, is_users = task.encoder, recipe.trainer, not is_built_in(type(task))
    processor, val = description.record_of(task.processor)["processor"], data.sources["val"]
    processor.pop("threshold", None)  # the task's argument tells whether it is yet to be chosen
    processor.pop("lexicon", None)  # it follows from the data, and is large
    learnt, held_out = (data.split(task, name).documents for name in ("train", "val"))
    return {
        "data": {
            "data": fingerprint([*learnt, None, *held_out], meta=is_users),
            "meanings": fingerprint_meanings(learnt),
            "val": val if isinstance(val, float) else None,
            "batch_size": data.batch_size,
            "limit": data.limit,
            "sample_seed": data.sample_seed,
            "stratify": data.stratify,
            "by_id": data.by_id,
            "annotated_words": data.annotated_words,
        },
        "processor": processor,
        "encoder": {
            "model": getattr(recipe.model, "__qualname__", str(recipe.model)),
            "backbone": encoder.backbone.config.name_or_path,
            "parent": recipe.parent and recipe.parent.record,
            "options": saveable(encoder.options),
            "layer": saveable(getattr(encoder.gnn, "options", {})) or None,
        },
        "task": {
            "task": task.name,
            "class": type(task).__qualname__ if is_users else None,
            **{name: own for name, own in saveable(task.hparams).items() if name not in processor},
            "auxiliaries": [auxiliary.name for auxiliary in task.auxiliaries],
        },
        "trainer": plain(
            {
                "epochs": epochs,
                "seed": trainer.seed,
                "processes": trainer.processes,
                "accumulate": trainer.accumulate,
                "chooses_threshold": recipe.chooses_threshold,
                "treebank": pretraining and pretraining.record,
                "treebank_batch_size": recipe.treebank.treebank_batch_size,
            }
        ),
        "given": sorted(recipe.given.keys() & recipe.options.keys()),
    }


def defaults_in(record: Mapping[str, Json]) -> dict[str, Json]:
    """The options that a run was not given, with the values that they had."""
    layer = dict(record["encoder"]["layer"] or {})
    if "dropout" in layer:
        layer["layer_dropout"] = layer.pop("dropout")
    settings = (record["encoder"]["options"] or {}) | layer | _flat(record)
    if record["task"]["task"] in ("ner", "span-ner"):
        settings["spans"] = record["task"]["task"] == "span-ner"
    # A subclass's own ``seed`` is not the run's, nor the other way round.
    clashes = record["task"].keys() & {*OWN_OPTIONS, *record["data"]}
    left_out = {*record["given"], *_NO_OPTIONS, *clashes}
    return {name: value for name, value in settings.items() if name not in left_out}


def check_same_run(stored: Mapping[str, Json], now: Mapping[str, Json], path: Path) -> None:
    """Raise unless the run at ``path`` had these settings."""
    before = _flat(stored)
    for name, value in _flat(now).items():
        if name == "backbone" and before[name] == Path(value).name:  # saved on another machine
            continue
        is_known = name in before or name in now["given"] or (name == "parent" and value)
        if is_known and name != "val" and before.get(name) != value:  # the data shows the split
            change = f"was started with {name}={before.get(name)!r}, not {value!r}"
            if name == "chooses_threshold":
                change = f"was started {'without' if value else 'with'} --threshold auto"
            raise InputError(
                f"its run {_CHANGES.get(name, change)}; resume with the same settings, or start "
                "anew with --overwrite (in Python, overwrite=True)",
                str(path),
            )


def _flat(record: Mapping[str, Json]) -> dict[str, Json]:
    return {name: value for part in _PARTS for name, value in record[part].items()}
