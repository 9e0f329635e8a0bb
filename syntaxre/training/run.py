"""Training from files to a model folder in one call."""

import multiprocessing
import os
import sys
import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, nullcontext
from copy import copy
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

from pytorch_lightning import Callback, Trainer, seed_everything

from syntaxre.data.base import Source
from syntaxre.encoders.backbone import Backbone
from syntaxre.encoders.models import ModelChoice
from syntaxre.errors import InputError, InputWarning
from syntaxre.escaping import printable
from syntaxre.files import check_room, current_file
from syntaxre.introspection import arguments_of, is_built_in
from syntaxre.storage.migrations import on_the_same_texts
from syntaxre.storage.model_folder import CHECKPOINT, check_spares
from syntaxre.tasks.base import Task
from syntaxre.tasks.catalogue import task_class
from syntaxre.tasks.fitting.tuning import THRESHOLDS
from syntaxre.tasks.precision import FULL, default_precision
from syntaxre.tasks.storing.arguments import is_object
from syntaxre.training.cluster import (
    check_slurm,
    claiming_run,
    forks_for_gpus,
    in_a_fork,
    under_slurm,
)
from syntaxre.training.diagnosis import why_nothing_was_learnt
from syntaxre.training.memory import bound_kernel_caches, reusing_freed_memory
from syntaxre.training.options import checked_trainer
from syntaxre.training.pretraining import TreebankPretraining
from syntaxre.training.progress import Progress
from syntaxre.training.recipe import INPUTS, Recipe
from syntaxre.training.record import check_same_run, defaults_in, record_of
from syntaxre.training.resuming import Resumable, Stamp, stamp_in
from syntaxre.training.stopping import Listener, stoppable

# Two checkpoints, while one replaces the other, each with the weights, the best weights and
# AdamW's two moments.
_COPIES_ON_DISK = 8
_GPU_WORKERS = 2
_NEEDLESS_ADVICE = (
    "many workers",
    "exists and is not empty",
    "LeafSpec",
    "ended before the epoch",
    "smaller than the logging interval",
)


def train(
    task: str | type[Task],
    train: Source,
    out: str | os.PathLike[str],
    *,
    model: ModelChoice | None = None,
    backbone: Backbone | None = None,
    start_from: str | os.PathLike[str] | None = None,
    resume: bool = False,
    overwrite: bool = False,
    callbacks: Sequence[Callback] = (),
    **options: Any,
) -> Task:
    """Train, save the best validation epoch in ``out``, and score it on ``test`` if given.

    Args:
        task: ``relation``, ``srl``, ``ner``, ``parsing``, ``extraction``, ``facts``, or your own
            class or ``module:Class``.
        train: The training data, as a DataModule takes it.
        out: The model folder. It holds ``last.ckpt`` until the run is complete.
        model: ``plain``, ``gcn``, ``gat``, ``agcn``, ``agcn+``, ``late`` or ``joint``; by
            default ``plain``. For your own, see `build_encoder`.
        backbone: A Hub name, a folder or a loaded model; by default ``FacebookAI/roberta-base``.
        start_from: A trained model of this task to go on from, in place of a backbone. New labels
            are added to its own. With ``epochs=0``, the result answers as that model does.
        resume: Go on from the checkpoint in ``out``, if there is one.
        overwrite: Replace what ``out`` holds.
        callbacks: More of Lightning's.
        options: The `TrainerOptions`, such as ``epochs``; the `TreebankOptions`; and the arguments
            of the DataModule, the task, the encoder or the layer, such as ``val``, ``test``,
            ``parser``, ``lr`` or ``num_layers``. Besides, ``threshold="auto"`` chooses the best
            on validation data, ``spans=True`` makes ``ner`` a `SpanNERTask`, as nested entities do,
            and ``soft_heads``
            has a ``parser`` of our own give each word up to this many heads.

    Returns:
        The trained task, with its scores in ``reports``.

    Raises:
        InputError: Also if the model has learnt nothing. With ``epochs`` or ``max_time``, as in a
            trial run, that is a warning, and ``provenance["failure"]`` says why.

    Examples:
        >>> backbone = "sentence-transformers/all-MiniLM-L6-v2"
        >>> task = train("ner", "corpus/train", "tagger", backbone=backbone, epochs=1)
        >>> sorted(task.reports)
        ['val']
    """
    options |= {"train": train, "model": model, "backbone": backbone, "start_from": start_from}
    recipe = Recipe(task_class(task), options)
    trained = run(recipe, Path(out), resume=resume, overwrite=overwrite, callbacks=callbacks)
    if failure := trained.provenance.get("failure"):
        if not (options.get("epochs") or options.get("max_time")):
            raise InputError(failure, os.fspath(out))
        warnings.warn(f"{os.fspath(out)}: {failure}", InputWarning, stacklevel=2)
    return trained


