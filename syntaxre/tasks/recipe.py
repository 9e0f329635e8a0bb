"""A training run as plain values, and the objects that they stand for."""

import os
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from syntaxre.data.base import DataModule
from syntaxre.data.modules import (
    NERDataModule,
    ParsingDataModule,
    RelationDataModule,
    SRLDataModule,
)
from syntaxre.encoders.backbone import load_backbone
from syntaxre.encoders.models import MODELS, Model, build_encoder, check_model, is_own
from syntaxre.errors import InputError
from syntaxre.tasks.arguments import arguments_of
from syntaxre.tasks.base import Task
from syntaxre.tasks.loading import TASKS
from syntaxre.tasks.parsers import DEFAULT_PARSER, load_parser

DATA_MODULES: dict[str, type[DataModule]] = {
    "relation": RelationDataModule,
    "srl": SRLDataModule,
    "ner": NERDataModule,
    "parsing": ParsingDataModule,
}


@dataclass(frozen=True)
class Recipe:
    """What to train. Each of ``options`` goes to the DataModule, the task, the encoder or the
    layer: the first of them that takes it.
    """

    task: str
    model: Model
    backbone: Any
    options: Mapping[str, Any] = field(default_factory=dict)
    soft_heads: int | None = None

    def __post_init__(self) -> None:
        if self.task not in TASKS:
            raise InputError(f"unknown task {self.task!r}; choose one of {', '.join(TASKS)}")
        for name in self._encoder_options():
            if owners := [task for task, cls in TASKS.items() if name in arguments_of(cls)]:
                raise InputError(f"{name} is an option of {' and '.join(owners)}, not {self.task}")
        check_model(self.model, self._encoder_options())
        parts = () if is_own(self.model) else MODELS[str(self.model)][:2]
        for cls in (DataModule, TASKS[self.task], *parts):
            for name, parameter in arguments_of(cls).items() if cls else ():
                for key in {name, f"layer_{name}"} & self.options.keys():
                    _check_type(key, self.options[key], parameter.annotation)

    def build(self) -> tuple[Task, DataModule]:
        """The task and its data. Cheap checks come first, parsing last."""
        options = self._options_of(DataModule)
        if isinstance(options.get("parser"), str | os.PathLike):
            options["parser"] = load_parser(os.fspath(options["parser"]), self.soft_heads)
        elif self.soft_heads:
            raise InputError("soft heads need a parser: a folder of syntaxre train parsing")
        data = DATA_MODULES[self.task](**options)
        labels = data.labels
        bare = any(d.heads is None for split in data.corpus.values() for d in split)
        if data.parser is None and bare and self.model != "plain":
            data.parser = load_parser(DEFAULT_PARSER)

        options = self._encoder_options()
        backbone = self.backbone
        if not is_own(self.model):
            backbone, options["tokenizer"] = load_backbone(backbone, options.get("tokenizer"))
        encoder = build_encoder(self.model, backbone, data.deprels, **options)
        options = self._options_of(TASKS[self.task])
        if isinstance(data, RelationDataModule):
            options.setdefault("multi_label", data.multi_label)
            if options.get("marking") == "mask":
                options.setdefault("entity_types", data.entity_types)
            if options.get("type_pairs") == "seen":
                options["type_pairs"] = data.type_pairs(options.get("negative"))
        if isinstance(data, ParsingDataModule):
            options.setdefault("pos_tags", data.pos_tags)
        return TASKS[self.task](encoder, labels, **options), data

    def _options_of(self, cls: type) -> dict[str, Any]:
        names = arguments_of(cls).keys() - {"encoder", "labels"}
        return {name: value for name, value in self.options.items() if name in names}

    def _encoder_options(self) -> dict[str, Any]:
        taken = self._options_of(DataModule) | self._options_of(TASKS[self.task])
        return {name: value for name, value in self.options.items() if name not in taken}


def _check_type(name: str, value: Any, annotation: Any) -> None:
    """Refuse text for a number or a switch: ``attention="flase"`` would mean yes."""
    wanted = getattr(annotation, "__name__", str(annotation)).split(" | ")
    if not set(wanted) <= {"bool", "int", "float", "None"}:
        return
    value = value.item() if hasattr(value, "item") else value
    given = "None" if value is None else type(value).__name__
    if given not in wanted and not (given == "int" and "float" in wanted):
        words = {"bool": "true or false", "int": "a whole number", "float": "a number"}
        raise InputError(f"{name} must be {words[wanted[0]]}, got {value!r}")
