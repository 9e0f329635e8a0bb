"""What a study compares: its arms, with a baseline and a control for each."""

import hashlib
import json
import os
import re
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import product
from pathlib import Path

from syntaxre.data.base import DataModule
from syntaxre.encoders.models import ModelChoice, options_of
from syntaxre.errors import InputError
from syntaxre.introspection import arguments_of
from syntaxre.plain import plain
from syntaxre.storage.local_paths import for_report
from syntaxre.tasks.base import Task
from syntaxre.tasks.catalogue import TASKS, task_class
from syntaxre.text.annotations import Json
from syntaxre.training.pretraining import OWN_TEXT
from syntaxre.training.recipe import OWN_OPTIONS, TREEBANK

TREE_SETTINGS = ("parser", "soft_heads", "trees")
# These decide what is trained on and what counts as right, so arms must agree on them.
_SHARED_ONLY = (
    *("val", "test", "format", "skip_faults", "reparse", "limit", "epochs", "seed"),
    *("negative", "pairs", "symmetric", "type_pairs", "metric"),
)
_INVENTED = ("random", "chain", "self-loops")
# The controls of a taught arm, the fairer first. Learning chains harms the backbone.
TEACHER_CONTROLS: tuple["Settings", ...] = ({"treebank_masked": True}, {"treebank_parser": "chain"})
_FOR_ANY_MODEL = {
    "task",
    *OWN_OPTIONS,
    *arguments_of(DataModule),
    *(name for task in TASKS.values() for name in arguments_of(task)),
}

Settings = Mapping[str, Json]


@dataclass(frozen=True)
class Arm:
    """One thing to train, once for each seed.

    Attributes:
        name: What reports call it.
        settings: Its ``model``, and the arguments of `train` in which it differs from the study.
        baseline: The name of the plain, untaught arm that it is compared with.
        control: The name of the arm that is the same but for trees without syntax.
        task_options: The arguments that only a user's task, or its DataModule, has.
    """

    name: str
    settings: Settings
    baseline: str | None = None
    control: str | None = None
    task_options: Collection[str] = ()

    @property
    def key(self) -> str:
        """A file name that follows from the settings alone."""
        settings = as_json(self.settings)
        digest = hashlib.sha256(json.dumps(settings, sort_keys=True).encode()).hexdigest()
        return f"{re.sub(r'[^a-z0-9]+', '-', settings['model'].lower()).strip('-')}-{digest[:8]}"

    @property
    def folder(self) -> str:
        """Where its runs are, within a study's folder."""
        return f"runs/{self.key}"

    @property
    def is_plain(self) -> bool:
        return self.settings["model"] == "plain"

    @property
    def is_taught(self) -> bool:
        return "treebank" in self.settings

    @property
    def is_control(self) -> bool:
        controls = {"parser": "random"}, *TEACHER_CONTROLS
        return any(self.settings.get(k) == v for own in controls for k, v in own.items())

    @property
    def makes_a_claim(self) -> bool:
        return bool(self.baseline or self.control) and not self.is_control

    @property
    def has_syntax(self) -> bool:
        """Whether it reads, or is taught, trees that say something of the sentence."""
        reads = not self.is_plain and self.settings.get("parser") not in _INVENTED
        learns = self.is_taught and not self.settings.get("treebank_masked")
        return reads or (learns and self.settings.get("treebank_parser") not in _INVENTED)

    @property
    def size(self) -> int | None:
        """Its number of training examples, in a study of several sizes."""
        return self.settings.get("limit")

    @property
    def kind(self) -> str:
        """Its name without its size."""
        return self.name.removesuffix(_size_name(self.size)) if self.size else self.name

    @property
    def tree_source(self) -> dict[str, Json]:
        """Where its trees come from; empty for the study's own."""
        return {name: self.settings[name] for name in TREE_SETTINGS if name in self.settings}

    def takes(self, name: str) -> bool:
        """Whether a setting means anything to this arm's model."""
        model = self.settings["model"]
        if self.is_plain and name in (*TREE_SETTINGS, "graph", "enhanced"):
            return False
        if name == "enhanced" and "parser" in self.settings:  # a parser gives only a tree
            return False
        if name in TREEBANK and not self.is_taught:
            return False
        return name in _FOR_ANY_MODEL or name in self.task_options or name in options_of(model)


