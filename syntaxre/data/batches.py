"""Batches of examples of like length, for one process or several."""

import random
from collections.abc import Iterator, Sequence

from torch.utils.data import DataLoader, Dataset, DistributedSampler

from syntaxre.encoders.tensors import TensorBatch, as_tensors
from syntaxre.processing.base import Processor
from syntaxre.processing.examples import Example

_BATCHES_A_POOL = 64


class LengthBuckets(DistributedSampler[list[int]]):
    """Yields the indices of each batch, so that little of it is padding.

    All processes draw the same batches and deal them out. So that they take equally many steps,
    training repeats a batch, and evaluation adds an empty one. It is a `DistributedSampler` so
    that Lightning sets its epoch and does not wrap it.

    Args:
        sizes: Each example's length.
        batch_size: Examples in a batch.
        shuffle: Sort within random pools and shuffle the batches, anew each epoch.
        seed: The seed of that order.
        rank: This process's number.
        processes: How many processes there are.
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
        first: tuple[int, int] = (0, 0),
    ) -> None:
        super().__init__(sizes, processes, rank, shuffle, seed)  # type: ignore[arg-type]
        self.sizes, self.batch_size, self.first = sizes, batch_size, first

    def __len__(self) -> int:
        return -(-len(self.sizes) // (self.batch_size * self.num_replicas))

    def __iter__(self) -> Iterator[list[int]]:
        order, pool = list(range(len(self.sizes))), max(len(self.sizes), 1)
        rng = random.Random(f"{self.seed}/{self.epoch}")
        if self.shuffle:
            rng.shuffle(order)
            pool = self.batch_size * _BATCHES_A_POOL
        batches = []
        for start in range(0, len(order), pool):
            # Longest first, so that running out of memory happens at once.
            ranked = sorted(order[start : start + pool], key=lambda i: -self.sizes[i])
            steps = range(0, len(ranked), self.batch_size)
            batches += [ranked[i : i + self.batch_size] for i in steps]
        if self.shuffle:
            rng.shuffle(batches)
        done = self.first[1] if self.first[0] == self.epoch else 0
        for i in range(self.rank, len(self) * self.num_replicas, self.num_replicas)[done:]:
            yield batches[i % len(batches)] if self.shuffle or i < len(batches) else []


class _Batches(Dataset[TensorBatch]):
    def __init__(self, examples: Sequence[Example], processor: Processor) -> None:
        self.examples, self.processor = examples, processor

    def __getitem__(self, indices: Sequence[int]) -> TensorBatch:
        examples = [self.examples[i] for i in indices]
        return as_tensors(self.processor.collate(examples)) if examples else {}


def batch_loader(
    examples: Sequence[Example],
    processor: Processor,
    sampler: LengthBuckets,
    num_workers: int,
    pinned: bool = False,
) -> DataLoader[TensorBatch]:
    """A loader of the sampler's batches. One that only keeps processes in step is ``{}``."""
    return DataLoader(
        _Batches(examples, processor),
        None,
        sampler=sampler,
        collate_fn=dict,
        num_workers=num_workers,
        persistent_workers=num_workers > 0,
        pin_memory=pinned,
    )
