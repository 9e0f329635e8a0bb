"""Training that starts from one of our own models."""

import os
import warnings
from collections.abc import Collection, Mapping
from copy import deepcopy
from pathlib import Path

import torch
from torch import Tensor, nn

from syntaxre.data.base import DataModule
from syntaxre.errors import InputError, InputWarning
from syntaxre.introspection import arguments_of
from syntaxre.nn.heads.biaffine import Biaffine
from syntaxre.processing.surface import BIAS
from syntaxre.storage.hub import is_hub_name, model_folder
from syntaxre.storage.known_texts import recall, remember
from syntaxre.storage.model_folder import digest_of, read_config
from syntaxre.tasks.base import Task
from syntaxre.tasks.ner import NERTask
from syntaxre.tasks.pairs import PairTask
from syntaxre.tasks.span_ner import SpanNERTask
from syntaxre.tasks.storing.arguments import built_in_base, is_object
from syntaxre.text.annotations import Json
from syntaxre.text.labels import find_negative, spelling_key

Options = dict[str, Json]

# Each run chooses these anew.
_OF_A_RUN = (
    *arguments_of(Task).keys() - {"labels"},
    *("threshold", "pairs", "type_pairs", "surface_share", "swap", "smoothing", "entity_threshold"),
)
_SHAPE_THE_WEIGHTS = (
    *("model", "backbone", "spans", "marking", "features", "tanh", "encode_once", "crf"),
    "shared",
)
_LISTS = ("labels", "entity_types", "pos_tags", "symmetric")
_LEARNT = ("type_pairs", "lexicon")  # the new data adds to these
_BEHIND = 6.0  # logits, by which a new label starts below an old one