def plan_arms(
    models: Iterable[ModelChoice],
    vary: Mapping[str, Sequence[object]],
    named: Mapping[str, Settings],
    *,
    baseline: bool,
    control: bool | Sequence[str],
    task_options: Collection[str] = (),
    sizes: Sequence[int] = (),
    teacher_control: Settings = TEACHER_CONTROLS[0],
) -> list[Arm]:
    """The ``named`` arms and every combination of ``models`` and ``vary``, at each of ``sizes``."""
    arms: dict[str, Arm] = {}

    def add(arm: Arm) -> Arm:
        return arms.setdefault(arm.key, arm)

    given = [_checked(name, settings, task_options) for name, settings in named.items()]
    for arm in given:
        if (first := add(arm)) is not arm:
            raise InputError(f"the arms {first.name!r} and {arm.name!r} are the same; drop one")
    grid = [
        _unnamed({"model": model, **dict(zip(vary, values, strict=True))}, task_options)
        for model in models
        for values in product(*vary.values())
    ]
    for arm in grid:
        if add(arm).settings != arm.settings:
            raise InputError(f"two objects would both be {arm.name!r}; give each its own name")
    for name in vary:
        if not any(arm.takes(name) for arm in grid):
            raise InputError(f"none of the models has {name} to vary; name one that does")
    if not arms:
        raise InputError("a study needs models or arms; name some, such as agcn")

    names = [arm.name for arm in arms.values()]
    controlled = names if control is True else [control] if isinstance(control, str) else control
    if unknown := [name for name in controlled or () if name not in names]:
        raise InputError(f"no arm {unknown[0]!r} to give a control; choose among {names}")
    for arm in [*arms.values()]:
        if baseline:
            add(_baseline_of(arm, task_options))
        if arm.name in (controlled or ()):
            add(arm if arm.is_control and arm.is_plain else _control_of(arm, teacher_control))
    sized = [
        replace(arm, name=arm.name + _size_name(size), settings={**arm.settings, "limit": size})
        for size in sizes
        for arm in arms.values()
    ]
    return linked(sized or arms.values())


def only_model(arms: Sequence[Arm]) -> str | None:
    """The name, without a size, of the one arm that is there to be tested. None with several."""
    baselines = {arm.baseline for arm in arms}
    tested = {arm.kind for arm in arms if arm.makes_a_claim and arm.name not in baselines}
    return tested.pop() if len(tested) == 1 else None


def options_only_of(task: type[Task]) -> list[str]:
    """The arguments of a task and its DataModule that no built-in one has."""
    return sorted({*arguments_of(task), *arguments_of(task.data_module)} - _FOR_ANY_MODEL)


def linked(arms: Iterable[Arm]) -> list[Arm]:
    """Baselines first and controls last, each arm naming those of its own that are there."""

    def place(arm: Arm) -> tuple[int, ...]:
        has_additions = arm.is_taught or not arm.is_plain
        return arm.size or 0, has_additions, arm.is_control, _baseline_of(arm).key != arm.key

    ordered = sorted(arms, key=place)
    names = {arm.key: arm.name for arm in ordered}
    for key, name in names.items():
        if any(name == other and key != other_key for other_key, other in names.items()):
            raise InputError(f"two arms with different settings are called {name!r}; rename one")

    def partner(arm: Arm, *others: Arm) -> str | None:
        if any(other.key == arm.key for other in others):
            return None
        return next((names[other.key] for other in others if other.key in names), None)

    return [
        replace(
            arm,
            baseline=partner(arm, _baseline_of(arm)),
            control=partner(arm, *(_control_of(arm, own) for own in TEACHER_CONTROLS)),
        )
        for arm in ordered
    ]


def as_json(value: object) -> Json:
    """A setting as JSON holds it. An object stands by its name."""
    return plain(value, _name_of)


def _name_of(value: object) -> str:
    if isinstance(value, type):  # a task's name is that of its kind
        return value.__qualname__
    named = getattr(value, "name", None) or getattr(value, "__qualname__", None)
    if not isinstance(named, str) or "<lambda>" in named:
        raise InputError(f"a study cannot tell {value!r:.60} from others; give it a name attribute")
    options = (f" {key}={own}" for key in ("soft_heads", "seed") if (own := getattr(value, key, 0)))
    return named + "".join(options)


