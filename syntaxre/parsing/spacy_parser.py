"""Any spaCy pipeline as a callable from documents to documents."""

from __future__ import annotations

import hashlib
import json
import os
import threading
import warnings
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, nullcontext
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING

from syntaxre.errors import InputError, InputWarning
from syntaxre.locations import cache_root
from syntaxre.parsing import pipelines
from syntaxre.parsing.boundaries import Starts, given_starts, open_starts
from syntaxre.parsing.cache import ParseCache
from syntaxre.parsing.passages import Analysis, Passage, merge, split
from syntaxre.parsing.tokenization import Norms, tokenize
from syntaxre.text.document import Document

if TYPE_CHECKING:
    from spacy.language import Language

_BATCH_WORDS = 5_000
_PROGRESS_WORDS = 20_000
_ZONE = threading.RLock()  # the end of one thread's memory zone would free another's words


class SpacyParser:
    """Adds words, sentences, trees and part-of-speech tags to documents.

    Raw text is tokenised and split into sentences by the pipeline. Given words stay as they are,
    and each of the document's sentences gets one tree. spaCy is loaded on first need.

    Args:
        pipeline: A name, a folder or a loaded pipeline. A missing official model is fetched into
            the cache. One without a parser, such as ``"blank:en"``, gives no trees.
        entities: Give the pipeline's entities to documents that have none.
        cache: Whether to keep parses on disk, or the folder to keep them in.
        batch_size: The most sentences or paragraphs that the pipeline gets at once.
        progress: Show a bar on stderr during large jobs.

    Attributes:
        name: The name or absolute path that loads the pipeline again; for a loaded one, the
            language and name in its meta.

    Examples:
        >>> [document] = SpacyParser()(["Mia runs a bank."])
        >>> document.heads, document.deprels
        ((1, None, 3, 1, 1), ('nsubj', 'ROOT', 'det', 'dobj', 'punct'))
    """

    def __init__(
        self,
        pipeline: str | os.PathLike[str] | Language = "en_core_web_sm",
        *,
        entities: bool = False,
        cache: bool | str | os.PathLike[str] = True,
        batch_size: int = 256,
        progress: bool = True,
    ) -> None:
        if type(batch_size) is not int or batch_size < 1:
            raise InputError(f"batch_size must be a positive integer, got {batch_size!r}")
        if not isinstance(cache, bool | str | os.PathLike):
            raise InputError(f"cache must be True, False or a folder, got {cache!r}")
        self._given: Language | None = None
        if isinstance(pipeline, str | os.PathLike):
            self.name = pipelines.reloadable_name(pipeline)
        elif hasattr(pipeline, "pipe_names"):
            self._given = pipeline
            self.name = f"{pipeline.meta['lang']}_{pipeline.meta['name']}"
        else:
            raise InputError(f"pipeline must be a name, a folder or a Language, got {pipeline!r}")
        self.entities = entities
        self.cache = cache
        self.batch_size = batch_size
        self.progress = progress
        self._loaded: Language | None = None
        self._fingerprint: str | None = None

    @property
    def nlp(self) -> Language:
        """The spaCy pipeline."""
        if self._given is not None:
            return self._given
        if self._loaded is None:
            self._loaded = pipelines.load_pipeline(self.name)
            # Taken at once, as the folder may be overwritten while this parser lives.
            if self.cache is not False and self._loaded.path is not None:
                self._fingerprint = pipelines.fingerprint_files(self._loaded.path)
        return self._loaded

    @property
    def version(self) -> str:
        """The pipeline's version."""
        return str(self.nlp.meta["version"])

    def __call__(self, documents: Iterable[Document | str] | Document | str) -> list[Document]:
        """The documents, parsed and in order; one alone counts as a list of one.

        A string is raw text, in which ``<e1>`` and ``<e2>`` may mark a pair of entities.
        """
        if isinstance(documents, Document | str) or not isinstance(documents, Iterable):
            documents = [documents]
        inputs = [*map(_as_document, documents)]
        if not inputs:
            return []
        if self.entities and not pipelines.assigning(self.nlp, "doc.ents"):
            raise InputError(
                f"the spaCy pipeline {self.name!r} finds no entities; choose one that does, such "
                "as en_core_web_sm, or give the entities in the documents"
            )
        with self._forgetting():
            prepared = [*map(self._prepare, inputs)]
            analyses = self._analyse([passage for *_, passages in prepared for passage in passages])
        in_order = iter(analyses)
        return [
            merge(document, starts, islice(in_order, len(passages)), entities=self.entities)
            for document, starts, passages in prepared
        ]

    def __getstate__(self) -> dict[str, object]:
        return {**vars(self), "_loaded": None, "_fingerprint": None}

    def __repr__(self) -> str:
        return f"SpacyParser({self.name!r}, entities={self.entities})"

    @contextmanager
    def _forgetting(self) -> Iterator[None]:
        """Free the words that spaCy learns in this block, which it would keep for good."""
        if self._given is not None:  # its owner may be using it in another thread
            yield
            return
        with _ZONE:
            nested = getattr(self.nlp.vocab, "in_memory_zone", False)
            with nullcontext() if nested else self.nlp.memory_zone():
                yield

    def _prepare(self, document: Document) -> tuple[Document, Starts, list[Passage]]:
        unsplit = document.provisional and document.sentence_starts is None
        norms: Norms = {}
        if document.provisional:
            document, norms = tokenize(self.nlp, document)
        if not document.words and pipelines.assigning(self.nlp, "token.dep"):
            document = document.replace(heads=(), deprels=())
        starts = open_starts(document) if unsplit else given_starts(document)
        return document, starts, [*split(document, starts, norms)]

    def _analyse(self, passages: list[Passage]) -> list[Analysis]:
        disabled = pipelines.unwanted(self.nlp, entities=self.entities)
        cache = self._open_cache()
        analyses: list[Analysis] = []
        for batch in self._batches(passages):
            keys = [_key(self._fingerprint, disabled, passage) for passage in batch]
            stored = cache.read(keys) if cache else {}
            missing = {key: p for key, p in zip(keys, batch, strict=True) if key not in stored}
            docs = (passage.to_spacy(self.nlp.vocab) for passage in missing.values())
            parsed = self.nlp.pipe(docs, batch_size=self.batch_size, disable=disabled)
            fresh = {
                key: Analysis.from_spacy(doc, passage)
                for (key, passage), doc in zip(missing.items(), parsed, strict=True)
            }
            if cache:
                cache.write(fresh)
            analyses += [fresh[key] if key in fresh else Analysis(*stored[key]) for key in keys]
        return analyses

    def _open_cache(self) -> ParseCache | None:
        if self.cache is False or not self.nlp.pipeline:
            return None
        # The user's own pipeline may have been trained since the last call.
        if self._fingerprint is None or self._given is not None:
            try:
                self._fingerprint = pipelines.fingerprint_state(self.nlp)
            except Exception as error:  # A component's own to_bytes may raise anything.
                warnings.warn(
                    f"parses are not cached, as the pipeline {self.name!r} cannot be serialised "
                    f"({error!r:.200}); pass cache=False",
                    InputWarning,
                    stacklevel=4,
                )
                return None
        return ParseCache(cache_root() if self.cache is True else Path(self.cache).expanduser())

    def _batches(self, passages: list[Passage]) -> Iterable[list[Passage]]:
        batches = [*_batched(passages, self.batch_size)]
        if not self.progress or sum(len(p.words) for p in passages) < _PROGRESS_WORDS:
            return batches
        from rich.console import Console
        from rich.progress import track

        return track(batches, "Parsing", console=Console(stderr=True))


def _as_document(item: object) -> Document:
    if isinstance(item, str):
        return Document.from_marked(item)
    if not isinstance(item, Document):
        raise InputError(
            f"expected a Document or a string, got the {type(item).__name__} {item!r:.40}; use "
            "Document(words) for a list of words, syntaxre.read for a file, and from_spacy for a "
            "spaCy Doc"
        )
    return item


def _batched(passages: list[Passage], size: int) -> Iterator[list[Passage]]:
    batch: list[Passage] = []
    words = 0
    for passage in passages:
        batch.append(passage)
        words += len(passage.words)
        if len(batch) == size or words >= _BATCH_WORDS:
            yield batch
            batch, words = [], 0
    if batch:
        yield batch


def _key(*parts: object) -> bytes:
    # With the field names in the key, another layout of the values never meets these entries.
    return hashlib.sha256(json.dumps([Analysis._fields, *parts]).encode()).digest()
