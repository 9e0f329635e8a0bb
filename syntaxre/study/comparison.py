"""`compare`: from a corpus to a verdict."""

import os
import sys
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from syntaxre.data.base import Source
from syntaxre.data.splitting import leaks
from syntaxre.encoders.models import ModelChoice
from syntaxre.errors import InputError
from syntaxre.guard import check_apart
from syntaxre.introspection import is_built_in
from syntaxre.parsing.parsers import Parser
from syntaxre.processing.fields import field_named
from syntaxre.study.plan import corpus
from syntaxre.study.plan.arms import TEACHER_CONTROLS, Arm, as_json, options_only_of, plan_arms
from syntaxre.study.plan.folder import Plan, StudyFolder
from syntaxre.study.run.runner import Runner, probes_for
from syntaxre.study.run.timing import in_words
from syntaxre.study.study import Study
from syntaxre.tasks.base import Task
from syntaxre.tasks.catalogue import task_class
from syntaxre.tasks.precision import FULL
from syntaxre.text.annotations import Json
from syntaxre.text.fingerprints import fingerprint_fields
from syntaxre.training.progress import without_banners
from syntaxre.training.recipe import INPUTS, TREEBANK, defaults_of
from syntaxre.training.stopping import stoppable

_DEFAULT_MODEL = "agcn+"
_NO_SETTING = {
    "model": "name models",
    "seed": "give seeds",
    "sample_seed": "give resample",
    "devices": "start it once for each device, with the same folder",
    "nodes": "start it once on each machine, with the same folder",
    "resume": "it always resumes",
    "overwrite": "choose another folder",
    "callbacks": "use train",
    "graphs": "give vary={'graph': [...]}",
    "depths": "give vary={'num_layers': [...]}",
    "backbones": "give vary={'backbone': [...]}",
    "parsers": "give vary={'parser': [...]}",
}
# These change where and how fast a run is made, and not what it is.
_HARDWARE = ("accelerator", "num_workers", "checkpoint_minutes")


def compare(
    task: str | type[Task],
    train: Source,
    out: str | os.PathLike[str],
    *,
    models: Sequence[ModelChoice] | None = None,
    vary: Mapping[str, Sequence[object]] | None = None,
    arms: Mapping[str, Mapping[str, Json]] | None = None,
    sizes: Sequence[int] = (),
    resample: bool = False,
    seeds: int | Sequence[int] = 5,
    baseline: bool = True,
    control: bool = True,
    control_for: Sequence[str] | None = None,
    against: str | Sequence[str] = (),
    primary: str | None = None,
    test_parsers: Sequence[str | Parser] = ("damaged:85", "damaged:60"),
    max_runs: int | None = None,
    keep_models: bool = False,
    **options: Any,
) -> Study:
    """Train arms on the same splits, seeds and budget, and report whether syntax helps.

    Finished runs are kept in ``out``. Call again, or from several processes at once, to resume or
    to add seeds and arms.

    Args:
        task: ``relation``, ``srl``, ``ner``, ``extraction``, ``facts``, your class, or
            ``module:Class``.
        train: The training data, as a DataModule takes it.
        out: The study folder.
        models: Models as `train` takes them; by default ``agcn+``, or with a ``treebank``
            ``plain``, unless there are ``arms``.
        vary: Values to try, as in ``{"num_layers": [1, 2]}``. Each combination is an arm.
        arms: More arms by name, each with a ``model``, other settings, and perhaps a ``task`` or
            its own ``train`` files.
        sizes: Run every arm on each of these numbers of training examples.
        resample: With ``sizes`` or ``limit``, have each seed draw its own sample, by label.
        seeds: How many seeds, or which.
        baseline: Add the plain model that each arm is compared with.
        control: Add each arm on random trees, and train a taught arm's twin on masked words.
        control_for: Do so only for the arms with these names.
        against: Also test every other arm against the arms with these names.
        primary: The arm whose comparison is the study's question, and is tested alone; by default
            the only model. It cannot be named or changed once a model has a score.
        test_parsers: Arms that train on the study's own trees are also tested on those of these
            parsers, and on those of the other arms.
        max_runs: Stop after this many runs. With 0, only estimate the time, and report.
        keep_models: Keep each run's model folder.
        options: Those of `train`, for all arms. Without ``test``, a fifth of ``train`` is held out.
            ``test`` may be a dict of named test sets. A ``treebank`` teaches all but the baseline.

    Returns:
        The `Study`, whose report is then in ``out``.

    Examples:
        >>> backbone = "sentence-transformers/all-MiniLM-L6-v2"
        >>> study = compare("ner", "corpus/train", "study", backbone=backbone, seeds=1, epochs=1)
        >>> [arm["name"] for arm in study.results["arms"]]
        ['plain', 'agcn+', 'agcn+, random trees']
    """
    cls, folder, seeds = task_class(task), StudyFolder(out), _seeds(seeds)
    controls = control_for if control and control_for else control
    stored = folder.plan()["defaults"] if folder.started() else {}
    teacher_control = stored.get("teacher_control", TEACHER_CONTROLS[0])
    planned = _arms(
        cls, options, models, vary or {}, arms or {}, sizes, baseline, controls, teacher_control
    )
    parsers = [parser for parser in _listed(test_parsers or ()) if parser != "none"]
    rivals = _rivals(_listed(against), planned)
    _check_primary(primary, planned)
    if resample and not (sizes or options.get("limit")):
        raise InputError("resample needs a sample to draw; give sizes or a limit")
    folder.check_usable()
    folder.settled_primary(primary)
    check_apart(folder.outputs(), train, *_inputs(options, planned))
    with stoppable(f"to go on in {folder.path}, repeat the command"), without_banners():
        runner, plan = _prepared(cls, train, options, folder, planned, seeds, resample)
        runner.probes, runner.keep_models = probes_for(planned, parsers), keep_models
        _make_runs(runner, plan._replace(against=rivals, primary=primary), max_runs)
        with folder.lock():  # so the last process to end has seen every run
            study = Study(out, anew=True)
            study.write_report()
    return study


