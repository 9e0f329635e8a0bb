"""A training run as plain values, and the objects that they stand for."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property, partial

from syntaxre.data.base import DataModule
from syntaxre.encoders.backbone import Backbone, load_backbone
from syntaxre.encoders.models import MODELS, Model, build_encoder, check_model, is_builder
from syntaxre.errors import InputError
from syntaxre.parsing.tree_source import TreeSource
from syntaxre.tasks.arguments import arguments_of, check_type, construct
from syntaxre.tasks.base import Task
from syntaxre.tasks.catalogue import TASKS
from syntaxre.text.annotations import Json

Options = dict[str, Json]


@dataclass(frozen=True)
class Recipe:
    """What to train. Each of ``options`` goes to the DataModule, the task, the encoder or the
    layer: the first of them that takes it.
    """

    task: type[Task]
    model: Model
    backbone: Backbone
    options: Mapping[str, Json]
    soft_heads: int | None = None

    def __post_init__(self) -> None:
        for name in self._routed["encoder"]:
            if owners := [task for task, cls in TASKS.items() if name in arguments_of(cls)]:
                problem = f"{name} is an option of {' and '.join(owners)}, not {self.task.name}"
                raise InputError(problem)
        check_model(self.model, self._routed["encoder"])
        parts = () if is_builder(self.model) else MODELS[str(self.model)][:2]
        for cls in filter(None, (self.task.data_module, self.task, *parts)):
            for name, parameter in arguments_of(cls).items():
                for key in {name, f"layer_{name}"} & self.options.keys():
                    check_type(key, self.options[key], parameter.annotation)

    def build(self) -> tuple[Task, DataModule]:
        """The task and its data. Cheap checks come first, parsing last."""
        data = data_of(self.task, self._routed["data"], self.soft_heads)
        labels = data.labels
        if self.model != "plain":
            data.tree_source.default_for(d for split in data.corpus.values() for d in split)

        options, backbone = dict(self._routed["encoder"]), self.backbone
        if not is_builder(self.model):
            backbone, options["tokenizer"] = load_backbone(backbone, options.get("tokenizer"))
        encoder = build_encoder(self.model, backbone, data.deprels, **options)
        if not is_builder(self.model):
            encoder.check_backbone()
        given, known = self._routed["task"], arguments_of(self.task)
        derived = {k: v for k, v in self.task.options_from(data, given).items() if k in known}
        rest = {name: value for name, value in given.items() if name not in derived}
        task = construct(partial(self.task, encoder, labels), derived, rest)
        return task, data

    @cached_property
    def _routed(self) -> dict[str, Options]:
        takers = {"data": arguments_of(self.task.data_module), "task": arguments_of(self.task)}
        routed: dict[str, Options] = {"data": {}, "task": {}, "encoder": {}}
        for name, value in self.options.items():
            owners = [k for k in takers if name in takers[k] and name not in ("encoder", "labels")]
            routed[owners[0] if owners else "encoder"][name] = value
        return routed


def data_of(task: type[Task], options: Options, soft_heads: int | None) -> DataModule:
    """The task's DataModule, whose parser gives ``soft_heads`` if asked."""
    if soft_heads:
        options = options | {
            "parser": TreeSource(options.get("parser"), soft_heads=soft_heads).parser
        }
    return task.data_module(**options)
