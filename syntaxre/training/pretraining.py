"""A treebank as teacher: the backbone learns to parse before the task, and beside it."""

import hashlib
import sys
import warnings
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property
from typing import cast

import torch

from syntaxre.data.base import DataModule
from syntaxre.data.splitting import wording
from syntaxre.encoders.base import Encoder
from syntaxre.encoders.tensors import TensorBatch
from syntaxre.encoders.word import WordEncoder
from syntaxre.errors import InputError
from syntaxre.files import lock
from syntaxre.formats import read
from syntaxre.formats.downloads import treebank_named
from syntaxre.locations import cache_root
from syntaxre.parsing.language import check_english
from syntaxre.parsing.parsers import DEFAULT_PARSER, Parser
from syntaxre.parsing.tree_source import TreeSource
from syntaxre.processing.examples import excerpt
from syntaxre.storage.model_folder import is_model
from syntaxre.tasks.auxiliary.masked_words import MaskedWords
from syntaxre.tasks.auxiliary.treebank import Treebank
from syntaxre.tasks.base import Task
from syntaxre.tasks.parsing import ParsingTask
from syntaxre.text.annotations import Json
from syntaxre.text.document import Document
from syntaxre.text.fingerprints import fingerprint_fields
from syntaxre.training.cluster import ALONE
from syntaxre.training.options import TreebankOptions

OWN_TEXT = "parser"
OVERLAP = "sentences are in the treebank"
_HEAD_LR, _BATCH_SIZE = 2e-3, 16
_TELLING_WORDS = 5  # corpora share shorter sentences, such as "Thank you .", by chance


@dataclass
class TreebankPretraining:
    """The two stages in which a run learns a treebank.

    Attributes:
        options: Which trees, and how much of them.
        splits: The task's documents.
        own_parser: The task's parser, if it has one.
    """

    options: TreebankOptions
    splits: Mapping[str, Sequence[Document]]
    own_parser: Parser | None
    skip_faults: bool = False

    def __post_init__(self) -> None:
        self.source: Json = self.options.treebank
        self.epochs, self.weight = self.options.treebank_epochs, self.options.treebank_weight
        self.is_masked = self.options.treebank_masked

    @classmethod
    def of(cls, options: TreebankOptions, data: DataModule) -> "TreebankPretraining | None":
        if options.treebank is None:
            return None
        return cls(options, data.documents, data.parser, data.skip_faults)

    @cached_property
    def sentences(self) -> list[Document]:
        """What is parsed in training."""
        parser = self.options.treebank_parser
        if self.source == OWN_TEXT:
            # A corpus may repeat a text for each of its pairs.
            documents = [*{tuple(d.words): d for d in self.splits["train"]}.values()]
            if (parser := parser or self.own_parser) is None:
                check_english(documents)
                parser = DEFAULT_PARSER
        else:
            documents = read(treebank_named(self.source), skip_faults=self.skip_faults)
        documents = TreeSource(parser, reparse=parser is not None).parse(documents)
        if bare := next((d for d in documents if d.words and d.deprels is None), None):
            problem = "has no labelled tree to teach with; give CoNLL-U, or --set treebank_parser="
            raise InputError(problem, bare.where)
        if not (sentences := [*_sentences(documents)]):
            raise InputError("the treebank has no sentences; give a CoNLL-U file")
        return sentences

    @cached_property
    def record(self) -> dict[str, Json]:
        """What tells this teaching from another."""
        trees = fingerprint_fields({"trees": self.sentences}, ["words", "heads", "deprels"])
        amounts = {"epochs": self.epochs, "weight": self.weight}
        control = {"masked": True} if self.is_masked else {}
        return {"sentences": len(self.sentences), "trees": trees, **amounts, **control}

    def overlaps(self) -> Iterator[str]:
        """A warning for each of ``val`` and ``test`` that has sentences of the treebank."""
        taught = {wording(s) for s in self.sentences if len(s.words) >= _TELLING_WORDS}
        for split in () if self.source == OWN_TEXT else ("val", "test"):
            own = [*_sentences(self.splits[split])]
            if shared := [sentence for sentence in own if wording(sentence) in taught]:
                yield (
                    f"{len(shared):,} of the {len(own):,} {split} {OVERLAP}, "
                    f"such as {' '.join(shared[0].words):.40}; the model has seen their trees"
                )

    @contextmanager
    def alongside(self, task: Task, task_batch: int) -> Iterator[None]:
        """Within this block, each of the task's steps also parses a batch."""
        if not self.weight:
            yield
            return
        kind = MaskedWords if self.is_masked else Treebank
        size = self.options.treebank_batch_size or min(task_batch, _BATCH_SIZE)
        task.add_auxiliary(kind(self.sentences, self.weight, batch_size=size))
        yield
        del task.auxiliaries[-1]

    def first_stage(self, task: Task, train: Callable[..., Task], precision: str | int) -> None:
        """Give the task's backbone the taught weights, which the cache keeps for other runs."""
        encoder, lr = task.encoder, task.fit_options["lr"]
        if not (lr and any(weights.requires_grad for weights in encoder.backbone.parameters())):
            raise InputError("a frozen backbone cannot be taught; leave the treebank out")
        if not self.epochs:
            return
        shared: dict[str, Json] = {"tokenizer": encoder.tokenizer, "max_pieces": encoder.max_pieces}
        first = {name: value for name, value in self.record.items() if name != "weight"}
        folder = cache_root() / "taught" / _digest(encoder, [first, lr, precision])
        with lock(folder.with_suffix(".lock")), warnings.catch_warnings():
            warnings.filterwarnings("ignore", ALONE)  # the others wait for the cache
            cls = _MaskedWordTask if self.is_masked else ParsingTask
            if is_model(folder):
                cls.from_pretrained(folder, encoder=WordEncoder(encoder.backbone, **shared))
            else:
                lesson = "masked words in" if self.is_masked else "to parse"
                size = f"{len(self.sentences):,} sentences"
                print(f"learning {lesson} {size}, once, into {folder}", file=sys.stderr, flush=True)
                rates = {"lr": lr, "new_lr": _HEAD_LR, "batch_size": _BATCH_SIZE}
                options = {"epochs": self.epochs, "precision": precision, **rates, **shared}
                if self.is_masked:
                    warnings.filterwarnings("ignore", ".*has learnt nothing")  # of the trees
                    options["auxiliaries"] = [MaskedWords(self.sentences)]
                train(cls, self.sentences, folder, backbone=encoder.backbone, **options)
        encoder.backbone.train()


class _MaskedWordTask(ParsingTask):
    """Takes a parser's batches, rates and steps, and learns its one auxiliary, `MaskedWords`."""

    def step_loss(self, batch: TensorBatch, batch_idx: int) -> torch.Tensor:
        return cast(MaskedWords, self.auxiliaries[0]).loss(self.encoder, batch)


def _sentences(documents: Sequence[Document]) -> Iterator[Document]:
    return (excerpt(d, range(s.start, s.end)) for d in documents for s in d.sentences)


def _digest(encoder: Encoder, settings: Json) -> str:
    total = hashlib.sha256(repr([settings, encoder.max_pieces]).encode())
    total.update(encoder.aligner.backend.to_str().encode())
    for name, weights in encoder.backbone.named_parameters():
        total.update(f"{name} {weights.requires_grad}".encode())
        total.update(weights.detach().cpu().flatten().view(torch.uint8).numpy())
    return total.hexdigest()[:16]
