"""Making the runs of a study."""

import shutil
import sys
import time
import warnings
from collections.abc import Mapping, Sequence
from contextlib import nullcontext, suppress
from dataclasses import dataclass, field, replace
from statistics import fmean

import torch

from syntaxre.data.base import DataModule
from syntaxre.data.splitting import leaks
from syntaxre.errors import InputError, InputWarning
from syntaxre.parsing.parsers import parser_record
from syntaxre.storage.local_paths import for_report
from syntaxre.storage.migrations import has_twin_controls
from syntaxre.study.plan import corpus, items
from syntaxre.study.plan.arms import TREE_SETTINGS, Arm, describe
from syntaxre.study.plan.folder import GOLD, TEST, StudyFolder
from syntaxre.study.plan.identity import changed, identity
from syntaxre.study.run.answers import found_items, gold_items
from syntaxre.study.run.timing import Stopwatch, estimate_seconds
from syntaxre.tasks.base import Task
from syntaxre.tasks.catalogue import task_class
from syntaxre.tasks.precision import FULL, default_precision
from syntaxre.text.annotations import Json
from syntaxre.text.controls import CONTROLS
from syntaxre.text.document import Document
from syntaxre.text.fingerprints import fingerprint_fields
from syntaxre.text.labels import label_set
from syntaxre.training.cluster import ALONE
from syntaxre.training.options import TrainerOptions, checked_trainer
from syntaxre.training.pretraining import OVERLAP, TreebankPretraining
from syntaxre.training.recipe import Recipe
from syntaxre.training.run import run