def describe(settings: Settings) -> str:
    """Settings in a few words, such as ``agcn, num_layers=3, random trees``."""
    settings = as_json(settings)
    words = [settings.pop("model")] if "model" in settings else []
    treebank, settings = settings.pop("treebank", None), for_report(settings)
    parser = settings.pop("parser", None)
    if treebank:
        teacher = _teacher_name(treebank, settings.pop("treebank_parser", None))
        is_masked = settings.pop("treebank_masked", False)
        words.append(f"masked words of {teacher}" if is_masked else f"taught by {teacher}")
    words += [f"{name}={_word(value)}" for name, value in settings.items()]
    return ", ".join([*words, f"{parser} trees"] if parser else words)


def _teacher_name(treebank: Json, parser: str | None) -> str:
    files = " and ".join(Path(file).name for file in _files(treebank))
    if files == OWN_TEXT:
        return f"{parser} trees" if parser else "the parser"
    return f"{parser} trees of {files}" if parser else files


def _files(treebank: Json) -> Sequence[Json]:
    return treebank if isinstance(treebank, list | tuple) else [treebank]


def _size_name(size: int) -> str:
    return f", {size:,} examples"


def _word(value: Json) -> str:
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)


def _checked(name: str, settings: Settings, task_options: Collection[str]) -> Arm:
    if not isinstance(settings, Mapping) or "model" not in settings:
        raise InputError(f"the arm {name!r} needs settings with a model, such as {{model: agcn}}")
    arm = _arm(str(name), settings, task_options)
    for setting in arm.settings:
        if not arm.takes(setting):
            raise InputError(f"the model of the arm {name!r} has no {setting}; leave that out")
    return arm


def _unnamed(settings: Settings, task_options: Collection[str]) -> Arm:
    return _pared(_arm("", settings, task_options))


def _arm(name: str, settings: Settings, task_options: Collection[str]) -> Arm:
    own = _own(settings)
    options = options_only_of(task_class(own["task"])) if "task" in own else task_options
    return Arm(name, own, task_options=options)


def _pared(draft: Arm) -> Arm:
    """Without the settings that mean nothing to it, and named by the rest."""
    taken = {name: value for name, value in draft.settings.items() if draft.takes(name)}
    return replace(draft, name=describe(taken), settings=taken)


def _own(settings: Settings) -> dict[str, Json]:
    options_of(settings["model"])  # raises for an unknown one
    settings = {name.replace("-", "_"): value for name, value in settings.items()}
    treebank = settings.get("treebank") or ""
    if not all(isinstance(file, str | os.PathLike) for file in _files(treebank)):
        raise InputError("a study's treebank must be files, a name or 'parser'; write it to a file")
    if not all(isinstance(file, str | os.PathLike) for file in _files(settings.get("train") or "")):
        raise InputError("an arm's training data must be files; write it to a file")
    if shared := [name for name in settings if name in _SHARED_ONLY]:
        raise InputError(f"all arms share {shared[0]}; set it for the whole study")
    return {k: v for k, v in settings.items() if v is not None and (k, v) != ("parser", "gold")}


def _baseline_of(arm: Arm, task_options: Collection[str] = ()) -> Arm:
    """The arm without syntax or, if it has none, with the study's task and training data."""
    dropped = {*TREEBANK}
    if arm.is_plain and not arm.is_taught:
        dropped |= {"train", "task"}
        if "task" in arm.settings:
            dropped |= {*arm.task_options}
            arm = replace(arm, task_options=task_options)
    rest = {name: value for name, value in arm.settings.items() if name not in dropped}
    return _pared(replace(arm, settings={**rest, "model": "plain"}))


def _control_of(arm: Arm, teacher_control: Settings) -> Arm:
    settings = {k: v for k, v in arm.settings.items() if k not in (*TREE_SETTINGS, "enhanced")}
    if not arm.is_plain:
        settings["parser"] = "random"
    if arm.is_taught:
        settings |= teacher_control
    return replace(arm, name=describe(settings), settings=settings)