def _arms(
    cls: type[Task],
    options: dict[str, Json],
    models: Sequence[ModelChoice] | None,
    vary: Mapping[str, Sequence[object]],
    named: Mapping[str, Mapping[str, Json]],
    sizes: Sequence[int],
    baseline: bool,
    control: bool | Sequence[str],
    teacher_control: Mapping[str, Json],
) -> list[Arm]:
    """The checked arms. The treebank's settings move from ``options`` into them."""
    if "heads" in field_named(cls.field).fills:
        raise InputError(
            "a study varies the trees, so it cannot compare parsers; choose another task"
        )
    _check(options)
    teacher = {name: options.pop(name) for name in TREEBANK if name in options}
    if models is None:
        default = "plain" if "treebank" in {*teacher, *vary} else _DEFAULT_MODEL
        models = () if named and not vary else [default]
    arms = plan_arms(
        _listed(models),
        {name: [value] for name, value in teacher.items() if models}
        | {name: _listed(values) for name, values in vary.items()},
        {k: teacher | v if isinstance(v, dict) else v for k, v in named.items()},
        baseline=baseline,
        control=control,
        teacher_control=teacher_control,
        task_options=options_only_of(cls),
        sizes=_sizes(sizes, options),
    )
    for name in options.keys() - {*corpus.DATA_SETTINGS}:
        if not any(arm.takes(name) for arm in arms):
            raise InputError(f"none of the models has {name}; leave it out")
    for arm in arms:
        _check({name: value for name, value in arm.settings.items() if name != "model"})
    return arms


def _inputs(options: Mapping[str, Json], arms: Sequence[Arm]) -> Iterator[object]:
    for settings in (options, *(arm.settings for arm in arms)):
        for source in map(settings.get, INPUTS):
            yield from source.values() if isinstance(source, dict) else [source]


def _rivals(names: list[str], arms: Sequence[Arm]) -> list[str]:
    known = [*dict.fromkeys(arm.kind for arm in arms)]
    if unknown := [name for name in names if name not in known]:
        raise InputError(f"no arm {unknown[0]!r} to test against; choose among {known}")
    return names


def _check_primary(name: str | None, arms: Sequence[Arm]) -> None:
    known = [*dict.fromkeys(n for arm in arms if arm.makes_a_claim for n in (arm.kind, arm.name))]
    if name is not None and name not in known:
        raise InputError(
            f"the primary arm must have a baseline or a control, and be no control itself; "
            f"got {name!r}, so choose among {known}"
        )