@dataclass
class Runner:
    """Trains arms on shared splits, and keeps what they predict.

    Attributes:
        options: The arguments of `train` for all arms.
        defaults: Those of the study's first day, where they differ from today's.
        probes: Other trees, by name, to test the arms on that train on the study's own.
        keep_models: Leave each run's model folder beside its file.
        data: What read and parsed the splits.
        reading: The options with which it did.
        resample: Have each seed draw its own sample of the training examples.
    """

    folder: StudyFolder
    task: type[Task]
    splits: corpus.Splits
    options: Mapping[str, Json]
    defaults: Mapping[str, Json]
    data: DataModule
    reading: Mapping[str, Json]
    resample: bool
    probes: Mapping[str, Mapping[str, Json]] = field(default_factory=dict)
    keep_models: bool = False
    _identities: dict[str, dict[str, Json]] = field(default_factory=dict)
    _teachers: dict[str, TreebankPretraining] = field(default_factory=dict)
    _other_splits: dict[str, corpus.Splits] = field(default_factory=dict)

    def overlaps(self, arms: Sequence[Arm]) -> list[str]:
        """Which of the arms' own files have validation or test sentences, if they are there."""
        found: list[str] = []
        for arm in (arm for arm in arms if not arm.is_control):
            with suppress(InputError):  # a run that is due will raise it
                if arm.is_taught:
                    found += self._teacher(arm).overlaps()
                if "train" in arm.settings:
                    found += (f'For "{arm.name}", {leak}' for leak in leaks(self._splits(arm)))
        return [*dict.fromkeys(found)]

    def usual_precision(self, arm: Arm) -> str:
        """The default, which a study keeps wherever it goes on."""
        if self.folder.started():
            return self.folder.plan()["shared"].get("precision", FULL)
        if (widest := default_precision(self._device, sys.maxsize)) == FULL:
            return widest  # whatever the backbone, which need not be loaded then
        return default_precision(self._device, self._build(arm)[0].encoder.dim)

    def estimate(self, arm: Arm) -> float:
        """The seconds that one more run takes. The arm is tried, which finds its faults."""
        try:
            return self._rehearse(arm)
        except InputError as error:
            raise InputError(f"in the arm {arm.name!r}: {error.problem}", error.where) from error

    def review(self, arm: Arm) -> None:
        """Warn if a complete arm has changed. Its files need not be there any more."""
        with suppress(InputError):
            if problem := self._identify(arm, self._build(arm)[0]):
                warnings.warn(f"in the arm {arm.name!r}: {problem}", InputWarning, stacklevel=3)

    def write_answers(self, arm: Arm) -> None:
        """Store the test documents and their gold, from which reports are made."""
        if not (file := self.folder.path / TEST).exists():
            self.folder.write_documents(file, self.splits["test"])
        if not (file := self.folder.path / GOLD).exists():
            gold = gold_items(self._build(arm)[0], self.splits["test"])
            self.folder.write_json(file, items.to_record(gold))

    def run(self, arm: Arm, seed: int) -> float:
        """Train, or go on from where a run was cut off, and store the result. Returns its F1."""
        started, file = time.monotonic(), self.folder.run_file(arm, seed)
        splits = corpus.with_source(self._splits(arm), arm.tree_source, seed)
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", ALONE)  # as a study's processes should
            warnings.filterwarnings("ignore", f".*{OVERLAP}")  # the report's notes have it
            seeds = {"seed": seed} | ({"sample_seed": seed} if self.resample else {})
            recipe = self._recipe(arm, splits | {"test": []}, **seeds, **self._teaching(arm))
            task = run(recipe, file.with_suffix(""), resume=True, callbacks=[Stopwatch()])
        task.to(self._device)
        if recipe.trainer.precision == FULL:
            task.predict_precision = FULL
        testing = time.monotonic()
        found = found_items(task, splits["test"])
        test_seconds = time.monotonic() - testing
        record = {
            "seed": seed,
            "metric": found.metric,
            "f1": found.f1,
            "val": {k: v for k, v in task.reports.get("val", {}).items() if k != "labels"},
            "parameters": sum(weights.numel() for weights in task.parameters()),
            "identity": self._identities[arm.key],
            "graph": task.processor.graph,
            "epochs": task.provenance["run"]["trainer"]["epochs"],
            "run": for_report(task.provenance["run"]),
            "device": self._device_name,
            "train_seconds": round(task.provenance["seconds"], 3),
            "test_seconds": round(test_seconds, 3),
            "trees": fingerprint_fields(splits, ["heads", "deprels"]),
            "probes": {
                name: self._probe(task, source, seed)
                for name, source in self._probes_of(arm).items()
            },
        }
        record["seconds"] = round(time.monotonic() - started, 2)
        if arm.tree_source:
            record["attached"] = corpus.attached(splits["test"], self.splits["test"])
            self.folder.write_documents(self.folder.trees_file(arm), splits["test"])
        if self.keep_models:
            self._record_parser(task, arm, seed)
            task.save_pretrained(file.with_suffix(""), overwrite=True)
        self.folder.write_json(file, {**record, "found": items.to_record(found.items)})
        if not self.keep_models:
            shutil.rmtree(file.with_suffix(""))
        return found.f1

    def _rehearse(self, arm: Arm) -> float:
        task, data = self._build(arm)
        if problem := self._identify(arm, task):
            raise InputError(problem)
        if "train" in arm.settings:
            self._check_same_rules(arm, task)
        if arm.size and (count := len(data.examples(task, "train"))) < arm.size:
            raise InputError(f"the data has only {count:,} training examples; lower the size")
        probes = self._probes_of(arm)
        for source in probes.values():
            corpus.with_source({"test": self.splits["test"]}, source, 0)
        if finished := self.folder.runs(arm):
            return fmean(record["seconds"] for record in finished.values())
        options = (recipe := self._recipe(arm, self.splits)).trainer
        epochs, batch_size = recipe.budget(task, data)
        # It never runs, but resolves the precision as a run's own will.
        trainer = checked_trainer(
            accelerator=options.accelerator, devices=1, precision=options.precision
        )
        with self._teacher(arm).alongside(task, batch_size) if arm.is_taught else nullcontext():
            task = task.to(self._device).train()
            return estimate_seconds(
                task, data, trainer.precision_plugin, epochs, batch_size, 1 + len(probes)
            )

    def _check_same_rules(self, arm: Arm, task: Task) -> None:
        """Training data can settle what is scored, which has to be the same for all arms."""
        settings = {name: value for name, value in arm.settings.items() if name != "train"}
        usual = self._build(replace(arm, settings=settings))[0]
        for rule in ("negative", "pairs"):
            found, wanted = (getattr(t.processor, rule, None) for t in (task, usual))
            if found != wanted:
                raise InputError(
                    f"its training data makes {rule}={found!r}, and the study's {wanted!r}; "
                    f"set {rule} for the whole study"
                )

    def _identify(self, arm: Arm, task: Task) -> str | None:
        """Note what the arm stands for. Returns the problem, if its runs are of something else."""
        self._identities[arm.key] = identity(arm, task)
        if arm.is_taught:
            self._identities[arm.key]["treebank"] = self._teacher(arm).record
        if "train" in arm.settings:
            fields = corpus.fingerprinted(self.task)
            self._identities[arm.key]["training data"] = fingerprint_fields(
                self._splits(arm), fields
            )
        if part := changed(self._identities[arm.key], self.folder.runs(arm).values()):
            runs = self.folder.path / arm.folder
            return f"its {part} has changed since its runs; restore that, or delete {runs}"
        return None

    def _teacher(self, arm: Arm) -> TreebankPretraining:
        splits = self._splits(arm)
        options = self._recipe(arm, splits).treebank
        new = TreebankPretraining(options, splits, self.data.parser, self.data.skip_faults)
        return self._teachers.setdefault(repr((options, arm.settings.get("train"))), new)

    def _teaching(self, arm: Arm) -> dict[str, Json]:
        """The sentences, which are read and parsed once for all runs."""
        if not arm.is_taught:
            return {}
        return {"treebank": self._teacher(arm).sentences, "treebank_parser": None}

    def _record_parser(self, task: Task, arm: Arm, seed: int) -> None:
        """Training met only parsed documents, so the model does not know what parsed them."""
        record: dict[str, Json] = {}
        if (parser := corpus.parser_of(arm.tree_source, seed)) is not None:
            record = {"parser": parser_record(parser, used=True), "reparse": True}
        elif "trees" not in arm.settings:
            record = self.data.tree_source.record()
        task.processor.preparation = task.processor.preparation._replace(**record)

    def _probe(self, task: Task, source: Mapping[str, Json], seed: int) -> dict[str, float]:
        own = self.splits["test"]
        test = corpus.with_source({"test": own}, source, seed)["test"]
        is_control = str(source.get("parser")).partition(":")[0] in CONTROLS
        if not is_control and (warning := task.processor.preparation.mismatch(test)):
            warnings.warn(warning, InputWarning, stacklevel=2)
        f1 = found_items(task, test).f1
        return {"f1": f1, "uas": 100 * sum(corpus.attached(test, own)) / _words(own)}

    def _probes_of(self, arm: Arm) -> Mapping[str, Mapping[str, Json]]:
        return {} if arm.is_plain or arm.tree_source else self.probes

    def _recipe(self, arm: Arm, splits: corpus.Splits, **changes: Json) -> Recipe:
        given = {"precision": FULL} | {k: v for k, v in self.options.items() if arm.takes(k)}
        given |= {name: own for name, own in arm.settings.items() if name not in TREE_SETTINGS}
        given |= {name: split or None for name, split in splits.items()}
        task = task_class(given.pop("task", self.task))
        if task.field != self.task.field:
            raise InputError(
                f"its task finds {task.field}, and the study's finds {self.task.field}"
            )
        is_twin = arm.is_control and not arm.is_plain and has_twin_controls(self.defaults)
        return Recipe(task, given | changes, self.defaults, self._deprels(arm) if is_twin else ())

    def _deprels(self, arm: Arm) -> list[str]:
        return [*label_set(self._splits(arm)["train"], "deprels"), *self.data.links]

    def _splits(self, arm: Arm) -> corpus.Splits:
        """The study's splits, with the arm's own training data if it has any."""
        if (train := arm.settings.get("train")) is None:
            return self.splits
        if (key := repr(train)) not in self._other_splits:
            splits = corpus.with_training_data(self.task, self.splits, train, self.reading)
            self._other_splits[key] = splits
        return self._other_splits[key]

    def _build(self, arm: Arm) -> tuple[Task, DataModule]:
        return self._recipe(arm, corpus.with_source(self._splits(arm), arm.tree_source, 0)).build()

    @property
    def _device(self) -> torch.device:
        return TrainerOptions(accelerator=self.options.get("accelerator", "auto")).device

    @property
    def _device_name(self) -> str:
        if self._device.type == "cuda":
            return torch.cuda.get_device_name(self._device)
        threads = torch.get_num_threads()
        return f"{self._device.type}, {threads} thread{'s' * (threads > 1)}"


def probes_for(arms: Sequence[Arm], parsers: Sequence[object]) -> dict[str, Mapping[str, Json]]:
    """The trees of ``parsers``, and those that some arm trains on."""
    sources = [{"parser": parser} for parser in parsers]
    named: dict[str, Mapping[str, Json]] = {describe(source): source for source in sources}
    for arm in arms:
        if (source := arm.tree_source) and source not in named.values():
            named[describe(source) if len(source) == 1 else f"the trees of {arm.name}"] = source
    return named


def _words(documents: Sequence[Document]) -> int:
    return sum(len(document.words) for document in documents)
