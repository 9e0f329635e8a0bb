"""What the DataModules share: reading, parsing, splitting and batching."""

import getpass
import os
import random
import tempfile
import warnings
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import AbstractContextManager, nullcontext
from copy import copy
from functools import cached_property, partial
from pathlib import Path
from statistics import fmean
from typing import Any, ClassVar, NamedTuple, Protocol, cast
from uuid import uuid4

import torch
from pytorch_lightning import Trainer
from torch.utils.data import DataLoader

from syntaxre.data.batches import LengthBuckets, batch_loader, fixed_loader, scored_loader
from syntaxre.data.budget import LARGEST_BATCH, batch_size_for
from syntaxre.data.either_lightning import LightningDataModule
from syntaxre.data.sampling import ByLabel
from syntaxre.data.splitting import hold_out, leaks, wording
from syntaxre.encoders.tensors import TensorBatch
from syntaxre.errors import InputError, InputWarning, SkippedFaults
from syntaxre.files import lock
from syntaxre.formats import stream, to_dict
from syntaxre.formats.downloads import for_split
from syntaxre.parsing.parsers import Parser
from syntaxre.parsing.preparation import Preparation
from syntaxre.parsing.raw_text import Step, parsed_without_gold
from syntaxre.parsing.tree_source import TreeSource
from syntaxre.prediction.chunks import by_document
from syntaxre.prediction.sheets import with_examples
from syntaxre.processing.base import Processor
from syntaxre.processing.batch import Opaque
from syntaxre.processing.examples import Example, Purpose
from syntaxre.storage.known_texts import checksums_of, remember, text_checksum
from syntaxre.storage.schema import Provenance
from syntaxre.text.document import Document, on_enhanced_arcs
from syntaxre.text.labels import find_negative, label_set, labels_of, near_duplicates
from syntaxre.text.schemes import scheme_mismatch

_ENOUGH_TO_CHOOSE = 300  # labels; with fewer, luck moves a score by more than the choice does

Source = str | os.PathLike[str] | Iterable[Any]


class _Batching(Protocol):
    """What a DataModule needs of a task."""

    @property
    def processor(self) -> Processor: ...


class Split(NamedTuple):
    """What a task finds in ``train``, ``val`` or ``test``.

    Attributes:
        documents: Those that it accepts.
        examples: Their examples, or a sample of them.
        share: The part of all examples that those are.
        skipped: How many bad records were left out, from reading on.
    """

    documents: list[Document]
    examples: list[Example]
    share: float
    skipped: int