def _prepared(
    cls: type[Task],
    train: Source,
    options: Mapping[str, Json],
    folder: StudyFolder,
    arms: Sequence[Arm],
    seeds: Sequence[int],
    resample: bool,
) -> tuple[Runner, Plan]:
    """Read and split the data, and check that it is that of the folder's study."""
    training = {name: value for name, value in options.items() if name not in corpus.DATA_SETTINGS}
    # A study keeps the defaults that it began with.
    today = defaults_of(cls)
    defaults = today | (folder.plan()["defaults"] if folder.started() else {})
    earlier = {name: value for name, value in defaults.items() if today.get(name) != value}
    reading = {**earlier, **options}
    splits, data = corpus.shared_splits(cls, train, reading)
    runner = Runner(folder, cls, splits, training, earlier, data, reading, resample)
    if "precision" not in training and (usual := runner.usual_precision(arms[0])) != FULL:
        training["precision"] = usual
    own = {} if is_built_in(cls) else {"class": cls.__qualname__}
    shared = {
        "task": cls.name,
        **own,
        **as_json({name: value for name, value in training.items() if name not in _HARDWARE}),
        **({"resample": True} if resample else {}),
        "trees": as_json(options.get("parser") or data.parser) if data.parsed else "the corpus",
        "documents": {name: len(documents) for name, documents in splits.items()},
        "data": fingerprint_fields(splits, corpus.fingerprinted(cls)),
    }
    notes = [f"{leak}." for leak in leaks(splits)]
    if isinstance(options.get("test"), Mapping):
        shared["test_sets"] = corpus.sizes_of_test_sets(splits)
        notes += [f"{leak}." for leak in corpus.leaks_by_test_set(splits)]
    folder.check_same(shared, defaults)
    if skipped := sum(data.skipped.values()):
        notes.append(f"Bad records left out: {skipped:,}.")
    notes += [f"{overlap}." for overlap in runner.overlaps(arms)]
    return runner, Plan(shared, defaults, arms, seeds, notes, cls.field)


def _make_runs(runner: Runner, plan: Plan, max_runs: int | None) -> None:
    folder = runner.folder
    runs = [(arm, seed) for seed in plan.seeds for arm in plan.arms]
    due = [run for run in runs if not folder.run_file(*run).exists()]
    if due and max_runs != 0:
        folder.check_can_grow()
    seconds = 0.0
    for arm in plan.arms:
        if count := sum(arm is other for other, _ in due):
            seconds += count * runner.estimate(arm)
        else:
            runner.review(arm)
    if max_runs != 0 or not folder.started():  # asking for the cost must not change a verdict
        folder.join(plan)
    runner.write_answers(plan.arms[0])
    cost = f", in about {in_words(seconds)} of one process" if due else ""
    if any(arm.is_taught for arm, _ in due):
        cost += ", beside teaching the backbone once for each treebank"
    _say(f"{len(due)} of {len(runs)} runs to make{cost}")
    if runner.keep_models and len(due) < len(runs):
        _say("finished runs are not made again, so only those that kept their model have one")

    made = 0
    for arm, seed in due:
        if max_runs is not None and made >= max_runs:
            return
        with folder.claim(arm, seed) as ours:
            if ours:
                folder.check_can_grow()  # a run that was cut off may have ended since
                folder.join(plan)  # another process drops the arms that it finds unstarted
                _say(f"training {arm.name}, seed {seed}")
                _say(f"{arm.name}, seed {seed}: test F1 {runner.run(arm, seed):.2f}")
                made += 1


def _check(settings: Mapping[str, Json]) -> None:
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


def _sizes(sizes: Sequence[int], options: Mapping[str, Json]) -> list[int]:
    listed = _listed(sizes)
    if not all(type(size) is int and size > 0 for size in listed):
        raise InputError(f"sizes must be numbers of examples, such as 250,1000; got {sizes!r}")
    if listed and options.get("limit"):
        raise InputError("sizes and limit both set the number of examples; give only one of them")
    return sorted({*listed})


def _listed(values: Json) -> list[Json]:
    """One value stands for a list of it."""
    alone = isinstance(values, str) or not hasattr(values, "__iter__")
    return [values] if alone else [*values]


def _say(message: str) -> None:
    print(message, file=sys.stderr, flush=True)