class Parent:
    """The model that a run goes on from. The new task takes over its encoder.

    Attributes:
        task: The model.
        record: Its name and checksum, for the record of the run.
        model: What its encoder is called, such as ``plain``.
        saved: Its arguments.
        fixed: Those that cannot change.
    """

    def __init__(
        self, source: str | os.PathLike[str], cls: type[Task], given: Mapping[str, Json]
    ) -> None:
        config = read_config(folder := model_folder(source))
        if "export" in config:
            raise InputError("is an export; start from the folder of syntaxre train", str(source))
        cls = SpanNERTask if cls is NERTask and config["task"] == SpanNERTask.name else cls
        if config["task"] != cls.name:
            problem = f"holds a {config['task']} model, from which no {cls.name} model can start"
            raise InputError(f"{problem}; train the same task", str(source))
        required = {name for name, own in arguments_of(cls).items() if own.default is own.empty}
        lacking = {k: given[k] for k in required & given.keys() - config["own_arguments"].keys()}
        lacking |= {
            k: given[k] for k in given.keys() & config["own_arguments"] if is_object(given[k])
        }
        self.task, encoder = cls.from_pretrained(folder, **lacking), config["encoder"]
        name = str(source) if is_hub_name(source) else Path(source).resolve().name
        self.record = {"model": name, "checksum": digest_of(folder)}
        self.model = (
            config["provenance"].get("run", {}).get("encoder", {}).get("model", encoder["class"])
        )
        described = self.task.description()
        saved = described["arguments"] | described["own_arguments"]
        self.saved = saved | {k: v for k, v in described["processor"].items() if k in saved}
        self.saved["labels"] = [*self.task.labels]
        self.fixed = {name: self.saved[name] for name in _SHAPE_THE_WEIGHTS if name in self.saved}

    def check(self, given: Mapping[str, Json], encoder_options: Collection[str]) -> None:
        """Refuse an option that the weights do not allow."""
        encoder = self.task.encoder
        own = {"model": self.model, "backbone": encoder.backbone.config.name_or_path}
        own |= {"spans": isinstance(self.task, SpanNERTask), **self.saved}
        own = encoder.options | getattr(encoder.gnn, "options", {}) | own
        for name in (*_SHAPE_THE_WEIGHTS, *encoder_options):
            if given.get(name) is not None and str(given[name]) != str(own.get(name)):
                has = f"{name}={own[name]}" if own.get(name) is not None else f"its own {name}"
                problem = f"{name} cannot change: {self.record['model']} has {has}"
                raise InputError(f"{problem}; leave it out, or start from a backbone")

    def data_options(self) -> Options:
        """The DataModule's arguments that give the words and trees that the model is used to."""
        training = self.task.processor.preparation
        options: Options = {"enhanced": training.enhanced}
        if training.parser and training.parser["name"]:
            options |= {"parser": self.task.own_parser(), "reparse": training.reparse}
        return options

    def trained_on(self, data: DataModule) -> set[int]:
        """The checksums of the model's training texts, which ``data`` must not hold out."""
        checksums, share = recall(self.task.provenance.get("texts")), data.sources["val"]
        if checksums is None and isinstance(share, float) and share:
            message = (
                f"only the machine that trained {self.record['model']} knows its texts; if --train "
                "has some of them, give new ones as --val, or the validation score is too high"
            )
            warnings.warn(message, InputWarning, stacklevel=2)
        return checksums or set()

    def arguments(
        self, data: DataModule, derived: Options, given: Options, *, widen: bool
    ) -> Options:
        """The new task's. Old labels keep their places, and new ones follow.

        With ``widen``, it allows whatever the data has, such as longer or nested entities.
        """
        found = {name: value for name, value in self.saved.items() if name not in _OF_A_RUN}
        found |= {name: value for name, value in derived.items() if name in _OF_A_RUN}
        new, negative = {"labels": data.labels} | derived, self.task.processor.negative
        if "negative" in found and (
            name := (new | given).get("negative") or find_negative(data.labels)
        ):
            if name not in found["labels"]:  # two corpora's words for "no relation"
                found["labels"] = [
                    name if label == negative else label for label in found["labels"]
                ]
            found["negative"] = name
        for key in {*_LISTS} & found.keys():
            if data.check_labels:
                self._check_spelling(found[key], new.get(key, ()), data)
            found[key] = [*dict.fromkeys([*found[key], *new.get(key, ()), *given.get(key, ())])]
        for key in (
            {"max_width", "nested", "multi_label", "senses"} & found.keys() & new.keys()
            if widen
            else ()
        ):
            found[key] = max(found[key], new[key])
        if given.get("max_width", found.get("max_width", 0)) < self.saved.get("max_width", 0):
            raise InputError(
                f"max_width must be at least the parent model's {self.saved['max_width']}"
            )
        return found | {name: value for name, value in given.items() if name not in _LISTS}

    def _check_spelling(self, old: list[str], new: Collection[str], data: DataModule) -> None:
        known = {spelling_key(label): label for label in old}
        for label in new:
            if label not in old and (twin := known.get(spelling_key(label))):
                raise InputError(
                    f"the label {label!r} looks like {twin!r} of {self.record['model']}; spell "
                    "them alike, or give --set check_labels=false",
                    data.source_name("train"),
                )

    def pass_on(self, task: Task, given: Collection[str]) -> None:
        """Give the new task the weights, and what the processor has learnt."""
        with torch.no_grad():
            for name, module in self.task.named_modules():
                part = name.partition(".")[0]
                if part != "encoder" and (not part or getattr(task, part) is not None):
                    is_pairs = name in ("classifier", "both_sides.inverse")
                    negative = self.task.processor.negative if is_pairs else None
                    row = self.task.labels.index(negative) if negative else 0
                    _grow(module, task.get_submodule(name), row)
        old, new = self.task.processor, task.processor
        new.adopt({name: vars(old)[name] for name in _LEARNT if vars(old).get(name)})
        ours = {*arguments_of(built_in_base(type(old))), *arguments_of(type(task))}
        vars(new).update({k: v for k, v in old.settings().items() if k not in ours})
        if vars(old).get("type_pairs", ()) is None:  # all of them, whatever the new data has
            new.left_open -= {"type_pairs"}
        if new.has_threshold and "threshold" not in given:
            new.set_threshold(old.threshold)
        task.train()

    def hand_down(self, task: Task) -> None:
        """Add what the model has seen to what a trained child has."""
        held_out = (recall(model.provenance.get("held_out")) or () for model in (self.task, task))
        task.provenance["held_out"] = remember(set[int]().union(*held_out))
        old, new = self.task.processor.preparation, task.processor.preparation
        types = sorted({*old.entity_types, *new.entity_types})
        task.processor.preparation = new._replace(entity_types=types)

    def unchanged(self, task: Task) -> None:
        """Have a child that takes no step answer as the model does, whatever its data."""
        task.provenance = deepcopy(self.task.provenance)
        old, new = vars(self.task.processor), vars(task.processor)
        kept = (
            *(*_LEARNT, "pairs", "surface_share", "entity_threshold", "finds_predicates"),
            *("preparation", "calibration"),
        )
        new |= {name: old[name] for name in kept if name in old}
        if isinstance(task, PairTask) and isinstance(self.task, PairTask):
            _copy_surface(self.task, task)


def _copy_surface(old: PairTask, new: PairTask) -> None:
    """A new label scores as the negative one does, but lower."""
    if (weights := old.surface_scores.weights) is not None:
        negative = old.processor.negative
        added = weights[:, [old.labels.index(negative) if negative else 0]]
        added[BIAS] -= _BEHIND
        columns = [added] * (len(new.labels) - len(old.labels))
        new.surface_scores.weights = torch.cat([weights, *columns], 1)


def _grow(old: nn.Module, new: nn.Module, row: int) -> None:
    """Copy a module's own weights. A new label starts as the one in ``row``, but less likely."""
    for name, weights in old.named_parameters(recurse=False):
        own = new.get_parameter(name)
        if isinstance(old, nn.Linear) and old.bias is not None and len(own) > len(weights):
            own[:] = weights[row] - _BEHIND * (name == "bias")
        _into_corner(own, weights)
    for name, buffer in new.named_buffers(recurse=False):
        if name in old.state_dict():
            _into_corner(buffer, old.get_buffer(name))
    if isinstance(old, Biaffine):  # a label has a block of rows, whose last weight is its bias
        assert isinstance(new, Biaffine)
        size = old.label.in_features
        blocks = new.label.weight.view(-1, size, size)
        blocks[:] = old.label.weight[:size]
        blocks[:, -1, -1] -= _BEHIND


def _into_corner(new: Tensor, old: Tensor) -> None:
    corner = tuple(map(slice, map(min, old.shape, new.shape)))
    new[corner] = old[corner]