class DataModule(LightningDataModule):
    """A corpus for a task. It holds documents and strings; the task makes the tensors.

    Files are read, and parsed, on first use. This base finds the labels in ``meta["label"]``.

    Args:
        train: A file or folder in any format that `read` knows, several of them, documents, an
            iterable of dicts, or ``"semeval"`` to download that corpus.
        val: The same, or the share of ``train`` to hold out. With None or 0, no validation.
        test: The same as ``train``.
        parser: A callable from documents to documents, or its name, for those that have no tree.
        reparse: Replace the corpus's own trees by the parser's.
        trees: CoNLL-U files whose trees go to the sentences with the same words. Or a
            `TreeSource`, in place of all three.
        enhanced: Make graphs of the arcs of Enhanced UD, and not of the trees.
        format: The files' format, if detection should not decide.
        batch_size: Examples in a batch, on each process; by default it follows from their number.
        limit: Train on a random sample of this many examples.
        seed: The seed of the validation split and of that sample. The order of batches follows
            torch's seed.
        sample_seed: Draw that sample with this seed instead, and with each label in its share.
        stratify: Hold out about the same share of every label, and not just at random.
        by_id: Keep documents with one id on one side of that split, as those with the same words.
        annotated_words: Let the gold spans cut the words of raw text, and hold its sentences
            together. Validation then flatters the model, since prediction has no such help.
        num_workers: Processes that prepare the training batches.
        check_labels: Refuse labels that differ only in letter case or separators.
        skip_faults: Leave bad records out, each with a warning, instead of raising.

    Attributes:
        tree_source: Where the trees come from.
        skipped: How many bad records each split lost, once read.
        trained_on: The checksums of texts that the model knows already, and that are not held out.
        revision: What each document passes through as it is read, if anything.
        token: Tells it from other DataModules, also in another process.

    Examples:
        >>> rows = [{"text": "Mia runs Zorbo.", "meta": {"label": "business"}}]
        >>> DataModule(rows, val=None).labels
        ['business']
    """

    kind: ClassVar[str] = "label"
    hidden: ClassVar[Sequence[str]] = ()  # what the model is to find, and so cannot shape its input
    links: ClassVar[Sequence[str]] = ()  # the labels of arcs that the processor adds to the trees
    counts_sentences = False  # for the defaults of training, where an example is a whole document

    def __init__(
        self,
        train: Source | None = None,
        val: float | Source | None = 0.1,
        test: Source | None = None,
        *,
        parser: Parser | str | None = None,
        reparse: bool = False,
        trees: Source | TreeSource | None = None,
        enhanced: bool = False,
        format: str | None = None,
        batch_size: int | None = None,
        limit: int | None = None,
        seed: int = 0,
        sample_seed: int | None = None,
        stratify: bool = True,
        by_id: bool = True,
        annotated_words: bool = False,
        num_workers: int = 0,
        check_labels: bool = True,
        skip_faults: bool = False,
    ) -> None:
        super().__init__()
        if isinstance(val, int | float) and not 0 <= val < 1:
            raise InputError(f"a validation share must be from 0 to below 1, got {val}")
        if any(count is not None and count < 1 for count in (batch_size, limit)):
            raise InputError(f"batch_size and limit must be 1 or more, got {batch_size}, {limit}")
        if num_workers < 0:
            raise InputError(f"num_workers must be 0 or more, got {num_workers}")
        if isinstance(test, int | float):
            raise InputError(f"test must be a file or documents; only val may be a share: {test}")
        if not isinstance(trees, TreeSource):
            trees = TreeSource(parser, reparse=reparse, files=trees)
        elif parser is not None or reparse:
            raise InputError(
                "trees is a TreeSource, so pass parser and reparse to that and not to the "
                "DataModule"
            )
        self.tree_source, self.format, self.skip_faults = copy(trees), format, skip_faults
        self.sources = {"train": train, "val": val, "test": test}
        self.skipped: dict[str, int] = {}
        self.trained_on: set[int] = set()
        self.revision: Callable[[Document], Document] | None = None
        self.token = uuid4().hex
        self._splits: dict[str, tuple[Processor, str, Split]] = {}
        self.first_batch = 0, 0  # the epoch, and the batch in it
        self.batch_size, self.limit, self.seed = batch_size, limit, seed
        self.sample_seed = sample_seed
        self.stratify, self.by_id, self.annotated_words = stratify, by_id, annotated_words
        self.num_workers, self.check_labels, self.enhanced = num_workers, check_labels, enhanced

    @property
    def parser(self) -> Parser | None:
        """The parser of the `tree_source`."""
        return self.tree_source.parser

    @cached_property
    def corpus(self) -> dict[str, list[Document]]:
        """The documents of ``train``, ``val`` and ``test`` as read, before parsing."""
        corpus = {split: self._read(split) for split in self.sources}
        everything = [*self.tree_source.attach(d for split in corpus.values() for d in split)]
        attached = iter(everything)
        corpus = {name: [next(attached) for _ in split] for name, split in corpus.items()}
        for fault in near_duplicates(everything, self.kind) if self.check_labels else ():
            remedy = "give --set check_labels=false (in Python, check_labels=False)"
            raise InputError(f"{fault.problem}, or {remedy}", fault.where)
        return corpus

    @cached_property
    def documents(self) -> dict[str, list[Document]]:
        """The documents of ``train``, ``val`` and ``test``, parsed and split."""
        splits = {name: [*split] for name, split in self._parsed.items()}
        if self.kind != "deprels":  # a parser's parser is its tokenizer
            self.tree_source.report_if_idle(self.corpus["train"])
        share = self.sources["val"]
        if isinstance(share, float) and share and splits["train"]:
            splits["train"], splits["val"] = self._hold_out_new(splits["train"], share)
        for split, documents in splits.items():
            if mismatch := scheme_mismatch(self.scheme_deprels, documents):
                warnings.warn(f"in the {split} data: {mismatch}", InputWarning, stacklevel=2)
        for leak in leaks(splits, self.trained_on):
            warnings.warn(leak, InputWarning, stacklevel=2)
        return splits

    @property
    def parsed(self) -> bool:
        """Whether the parser has any document to parse."""
        documents = (d for split in self.corpus.values() for d in split)
        return self.parser is not None and any(map(self.tree_source.wants, documents))

    @cached_property
    def scheme_deprels(self) -> list[str]:
        """The labels of the training trees: of the corpus's or the parser's, whichever are more."""
        parsed = self._parsed["train"]
        return self.tree_source.scheme(self.corpus["train"], parsed)

    @cached_property
    def labels(self) -> list[str]:
        """The task's labels in ``train``, sorted."""
        if labels := label_set(self.corpus["train"], self.kind):
            return labels
        where = next((document.source for document in self.corpus["train"]), None)
        problem = f"the training data has no labelled {self.kind}; check the task"
        if self.kind == "label":
            problem = (
                'no training document has a "label" in its meta; add it, or use the DataModule'
            )
            problem += " of relations, roles, entities or parsing"
        raise InputError(problem, where)

    @cached_property
    def deprels(self) -> list[str]:
        """The dependency labels of the training documents, sorted, and then any ``links``."""
        return [*label_set(self.documents["train"], "deprels"), *self.links]

    def hold_out(
        self, documents: Sequence[Document], share: float
    ) -> tuple[list[Document], list[Document]]:
        """The rest of the documents, and that share of them."""
        negative = (
            find_negative(label_set(documents, self.kind)) if self.kind == "relations" else None
        )

        def labels(document: Document) -> set[str]:
            return {*label_set([document], self.kind)} - {negative}

        strata = labels if self.stratify else None
        return hold_out(documents, share, self.seed, strata, by_id=self.by_id)

    def _hold_out_new(
        self, documents: list[Document], share: float
    ) -> tuple[list[Document], list[Document]]:
        new = [d for d in documents if text_checksum(d.words) not in self.trained_on]
        if len(new) < len(documents) and len({*map(wording, new)}) < 2:
            message = (
                "the parent model was trained on these documents, so none is held out for "
                "validation; give val as a file"
            )
            warnings.warn(message, InputWarning, stacklevel=4)
            return documents, []
        held = self.hold_out(new, share)[1]
        numbers = {*map(id, held)}
        return [d for d in documents if id(d) not in numbers], held

    def annotated(self, split: str, negative: str | None) -> Iterator[Document]:
        """A split's documents that have a label other than ``negative``."""
        return (d for d in self.documents[split] if {*labels_of(d, self.kind)} - {negative, None})

    def positives(self, split: str, negative: str | None) -> int:
        """How many labels other than ``negative`` a split has."""
        labels = (label for d in self.documents[split] for label in labels_of(d, self.kind))
        return sum(label not in (negative, None) for label in labels)

    def can_choose(self, negative: str | None) -> bool:
        """Whether there is enough validation data to choose an epoch or a threshold on."""
        return self.positives("val", negative) >= _ENOUGH_TO_CHOOSE

    def provenance(self) -> Provenance:
        """What a model's history keeps of its data."""
        return {
            "data": {split: self.source_name(split) for split in self.sources},
            "texts": remember(self.trained_on | checksums_of(self.documents["train"])),
            "held_out": remember(checksums_of(self.documents["val"])),
        }

    def preparation(self) -> Preparation:
        """What a model must know to give its input the same words and trees."""
        return Preparation(
            **self.tree_source.record(),
            fine_words=not self.annotated_words,
            enhanced=self.enhanced,
            soft_heads=any(d.soft_heads is not None for d in self.documents["train"]),
            deprels=self.scheme_deprels,
        )

    def examples(self, task: _Batching, split: str) -> list[Example]:
        """The examples that ``task`` finds in ``train``, ``val`` or ``test``."""
        return [*self.split(task, split).examples]

    def split(self, task: _Batching, name: str) -> Split:
        """A split as ``task`` sees it. It is built once, until the task's settings change."""
        processor = task.processor
        settings = repr(processor.settings() | {"threshold": None})
        built_by, built_with, _ = self._splits.get(name, (None, None, None))
        if built_by is not processor or built_with != settings:
            self._splits[name] = processor, settings, self._built(processor, name)
        return self._splits[name][2]

    def _built(self, processor: Processor, name: str) -> Split:
        purpose: Purpose = "train" if name == "train" else "evaluate"
        # Answers find their document by its identity, and a list may hold one twice.
        given = self.documents[name] if name == "train" else [*map(copy, self.documents[name])]
        with SkippedFaults(self.skip_faults) as faults:
            documents, examples = with_examples(processor, given, purpose, faults.on_fault)
        if given and not examples:
            raise InputError(
                f"the {name} data gives no examples; it needs documents with {self.kind}",
                self.source_name(name),
            )
        count = max(len(examples), 1)
        if name == "train" and self.limit:
            seed = self.sample_seed
            rng = random.Random(self.seed) if seed is None else ByLabel(seed, self.kind)
            examples = processor.sample(examples, self.limit, rng)
        skipped = self.skipped.get(name, 0) + faults.count
        return Split(documents, examples, len(examples) / count, skipped)

    def _without_faults(self, step: Step, documents: list[Document], split: str) -> list[Document]:
        if not self.skip_faults:
            return step(documents)
        with SkippedFaults(True) as faults:
            kept = [*by_document(step, documents, faults.on_fault)]
        self.skipped[split] = self.skipped.get(split, 0) + faults.count
        return kept

    def training_size(self, task: _Batching) -> int:
        """The number of training examples."""
        return len(self.split(task, "train").examples)

    @property
    def example_size(self) -> float:
        """How many examples each one counts as, where training chooses by their number."""
        documents = self.documents["train"] if self.counts_sentences else ()
        return fmean([len(document.sentences) for document in documents] or [1])

    def training_batch(self, task: _Batching, batches_a_step: int = 1) -> int:
        """The ``batch_size``, or else the one that suits the number of training examples."""
        least = task.processor.least_batch
        return self.batch_size or batch_size_for(self.training_size(task), batches_a_step, least)

    def train_dataloader(self) -> DataLoader[TensorBatch]:
        trainer, task = self._attached("train")
        if trainer.current_epoch > self.first_batch[0] and trainer.train_dataloader is not None:
            self._splits.pop("train", None)  # on a reload, a processor may draw other examples
        examples = self.split(task, "train").examples
        sampler = LengthBuckets(
            [example.size for example in examples],
            self.training_batch(task, trainer.world_size * trainer.accumulate_grad_batches),
            shuffle=True,
            costs=[*map(task.processor.cost, examples)],
            # Processes must agree on the order, whatever their own seeds are.
            seed=trainer.strategy.broadcast(torch.initial_seed()),
            rank=trainer.global_rank,
            processes=trainer.world_size,
            first=self.first_batch,
        )
        if trainer.overfit_batches:  # type: ignore[attr-defined]
            return fixed_loader(examples, task.processor, sampler)
        # On resuming, workers draw the first batches before Lightning sets the epoch.
        sampler.set_epoch(max(trainer.current_epoch, self.first_batch[0]))
        pinned = trainer.strategy.root_device.type == "cuda"
        return batch_loader(examples, task.processor, sampler, self.num_workers, pinned)

    def val_dataloader(self) -> DataLoader[TensorBatch] | list[TensorBatch]:
        return self._scored_loader("val") if self.documents["val"] else []

    def test_dataloader(self) -> DataLoader[TensorBatch]:
        return self._scored_loader("test")

    def predict_dataloader(self) -> Iterator[Opaque]:
        """The test documents as JSON records. Every process gets them all, in order."""
        documents, size = self.documents["test"], 16 * (self.batch_size or LARGEST_BATCH)
        for start in range(0, len(documents), size):
            yield Opaque(map(to_dict, documents[start : start + size]))

    def _read(self, split: str) -> list[Document]:
        source = self.sources[split]
        if source is None or isinstance(source, int | float):
            return []
        with SkippedFaults(self.skip_faults) as faults:
            documents = [
                *stream(
                    for_split(source, split),
                    self.format,
                    on_fault=faults.on_fault,
                    as_gold=not self.annotated_words,
                )
            ]
        self.skipped[split] = faults.count
        if documents:
            return [*map(self.revision, documents)] if self.revision else documents
        raise InputError(f"the {split} data holds no documents", self.source_name(split))

    def source_name(self, split: str) -> str | None:
        """The names of a split's files, without their folders; None if it has no files."""
        source = self.sources[split]
        paths = source if isinstance(source, list | tuple) else [source]
        return ", ".join(Path(p).name for p in paths if isinstance(p, str | os.PathLike)) or None

    @cached_property
    def _parsed(self) -> dict[str, list[Document]]:
        parse: Step = self.tree_source.parse
        if not self.annotated_words:
            parse = partial(parsed_without_gold, parse=parse, hidden=self.hidden)
        with _one_process_at_a_time() if self.parser else nullcontext():
            parsed = {k: self._without_faults(parse, own, k) for k, own in self.corpus.items()}
        for name, kept in parsed.items():
            if len(kept) < len(self.corpus[name]):  # the two stay in step
                places = {(document.source, document.id) for document in kept}
                self.corpus[name] = [d for d in self.corpus[name] if (d.source, d.id) in places]
        if self.enhanced:
            return {name: [*map(on_enhanced_arcs, own)] for name, own in parsed.items()}
        return parsed

    def _scored_loader(self, name: str) -> DataLoader[TensorBatch]:
        trainer, task = self._attached(name)
        documents, examples, *_ = self.split(task, name)
        size, place = self.batch_size or LARGEST_BATCH, (trainer.global_rank, trainer.world_size)
        return scored_loader(documents, examples, task.processor, size, *place)

    def _attached(self, split: str) -> tuple[Trainer, _Batching]:
        if self.trainer is None:
            raise InputError(
                "loaders need a Trainer, whose task makes the batches; without one, use "
                f"DataLoader(data.examples(task, {split!r}), collate_fn=task.collate)"
            )
        if not self.documents[split]:
            raise InputError(f"the DataModule has no {split} data; pass it as {split}=")
        return self.trainer, cast(_Batching, self.trainer.lightning_module)


def _one_process_at_a_time() -> AbstractContextManager[object]:
    """Of a job's processes on one machine, the first parses and the others find its cache."""
    if int(os.environ.get("WORLD_SIZE") or os.environ.get("SLURM_NTASKS") or 1) == 1:
        return nullcontext()
    job = f"{getpass.getuser()}-{os.environ.get('MASTER_PORT', '')}"
    return lock(Path(tempfile.gettempdir()) / f"syntaxre-parse-{job}.lock")
