"""`compare`: from a corpus to a verdict."""

import os
import sys
from collections.abc import Mapping, Sequence
from typing import Any

from syntaxre.data.base import Source
from syntaxre.errors import InputError
from syntaxre.study import corpus
from syntaxre.study.arms import Arm, as_json, plan_arms
from syntaxre.study.folder import StudyFolder
from syntaxre.study.runner import Runner, probes_for
from syntaxre.study.study import Study
from syntaxre.study.timing import in_words

_TASKS = ("relation", "srl", "ner")
_NO_SETTING = {
    "model": "name models",
    "seed": "give seeds",
    "devices": "start it once for each device, with the same folder",
    "nodes": "start it once on each machine, with the same folder",
    "resume": "it always resumes",
    "overwrite": "choose another folder",
    "callbacks": "use train",
}
# These change where and how fast a run is made, and not what it is.
_HARDWARE = ("accelerator", "num_workers")


def compare(
    task: str,
    train: Source,
    out: str | os.PathLike[str],
    *,
    models: Sequence[Any] | None = None,
    vary: Mapping[str, Sequence[Any]] | None = None,
    arms: Mapping[str, Mapping[str, Any]] | None = None,
    seeds: int | Sequence[int] = 5,
    baseline: bool = True,
    control: bool | Sequence[str] = True,
    test_parsers: Sequence[Any] = ("damaged:85", "damaged:60"),
    max_runs: int | None = None,
    keep_models: bool = False,
    **options: Any,
) -> Study:
    """Train arms on the same splits, seeds and budget, and report whether syntax helps.

    Finished runs are kept in ``out``. Call again, or from several processes at once, to resume or
    to add seeds and arms.

    Args:
        task: ``relation``, ``srl`` or ``ner``.
        train: The training data, as a DataModule takes it.
        out: The study folder.
        models: Models as `train` takes them; by default ``agcn``, unless there are ``arms``.
        vary: Values to try for any setting, such as ``{"num_layers": [1, 2]}`` or
            ``{"parser": ["gold", "en_core_web_sm"]}``. Each combination with a model is an arm.
        arms: More arms by name, each with its ``model`` and its other settings.
        seeds: How many seeds, or which.
        baseline: Add the plain model that each arm is compared with.
        control: Add each arm on random trees; or the names of the arms to do so for.
        test_parsers: Arms that train on the study's own trees are also tested on those of these
            parsers, and on those of the other arms.
        max_runs: Stop after this many runs. With 0, only estimate the time and report.
        keep_models: Keep each run's model folder.
        options: Those of `train`, for all arms. Without ``test``, a fifth of ``train`` is held out.
    """
    _check(task, options)
    seeds = _seeds(seeds)
    if models is None:
        models = () if arms and not vary else ["agcn"]
    planned = plan_arms(
        _listed(models),
        {name: _listed(values) for name, values in (vary or {}).items()},
        arms or {},
        baseline=baseline,
        control=control,
    )
    training = {name: value for name, value in options.items() if name not in corpus.DATA_SETTINGS}
    for name in training:
        if not any(arm.takes(name) for arm in planned):
            raise InputError(f"none of the models has {name}; leave it out")
    for arm in planned:
        _check(task, {name: value for name, value in arm.settings.items() if name != "model"})

    folder = StudyFolder(out)
    folder.check_usable()
    splits, trees = corpus.shared_splits(task, train, options)
    shared = {
        "task": task,
        **as_json({name: value for name, value in training.items() if name not in _HARDWARE}),
        "trees": trees,
        "documents": {name: len(documents) for name, documents in splits.items()},
        "data": corpus.digest(splits, ["words", "entities", "relations", "frames"]),
    }
    folder.check_same(shared)
    probes = probes_for(planned, _listed(test_parsers))
    runner = Runner(folder, task, splits, training, probes, keep_models)
    due = [(arm, s) for s in seeds for arm in planned if not folder.run_file(arm, s).exists()]
    costs = {arm.key: runner.estimate(arm) for arm in planned}
    folder.join(shared, planned, seeds)
    runner.write_answers(planned[0])
    total = in_words(sum(costs[arm.key] for arm, _ in due))
    cost = f", in about {total} of one process" if due else ""
    _say(f"{len(due)} of {len(planned) * len(seeds)} runs to make{cost}")
    _make_runs(runner, due, max_runs)
    with folder.lock():  # so the last process to end has seen every run
        study = Study(out)
        study.write_report()
    return study


def _make_runs(runner: Runner, due: Sequence[tuple[Arm, int]], max_runs: int | None) -> None:
    made = 0
    for arm, seed in due:
        if max_runs is not None and made >= max_runs:
            return
        with runner.folder.claim(arm, seed) as ours:
            if ours:
                _say(f"training {arm.name}, seed {seed}")
                _say(f"{arm.name}, seed {seed}: test F1 {runner.run(arm, seed):.2f}")
                made += 1


def _check(task: str, settings: Mapping[str, Any]) -> None:
    if task not in _TASKS:
        raise InputError(f"a study's task is one of {', '.join(_TASKS)}; got {task!r}")
    for name, remedy in _NO_SETTING.items():
        if name in settings:
            raise InputError(f"a study takes no {name}; {remedy}")
    if not isinstance(settings.get("backbone", ""), str | os.PathLike):
        raise InputError("each run needs a fresh backbone; give its name or its folder")


def _seeds(seeds: int | Sequence[int]) -> list[int]:
    listed = [*range(seeds)] if isinstance(seeds, int) else [*dict.fromkeys(seeds)]
    if not listed or not all(type(seed) is int and 0 <= seed < 2**32 for seed in listed):
        raise InputError(f"seeds must be a number above 0, or a list of seeds; got {seeds!r}")
    return listed


def _listed(values: Any) -> list[Any]:
    """One value stands for a list of it."""
    alone = isinstance(values, str) or not hasattr(values, "__iter__")
    return [values] if alone else [*values]


def _say(message: str) -> None:
    print(message, file=sys.stderr, flush=True)
