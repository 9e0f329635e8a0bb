"""A trained `ParsingTask` wherever a parser serves."""

import hashlib
import os
from collections.abc import Iterable
from functools import cached_property
from pathlib import Path

import torch

from syntaxre.errors import InputError
from syntaxre.files import current_file
from syntaxre.locations import cache_root
from syntaxre.parsing.cache import ParseCache, through_cache
from syntaxre.prediction.chunks import as_documents
from syntaxre.storage.model_folder import CONFIG, WEIGHTS, read_config
from syntaxre.tasks.parsing import ParsingTask
from syntaxre.tasks.precision import FULL, best_device
from syntaxre.text.document import Document


class BiaffineParser:
    """Parses documents, or raw text, with a folder from ``syntaxre train parsing``.

    Args:
        folder: The model folder. It is loaded when the cache lacks a parse.
        soft_heads: Also give each word up to this many likely heads, which become soft edges.
        cache: Whether to keep parses on disk, or the folder to keep them in.
        device: Where to parse; by default a GPU if there is one.

    Examples:
        >>> backbone = "sentence-transformers/all-MiniLM-L6-v2"
        >>> _ = train("parsing", "corpus/train", "parser", backbone=backbone, epochs=1)
        >>> parser = BiaffineParser("parser", soft_heads=2)
        >>> [document] = parser([Document(["Mia", "runs", "Zorbo"])])
        >>> len(document.heads), len(document.soft_heads)
        (3, 3)
    """

    def __init__(
        self,
        folder: str | os.PathLike[str],
        *,
        soft_heads: int = 0,
        cache: bool | str | os.PathLike[str] = True,
        device: str | None = None,
    ) -> None:
        if (task := read_config(folder)["task"]) != ParsingTask.name:
            raise InputError(f"holds a {task} model, which is not a parser", os.fspath(folder))
        if soft_heads < 0:
            raise InputError(f"soft_heads must be 0 or more, got {soft_heads}")
        self.name = str(Path(folder).absolute())
        self.soft_heads, self.cache, self.device = soft_heads, cache, device

    @cached_property
    def version(self) -> str:
        """A digest of the model."""
        digest = hashlib.sha256()
        for name in (WEIGHTS, CONFIG):
            with current_file(Path(self.name), name).open("rb") as file:
                digest.update(hashlib.file_digest(file, "sha256").digest())
        return digest.hexdigest()[:16]

    @cached_property
    def task(self) -> ParsingTask:
        with torch.random.fork_rng([]):  # or a cache hit would change what a seed trains
            task = ParsingTask.from_pretrained(self.name)
        task.predict_precision = FULL  # the cache does not tell precisions apart
        return task.to(self.device or best_device())

    def __call__(self, documents: Iterable[Document | str]) -> list[Document]:
        def parse(some: list[Document]) -> list[Document]:
            return self.task.predict(some, soft_heads=self.soft_heads)

        given = [*as_documents(documents)]
        if self.cache is False:
            return parse(given)
        cache = ParseCache(cache_root() if self.cache is True else Path(self.cache).expanduser())
        return through_cache(parse, given, (self.version, self.soft_heads), cache)
