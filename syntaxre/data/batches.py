"""Batches of examples of like length, for one process or several."""

import os
import random
import signal
import threading
from collections.abc import Iterator, Sequence
from functools import partial
from itertools import zip_longest
from typing import Any

from torch.utils.data import DataLoader, Dataset, DistributedSampler

from syntaxre.encoders.tensors import TensorBatch, as_tensors
from syntaxre.prediction.sheets import Sheet, sheets_for
from syntaxre.processing.base import Processor
from syntaxre.processing.examples import Example
from syntaxre.text.document import Document

_BATCHES_A_POOL = 64
_PIECES_A_STEP, _PIECES_AN_EXAMPLE = 2048, 128


class Drawn(list[int]):
    """A batch's indices. Its ``seed`` is the same in any worker, and after resuming."""

    seed: str


class LengthBuckets(DistributedSampler[list[int]]):
    """Yields the indices of each batch, so that little of it is padding.

    All processes draw the same batches and deal them out, and repeat one to take equally many
    steps. It is a `DistributedSampler` so that Lightning sets its epoch and does not wrap it.

    Args:
        sizes: Each example's length.
        batch_size: Examples in a batch.
        shuffle: Sort within random pools and shuffle the batches, anew each epoch.
        seed: The seed of that order.
        rank: This process's number.
        processes: How many processes there are.
        costs: Each example's work in pieces, where its targets make that more than its size.
            Costly ones come in smaller batches, so that a step's memory is bounded.
        first: The ``(epoch, batch)`` to begin with, when a run resumes within an epoch.
    """

    def __init__(
        self,
        sizes: Sequence[int],
        batch_size: int,
        *,
        shuffle: bool = False,
        seed: int = 0,
        rank: int = 0,
        processes: int = 1,
        costs: Sequence[int] = (),
        first: tuple[int, int] = (0, 0),
    ) -> None:
        super().__init__(sizes, processes, rank, shuffle, seed)  # type: ignore[arg-type]
        self.sizes, self.batch_size, self.first = sizes, batch_size, first
        budget = max(_PIECES_A_STEP, _PIECES_AN_EXAMPLE * batch_size)
        costly = {i: cost for i, cost in enumerate(costs) if cost * batch_size > budget}
        self.usual = [i for i in range(len(sizes)) if i not in costly]
        # The same in every epoch, since Lightning needs to know the number of batches.
        ranked, self.small_batches = sorted(costly, key=lambda i: -costly[i]), list[list[int]]()
        for i in ranked:
            last = self.small_batches[-1] if self.small_batches else []
            if last and (len(last) + 1) * costly[last[0]] <= budget:
                last.append(i)
            else:
                self.small_batches.append([i])

    def __len__(self) -> int:
        batches = -(-len(self.usual) // self.batch_size) + len(self.small_batches)
        return -(-batches // self.num_replicas)

    def __iter__(self) -> Iterator[list[int]]:
        order, pool = [*self.usual], max(len(self.usual), 1)
        rng = random.Random(f"{self.seed}/{self.epoch}")
        if self.shuffle:
            rng.shuffle(order)
            pool = self.batch_size * _BATCHES_A_POOL
        batches = [*self.small_batches]
        for start in range(0, len(order), pool):
            # Longest first, so that running out of memory happens at once.
            ranked = sorted(order[start : start + pool], key=lambda i: -self.sizes[i])
            steps = range(0, len(ranked), self.batch_size)
            batches += [ranked[i : i + self.batch_size] for i in steps]
        if self.shuffle:
            rng.shuffle(batches)
        done = self.first[1] if self.first[0] == self.epoch else 0
        for i in range(self.rank, len(self) * self.num_replicas, self.num_replicas)[done:]:
            drawn = Drawn(batches[i % len(batches)])
            drawn.seed = f"{self.seed}/{self.epoch}/{i}"
            yield drawn


class _Batches(Dataset[TensorBatch]):
    def __init__(self, examples: Sequence[Example], processor: Processor) -> None:
        self.examples, self.processor = examples, processor
        self.vary = processor.augmentation(examples)

    def __getitem__(self, indices: Drawn) -> TensorBatch:
        batch = self.processor.collate([self.examples[i] for i in indices])
        return as_tensors(self.vary(batch, random.Random(indices.seed)) if self.vary else batch)


def batch_loader(
    examples: Sequence[Example],
    processor: Processor,
    sampler: LengthBuckets,
    num_workers: int,
    pinned: bool = False,
) -> DataLoader[TensorBatch]:
    """A loader of the sampler's batches."""
    return DataLoader(
        _Batches(examples, processor),
        None,
        sampler=sampler,
        collate_fn=dict,
        num_workers=num_workers,
        persistent_workers=num_workers > 0,
        pin_memory=pinned,
        worker_init_fn=_outlive_signals,
    )


def fixed_loader(
    examples: Sequence[Example], processor: Processor, sampler: LengthBuckets
) -> DataLoader[Any]:
    """A loader of the same batches in every epoch, whose sampler Lightning may replace."""
    drawn: Any = [*sampler]
    make: Any = _Batches(examples, processor).__getitem__
    return DataLoader(drawn, None, collate_fn=make)


def scored_loader(
    documents: Sequence[Document],
    examples: Sequence[Example],
    processor: Processor,
    batch_size: int,
    rank: int,
    processes: int,
) -> DataLoader[TensorBatch]:
    """A loader whose batches have sheets. Each process has whole documents to score, and ``{}``
    keeps it in step with those that have more batches.
    """
    asked = dict.fromkeys(id(example.document) for example in examples)
    owners = {key: number % processes for number, key in enumerate(asked)}
    shares = []
    for process in range(processes):
        share = [example for example in examples if owners[id(example.document)] == process]
        scored = [d for d in documents if owners.get(id(d), 0) == process]
        shares.append(sheets_for(scored, share, _by_document(share, processor, batch_size)))
    dealt: Any = [sheet for step in zip_longest(*shares) for sheet in step]
    sampler = DistributedSampler[int](dealt, processes, rank, shuffle=False)
    return DataLoader(dealt, None, sampler=sampler, collate_fn=partial(scored_batch, processor))


def _by_document(
    examples: Sequence[Example], processor: Processor, batch_size: int
) -> Iterator[list[int]]:
    """Batches that finish a document before the next, so that the first few have a score too."""
    numbers: dict[int, list[int]] = {}
    for number in sorted(range(len(examples)), key=lambda i: -examples[i].size):
        numbers.setdefault(id(examples[number].document), []).append(number)
    runs: list[list[int]] = [[]]
    for own in numbers.values():
        if len(runs[-1]) + len(own) > batch_size:
            runs.append([])
        runs[-1] += own
    for run in runs:
        sizes, costs = [examples[i].size for i in run], [processor.cost(examples[i]) for i in run]
        for batch in LengthBuckets(sizes, batch_size, costs=costs):
            yield [run[i] for i in batch]


def scored_batch(processor: Processor, sheet: Sheet | None) -> TensorBatch:
    if sheet is None or not sheet.examples:
        return {}
    return sheet.attached(as_tensors(processor.collate([*sheet.examples.values()])))


def _outlive_signals(_: int) -> None:
    """Ctrl-C and SIGTERM reach a whole job, and its workers must last until it has saved."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    if not hasattr(signal, "sigwaitinfo"):
        if hasattr(os, "setpgrp"):
            os.setpgrp()
        return

    def end_when_the_parent_says() -> None:
        while signal.sigwaitinfo({signal.SIGTERM}).si_pid != os.getppid():
            pass
        os._exit(0)

    signal.pthread_sigmask(signal.SIG_BLOCK, {signal.SIGTERM})
    threading.Thread(target=end_when_the_parent_says, daemon=True).start()