def run(
    recipe: Recipe,
    folder: Path,
    *,
    resume: bool,
    overwrite: bool = False,
    callbacks: Sequence[Callback] = (),
) -> Task:
    """The steps of `train`."""
    check_slurm(recipe.trainer.devices, recipe.trainer.nodes)
    bound_kernel_caches()
    check_room(folder)
    check_spares(folder, *map(recipe.given.get, INPUTS))
    remedy = f"to go on in {folder}, repeat the command with --resume (in Python, resume=True)"
    with claiming_run(folder, recipe.trainer.processes), stoppable(remedy) as listener:
        steps = _Run(recipe, folder, stamp_in(folder, resume=resume, overwrite=overwrite))
        steps.check()
        if steps.is_finished:
            return steps.reopened()
        if recipe.takes_no_step:
            return steps.copied()
        steps.announce()
        steps.pretrain()
        with _without_needless_advice(), reusing_freed_memory():
            trainer = steps.trainer(listener, callbacks)
            steps.fit(trainer)
            steps.test(trainer)
        if trainer.is_global_zero:
            steps.diagnose(trainer)
        return steps.save(trainer.is_global_zero)


class _Run:
    """A run's task, data and record. ``earlier`` is what the folder says of the run to go on."""

    def __init__(self, recipe: Recipe, folder: Path, earlier: Stamp | None) -> None:
        if earlier:
            recipe = replace(recipe, defaults={**recipe.defaults, **defaults_in(earlier.run)})
        self.recipe, self.options, self.folder, self.earlier = (
            recipe,
            recipe.trainer,
            folder,
            earlier,
        )
        self.checkpoint = current_file(folder, CHECKPOINT)
        self.is_finished = earlier is not None and not self.checkpoint.exists()
        self.loggers = self.options.loggers(folder)
        seed_everything(self.options.seed, verbose=False)
        self.task, self.data = recipe.build()
        self.pretraining = TreebankPretraining.of(recipe.treebank, self.data)
        self.epochs, self.data.batch_size = recipe.budget(self.task, self.data)
        self.record = record_of(recipe, self.task, self.data, self.epochs, self.pretraining)
        self.will_fork = forks_for_gpus(self.options.device, self.options.devices)
        self.precision = self.options.precision or self._usual_precision()
        if str(self.options.precision).startswith(("32", "64")):
            self.task.predict_precision = FULL

    def check(self) -> None:
        """Raise now for whatever would fail later."""
        self.stoppers = self.options.stoppers(self.task, bool(self.data.documents["val"]))
        if self.recipe.chooses_threshold:
            if not self.data.documents["val"]:
                raise InputError(
                    "the threshold is chosen on validation data; give some with --val (in Python, "
                    "val=)"
                )
            copy(self.task.processor).set_threshold(THRESHOLDS[-1])  # which it may refuse
        size = sum(weights.nbytes for weights in self.task.parameters())
        check_room(self.folder, size * _COPIES_ON_DISK // (2 if self.earlier else 1))
        for overlap in self.pretraining.overlaps() if self.pretraining else ():
            warnings.warn(overlap, InputWarning, stacklevel=4)
        if self.earlier:
            place = self.folder if self.is_finished else self.checkpoint
            splits = [self.data.documents[name] for name in ("train", "val")]
            stored = on_the_same_texts(self.earlier.run, self.record, splits)
            check_same_run(stored, self.record, place)

    def reopened(self) -> Task:
        """The finished run's model, scored on this call's test data."""
        print(f"{self.folder} is complete, so nothing is trained", file=sys.stderr)
        cls, given = type(self.task), self.recipe.given
        unsaved = {k: v for k, v in given.items() if k in arguments_of(cls) and is_object(v)}
        self.task = task = cls.from_pretrained(self.folder, encoder=self.task.encoder, **unsaved)
        task.reports.pop("test", None)  # it may have been another file's
        self.evaluate("test")
        self.score_from_bare_words()
        self._note_skipped()
        return task

    def copied(self) -> Task:
        """The parent with this data's labels, and its scores on this data."""
        assert self.recipe.parent
        self.recipe.parent.unchanged(self.task)
        self.evaluate("val", "test")
        return self.save(is_first=True)

    def announce(self) -> None:
        """Say in one line what is trained, as most of it was nobody's explicit choice."""
        encoder, rates = self.record["encoder"], self.task.fit_options
        start = f"on {encoder['backbone'] or 'the given backbone'}"
        start = f"from {encoder['parent']['model']}" if encoder["parent"] else start
        parts = [
            f"{encoder['model']} {start}",
            f"{self.epochs} epoch{'s' * (self.epochs > 1)} in batches of {self.data.batch_size}",
            f"lr {rates['lr']:g} and new_lr {rates['new_lr']:g}",
            f"in {self.precision}",
        ]
        if pairs := self.record["processor"].get("pairs"):
            types = self.record["processor"].get("type_pairs")
            parts.append(f"{pairs} pairs" + (f" (type pairs: {len(types)})" if types else ""))
        if self.record["processor"].get("multi_label"):
            parts.append("several labels a pair (multi_label)")
        if self.task.encoder.needs_trees:
            parts.append(f"on the {self.task.processor.graph} graph")
        if self.pretraining:
            lesson = "masked words" if self.pretraining.is_masked else "trees"
            parts.append(f"with the {lesson} of {len(self.pretraining.sentences):,} sentences")
        if os.environ.get("LOCAL_RANK", "0") == "0":
            print(printable(f"training {', '.join(parts)}"), file=sys.stderr, flush=True)

    def pretrain(self) -> None:
        if self.pretraining and not self.earlier:
            options: dict[str, Any] = {
                "accelerator": self.options.accelerator,
                "val": None,
                "resume": True,
            }
            parse = partial(train, **options, checkpoint_minutes=self.options.checkpoint_minutes)
            teach = partial(self.pretraining.first_stage, self.task, parse, self.precision)
            if self.will_fork:
                in_a_fork(teach)  # which leaves the taught weights in the cache
            teach()
            seed_everything(self.options.seed, verbose=False)

    def trainer(self, listener: Listener, callbacks: Sequence[Callback]) -> Trainer:
        options, folder = self.options, self.folder
        stamp = (self.earlier or Stamp({}))._replace(run=self.record, precision=self.precision)
        self.data.first_batch = stamp.position
        # Other ways to start a worker would run a script that has no `__main__` guard again.
        if options.device.type == "cuda" and "num_workers" not in self.recipe.given and _forks():
            self.data.num_workers = _GPU_WORKERS
        resumable = Resumable(folder / CHECKPOINT, stamp, options.checkpoint_minutes, listener)
        return checked_trainer(
            accelerator=options.accelerator,
            devices=options.devices,
            num_nodes=options.nodes,
            precision=self.precision,
            max_epochs=self.epochs,
            accumulate_grad_batches=options.accumulate,
            gradient_clip_val=1.0,
            num_sanity_val_steps=int(not is_built_in(type(self.task))),  # finds new hooks' faults
            limit_val_batches=None if self.data.documents["val"] else 0,
            callbacks=[Progress(), *self.stoppers, resumable, *callbacks, resumable.saver],
            logger=self.loggers or False,
            log_every_n_steps=10,
            default_root_dir=folder if under_slurm() else None,  # where no stale hpc_ckpt lies
            enable_progress_bar=False,
            enable_model_summary=False,
        )

    def fit(self, trainer: Trainer) -> None:
        teacher, batch_size = self.pretraining, self.record["data"]["batch_size"]
        with teacher.alongside(self.task, batch_size) if teacher else nullcontext():
            start = self.checkpoint if self.earlier else None
            trainer.fit(self.task, self.data, ckpt_path=start, weights_only=True)

    def test(self, trainer: Trainer) -> None:
        if hasattr(trainer.strategy.launcher, "update_main_process_results"):
            self.evaluate("test")  # a forked process, as in a notebook, would keep its report
        elif self.data.documents["test"]:
            trainer.test(self.task, self.data, verbose=False)

    def evaluate(self, *splits: str) -> None:
        for split in splits:
            if documents := self.data.split(self.task, split).documents:
                task = self.task.to(self.options.device)
                task.reports[split] = task.evaluate(documents, reparse=False)

    def diagnose(self, trainer: Trainer) -> None:
        task, size = self.task.to(self.options.device), self.record["data"]["batch_size"]
        planned = (
            self.epochs * self.data.training_size(task) // (size * self.options.batches_a_step)
        )
        steps = trainer.global_step or planned  # a forked process has kept its count
        if cause := why_nothing_was_learnt(task, self.data, steps):
            task.provenance["failure"] = f"the model has learnt nothing: {cause}"
        task.cpu()

    def score_from_bare_words(self) -> None:
        """A role model's usual score takes the predicates as given, which raw text does not."""
        task = self.task
        for split, report in task.reports.items():
            if getattr(task.processor, "finds_predicates", False) and "f1" in report:
                with warnings.catch_warnings(action="ignore", category=InputWarning):
                    documents = self.data.split(task, split).documents
                    found = task.to(self.options.device).evaluate(
                        documents, find_predicates=True, reparse=False
                    )
                report["end_to_end_f1"] = found["f1"]
                report |= {k: found[k] for k in ("predicate_f1", "sense_accuracy") if k in found}
        task.cpu()

    def save(self, is_first: bool) -> Task:
        self._note_skipped()
        self.task.parser = self.data.parser
        if is_first:
            self.score_from_bare_words()
        self.task.provenance["run"] = self.record
        if self.recipe.parent:
            self.recipe.parent.hand_down(self.task)
        self.task.save_pretrained(self.folder, overwrite=True)
        if is_first:
            (self.folder / CHECKPOINT).unlink(missing_ok=True)
        return self.task.eval()

    def _usual_precision(self) -> str | int:
        if self.earlier:
            return self.earlier.precision
        ask = partial(default_precision, self.options.device, self.task.encoder.dim)
        return in_a_fork(ask) if self.will_fork else ask()

    def _note_skipped(self) -> None:
        for split, report in self.task.reports.items():
            if skipped := self.data.split(self.task, split).skipped:
                report["skipped"] = skipped


@contextmanager
def _without_needless_advice() -> Iterator[None]:
    with warnings.catch_warnings():
        for advice in _NEEDLESS_ADVICE:
            warnings.filterwarnings("ignore", f".*{advice}")
        yield


def _forks() -> bool:
    usual = multiprocessing.get_all_start_methods()[0]
    return (multiprocessing.get_start_method(True) or usual) == "fork"
