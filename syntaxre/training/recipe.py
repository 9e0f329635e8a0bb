"""A training run as plain values, and the objects that they stand for."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, fields
from difflib import get_close_matches
from functools import cached_property
from typing import Any, cast

from syntaxre.data.base import DataModule
from syntaxre.data.budget import epochs_for
from syntaxre.data.modules import NERDataModule
from syntaxre.decoding.thresholds import EVEN
from syntaxre.encoders.backbone import DEFAULT_BACKBONE, load_backbone
from syntaxre.encoders.base import Encoder
from syntaxre.encoders.models import (
    MODELS,
    ModelChoice,
    build_encoder,
    check_model,
    is_builder,
    options_of,
)
from syntaxre.errors import InputError
from syntaxre.introspection import arguments_of
from syntaxre.parsing.tree_source import TreeSource
from syntaxre.storage.migrations import counts_documents, revision_for
from syntaxre.tasks.base import Task
from syntaxre.tasks.catalogue import TASKS, variant_of
from syntaxre.tasks.ner import NERTask
from syntaxre.tasks.span_ner import SpanNERTask
from syntaxre.tasks.storing.arguments import (
    Arguments,
    changed_defaults,
    check_type,
    construct,
    saveable,
)
from syntaxre.text.annotations import Json
from syntaxre.training.options import TrainerOptions, TreebankOptions
from syntaxre.training.parent import Parent

Options = dict[str, Json]

TRAINER = [own.name for own in fields(TrainerOptions)]
TREEBANK = [own.name for own in fields(TreebankOptions)]
INPUTS = (
    *("train", "val", "test", "trees", "treebank"),
    *("treebank_parser", "backbone", "tokenizer", "parser", "start_from"),
)
# The options of `train` that no constructor takes.
OWN_OPTIONS = ("model", "backbone", "start_from", "soft_heads", "spans", *TRAINER, *TREEBANK)


@dataclass(frozen=True)
class Recipe:
    """What to train.

    Attributes:
        named: The task's class, of which ``spans`` may choose a variant.
        given: The options of `train`, with its data as ``train``.
        defaults: Those of a stored run or study, which stand in for today's.
        twin_of: For a control, the dependency labels of the model whose size it must have.
    """

    named: type[Task]
    given: Mapping[str, Json]
    defaults: Mapping[str, Json] = field(default_factory=dict)
    twin_of: Sequence[str] = ()

    def __post_init__(self) -> None:
        for name in self._encoder_options:
            if owners := [task for task, cls in TASKS.items() if name in arguments_of(cls)]:
                problem = f"{name} is an option of {' and '.join(owners)}, not {self.task.name}"
                raise InputError(problem)
            taken = self.parent or name in options_of(self.model)
            if not taken and (near := get_close_matches(name, OWN_OPTIONS, 1, 0.85)):
                raise InputError(f"there is no option {name}; did you mean {near[0]}?")
        parts: Sequence[type | None] = ()
        if self.parent:
            self.parent.check(self.given, self._encoder_options)
        else:
            check_model(self.model, self._encoder_options)
            parts = () if is_builder(self.model) else MODELS[str(self.model)][:2]
        for cls in filter(None, (self.task.data_module, self.task, *parts)):
            for name, parameter in arguments_of(cls).items():
                for key in {name, f"layer_{name}"} & self._passed_on.keys():
                    check_type(key, self.given[key], parameter.annotation)
        _ = self.trainer  # which checks itself
        tuned = any(
            self.given.get(name) not in (None, vars(TreebankOptions)[name]) for name in TREEBANK[1:]
        )
        if tuned and self.treebank.treebank is None:
            raise InputError(
                "a treebank_ option is set, but there is no treebank; give one with --treebank"
            )

    @cached_property
    def options(self) -> Options:
        """All that is given or stored. For one of `train`'s own, None stands for its default."""
        unset = {k for k in (*OWN_OPTIONS, "threshold") if self.given.get(k, 0) is None}
        return {**self.defaults, **{k: v for k, v in self.given.items() if k not in unset}}

    @cached_property
    def task(self) -> type[Task]:
        if self.parent:
            return type(self.parent.task)
        return variant_of(self.named, self.options.get("spans"))

    @cached_property
    def parent(self) -> Parent | None:
        source = self.options.get("start_from")
        return None if source is None else Parent(source, self.named, self.given)

    @property
    def takes_no_step(self) -> bool:
        return self.parent is not None and self.options.get("epochs") == 0

    @property
    def model(self) -> ModelChoice:
        usual = self.parent.model if self.parent else self.task.default_model
        return self.options.get("model") or usual

    @cached_property
    def trainer(self) -> TrainerOptions:
        names = {*TRAINER} - ({"epochs"} if self.takes_no_step else set())
        return TrainerOptions(**{k: v for k, v in self.options.items() if k in names})

    @cached_property
    def treebank(self) -> TreebankOptions:
        return TreebankOptions(**{k: v for k, v in self.options.items() if k in TREEBANK})

    @property
    def chooses_threshold(self) -> bool:
        return self.options.get("threshold") == "auto"

    def build(self) -> tuple[Task, DataModule]:
        """The task and its data. Cheap checks come first, parsing last."""
        known = arguments_of(self.task.data_module).keys() - {"seed"}  # the split has its own
        own = {name: value for name, value in self.options.items() if name in known}
        parent = self.parent
        if parent and "parser" not in own and not isinstance(own.get("trees"), TreeSource):
            own = parent.data_options() | own
        data = data_of(self.task, own, self.options.get("soft_heads"))
        data.counts_sentences &= not counts_documents(self.defaults)
        data.trained_on = parent.trained_on(data) if parent else set()
        labels = data.labels
        if parent.task.encoder.needs_trees if parent else self.model != "plain":
            data.tree_source.default_for(d for split in data.corpus.values() for d in split)
        encoder = parent.task.encoder if parent else self._encoder(data)
        is_open = self.options.get("spans") is None and "crf" not in self.options and not parent
        nests = self.task is NERTask and is_open and cast(NERDataModule, data).has_nested_entities
        cls = SpanNERTask if nests else self.task

        known = arguments_of(cls).keys() - {"encoder", "labels"}
        given = {name: value for name, value in self._passed_on.items() if name in known}
        stored = {name: value for name, value in self.defaults.items() if name in known}
        if self.chooses_threshold and "threshold" in known:
            stored["threshold"] = EVEN  # until it is chosen
        fixed = changed_defaults(cls) | (parent.fixed if parent else {})
        derived = cls.options_from(data, fixed | stored | given)
        if parent:
            derived = parent.arguments(data, derived, given, widen=not self.takes_no_step)
        settled = stored | given | derived
        labels, passed = settled.pop("labels", labels), {name: settled[name] for name in given}
        task = construct(cls, encoder, labels, given=passed, offered=Arguments(settled, settled))
        if parent:
            parent.pass_on(task, given)
        task.chooses_threshold = self.chooses_threshold or task.chooses_threshold
        task.adapt(data, self.trainer.batches_a_step)
        return task, data

    def budget(self, task: Task, data: DataModule) -> tuple[int, int]:
        """The epochs and the batch size: as given, or else by the number of examples."""
        epochs = self.trainer.epochs or epochs_for(data.training_size(task) * data.example_size)
        epochs *= not self.takes_no_step
        return epochs, data.training_batch(task, self.trainer.batches_a_step)

    def _encoder(self, data: DataModule) -> Encoder:
        backbone = self.options.get("backbone", DEFAULT_BACKBONE)
        options = {k: v for k, v in self.defaults.items() if k in options_of(self.model)}
        options.pop("dropout", None)  # that is the task's; the layer's is layer_dropout
        options |= self._encoder_options
        deprels = [*dict.fromkeys([*data.deprels, *self.twin_of])][: len(self.twin_of) or None]
        if is_builder(self.model):
            return build_encoder(self.model, backbone, deprels, **options)
        backbone, options["tokenizer"] = load_backbone(backbone, options.get("tokenizer"))
        encoder = build_encoder(self.model, backbone, deprels, **options)
        encoder.check_backbone()
        return encoder

    @cached_property
    def _passed_on(self) -> Options:
        """The given options for constructors. A user's may also name one of `train`'s own."""
        theirs = {*arguments_of(self.task), *(() if self.parent else options_of(self.model))}
        found = {k: v for k, v in self.given.items() if k in self.options}
        if self.chooses_threshold or self.given.get("threshold", 0) is None:
            found.pop("threshold", None)
        return {k: v for k, v in found.items() if k in theirs or k not in OWN_OPTIONS}

    @cached_property
    def _encoder_options(self) -> Options:
        """What neither the DataModule nor the task takes."""
        taken = {*arguments_of(self.task.data_module), *arguments_of(self.task)}
        taken -= {"encoder", "labels"}
        return {name: value for name, value in self._passed_on.items() if name not in taken}


def data_of(task: type[Task], options: Options, soft_heads: int | None) -> DataModule:
    """The task's DataModule, whose parser gives ``soft_heads`` if asked."""
    if soft_heads:
        source = TreeSource(options.get("parser"), soft_heads=soft_heads)
        options = options | {"parser": source.parser}
    data = task.data_module(**options)
    data.revision = revision_for(options, task.field)
    return data


def defaults_of(task: type[Task]) -> Options:
    """Today's value of each option of `train` that is not given, as far as JSON holds it."""
    owners: tuple[Any, ...] = task.data_module, task, TrainerOptions, TreebankOptions
    named = {name: own for cls in owners for name, own in arguments_of(cls).items()}
    found = {name: own.default for name, own in named.items() if own.default is not own.empty}
    return saveable(found | {"backbone": DEFAULT_BACKBONE})
