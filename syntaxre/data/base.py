"""What the DataModules share: reading, parsing, splitting and batching."""

import getpass
import os
import random
import tempfile
import warnings
from collections.abc import Iterable, Iterator
from contextlib import AbstractContextManager, nullcontext
from functools import cached_property
from pathlib import Path
from typing import Any, ClassVar

import torch
from filelock import FileLock
from torch.utils.data import DataLoader

from syntaxre.data.batches import LengthBuckets, batch_loader
from syntaxre.data.either_lightning import LightningDataModule
from syntaxre.data.splitting import hold_out, leaks
from syntaxre.data.trees import IDLE_PARSER, Parser, check_parser, parse_where, with_trees
from syntaxre.errors import InputError, InputWarning
from syntaxre.formats import read, to_dict
from syntaxre.formats.downloads import for_split
from syntaxre.text.controls import TreeControl
from syntaxre.text.document import Document
from syntaxre.text.labels import label_set, near_duplicates
from syntaxre.text.schemes import scheme_mismatch

Source = str | os.PathLike[str] | Iterable[Any]


class DataModule(LightningDataModule):
    """A corpus for a task. It holds documents and strings; the task makes the tensors.

    Files are read, and parsed, on first use.

    Args:
        train: A file or folder in any format that `read` knows, several of them, documents, an
            iterable of dicts, or ``"semeval"`` to download that corpus.
        val: The same, or the share of ``train`` to hold out. With None or 0, no validation.
        test: The same as ``train``.
        parser: A callable from documents to documents, for those that have no tree.
        reparse: Replace the corpus's own trees by the parser's.
        trees: CoNLL-U files whose trees go to the sentences with the same words.
        format: The files' format, if detection should not decide.
        batch_size: Examples in a batch, on each process.
        limit: Train on a random sample of this many examples.
        seed: The seed of the validation split and of that sample. The order of batches follows
            torch's seed.
        num_workers: Processes that prepare batches.
        check_labels: Refuse labels that differ only in letter case or separators.
    """

    kind: ClassVar[str]

    def __init__(
        self,
        train: Source | None = None,
        val: float | Source | None = 0.1,
        test: Source | None = None,
        *,
        parser: Parser | None = None,
        reparse: bool = False,
        trees: Source | None = None,
        format: str | None = None,
        batch_size: int = 32,
        limit: int | None = None,
        seed: int = 0,
        num_workers: int = 0,
        check_labels: bool = True,
    ) -> None:
        super().__init__()
        if isinstance(val, int | float) and not 0 <= val < 1:
            raise InputError(f"a validation share must be from 0 to below 1, got {val}")
        if batch_size < 1 or (limit is not None and limit < 1):
            raise InputError(f"batch_size and limit must be 1 or more, got {batch_size}, {limit}")
        if num_workers < 0:
            raise InputError(f"num_workers must be 0 or more, got {num_workers}")
        if isinstance(test, int | float):
            raise InputError(f"test must be a file or documents; only val may be a share: {test}")
        check_parser(parser)
        if reparse and parser is None:
            raise InputError("reparse needs a parser; name one")
        self.sources = {"train": train, "val": val, "test": test}
        self.parser, self.reparse, self.trees, self.format = parser, reparse, trees, format
        self.batch_size, self.limit, self.seed = batch_size, limit, seed
        self.num_workers, self.check_labels = num_workers, check_labels

    @cached_property
    def corpus(self) -> dict[str, list[Document]]:
        """The documents of ``train``, ``val`` and ``test`` as read, before parsing."""
        corpus = {split: self._read(split) for split in self.sources}
        if self.trees:
            attached = iter(with_trees([d for split in corpus.values() for d in split], self.trees))
            corpus = {name: [next(attached) for _ in split] for name, split in corpus.items()}
        everything = [document for split in corpus.values() for document in split]
        for fault in near_duplicates(everything, self.kind) if self.check_labels else ():
            raise InputError(f"{fault.problem}, or turn check_labels off", fault.where)
        return corpus

    @cached_property
    def documents(self) -> dict[str, list[Document]]:
        """The documents of ``train``, ``val`` and ``test``, parsed and split."""
        splits = dict(self._parsed)
        if self.parser is not None and not self.parsed and self.kind != "deprels":
            self._complain_of_idle_parser()
        share = self.sources["val"]
        if isinstance(share, float) and share and splits["train"]:
            splits["train"], splits["val"] = hold_out(splits["train"], share, self.seed)
        for split, documents in splits.items():
            if mismatch := scheme_mismatch(self.scheme_deprels, documents):
                warnings.warn(f"in the {split} data: {mismatch}", InputWarning, stacklevel=2)
        for leak in leaks(splits):
            warnings.warn(leak, InputWarning, stacklevel=2)
        return splits

    @property
    def parsed(self) -> bool:
        """Whether the parser has any document to parse."""
        documents = (d for split in self.corpus.values() for d in split)
        return self.parser is not None and any(map(self._needs_parsing, documents))

    @cached_property
    def scheme_deprels(self) -> list[str]:
        """The labels of the training trees: of the corpus's or the parser's, whichever are more."""
        by_origin: tuple[list[Document], list[Document]] = [], []
        for given, document in zip(self.corpus["train"], self._parsed["train"], strict=True):
            by_origin[self._needs_parsing(given)].append(document)
        own, parsed = by_origin
        return label_set(own if len(own) >= len(parsed) else parsed, "deprels")

    @cached_property
    def labels(self) -> list[str]:
        """The task's labels in ``train``, sorted."""
        if labels := label_set(self.corpus["train"], self.kind):
            return labels
        where = next((document.source for document in self.corpus["train"]), None)
        raise InputError(f"the training data has no labelled {self.kind}; check the task", where)

    @cached_property
    def deprels(self) -> list[str]:
        """The dependency labels of the training documents, sorted."""
        return label_set(self.documents["train"], "deprels")

    def examples(self, task: Any, split: str) -> list[Any]:
        """The examples that ``task`` finds in ``train``, ``val`` or ``test``."""
        documents, training = self.documents[split], split == "train"
        examples = task.examples(documents, "train" if training else "evaluate")
        if documents and not examples:
            raise InputError(
                f"the {split} data gives no examples; it needs documents with {self.kind}",
                self.source_name(split),
            )
        if training and self.limit and self.limit < len(examples):
            return random.Random(self.seed).sample(examples, self.limit)
        return examples

    def train_dataloader(self) -> DataLoader[Any]:
        return self._loader("train")

    def val_dataloader(self) -> DataLoader[Any] | list[Any]:
        return self._loader("val") if self.documents["val"] else []

    def test_dataloader(self) -> DataLoader[Any]:
        return self._loader("test")

    def predict_dataloader(self) -> Iterator[dict[str, Any]]:
        """The test documents as JSON records. Every process gets them all, in order."""
        documents, size = self.documents["test"], 16 * self.batch_size
        for start in range(0, len(documents), size):
            yield {"records": [*map(to_dict, documents[start : start + size])]}

    def _read(self, split: str) -> list[Document]:
        source = self.sources[split]
        if source is None or isinstance(source, int | float):
            return []
        if documents := read(for_split(source, split), self.format):
            return documents
        raise InputError(f"the {split} data holds no documents", self.source_name(split))

    def source_name(self, split: str) -> str | None:
        """The names of a split's files, without their folders; None if it has no files."""
        source = self.sources[split]
        paths = source if isinstance(source, list | tuple) else [source]
        return ", ".join(Path(p).name for p in paths if isinstance(p, str | os.PathLike)) or None

    def _complain_of_idle_parser(self) -> None:
        """An experiment on other trees must not quietly run on the corpus's own."""
        soft = getattr(self.parser, "soft_heads", 0)
        if soft and any(document.soft_heads for document in self.corpus["train"]):
            return
        if soft or isinstance(self.parser, TreeControl):
            raise InputError(IDLE_PARSER)
        warnings.warn(f"{IDLE_PARSER}. It is kept for raw text", InputWarning, stacklevel=2)

    def _needs_parsing(self, document: Document) -> bool:
        return self.reparse or document.heads is None

    @cached_property
    def _parsed(self) -> dict[str, list[Document]]:
        if self.parser is None:
            return self.corpus
        with _one_process_at_a_time():
            return {
                split: parse_where(documents, self.parser, self._needs_parsing)
                for split, documents in self.corpus.items()
            }

    def _loader(self, split: str) -> DataLoader[Any]:
        if self.trainer is None:
            raise InputError(
                "loaders need a Trainer, whose task makes the batches; without one, use "
                f"DataLoader(data.examples(task, {split!r}), collate_fn=task.collate)"
            )
        if not self.documents[split]:
            raise InputError(f"the DataModule has no {split} data; pass it as {split}=")
        task: Any = self.trainer.lightning_module
        training = split == "train"
        examples = self.examples(task, split)
        sampler = LengthBuckets(
            [example.size for example in examples],
            self.batch_size,
            shuffle=training,
            # Processes must agree on the order, whatever their own seeds are.
            seed=self.trainer.strategy.broadcast(torch.initial_seed()) if training else 0,
            rank=self.trainer.global_rank,
            processes=self.trainer.world_size,
        )
        # On resuming, workers draw the first batches before Lightning sets the epoch.
        sampler.set_epoch(self.trainer.current_epoch)
        return batch_loader(examples, task.collate, sampler, num_workers=self.num_workers)


def _one_process_at_a_time() -> AbstractContextManager[Any]:
    """Of a job's processes on one machine, the first parses and the others find its cache."""
    if int(os.environ.get("WORLD_SIZE") or os.environ.get("SLURM_NTASKS") or 1) == 1:
        return nullcontext()
    job = f"{getpass.getuser()}-{os.environ.get('MASTER_PORT', '')}"
    return FileLock(Path(tempfile.gettempdir()) / f"syntaxre-parse-{job}.lock")
