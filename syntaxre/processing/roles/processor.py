"""From documents to batches of predicates, and from logits to frames."""

import os
import random
import warnings
import zlib
from collections.abc import Iterable, Iterator, Mapping, Sequence
from copy import copy
from functools import cached_property
from itertools import accumulate, groupby
from typing import Any, NamedTuple, Self, cast

import numpy as np

from syntaxre.alignment.aligner import pad_rows
from syntaxre.decoding.thresholds import EVEN
from syntaxre.errors import InputError, InputWarning
from syntaxre.formats.rolesets import Rolesets
from syntaxre.parsing.parsers import Parser, parse_where
from syntaxre.processing.base import Arrays
from syntaxre.processing.batch import IGNORED, ArrayBatch, Opaque
from syntaxre.processing.collator import Collator
from syntaxre.processing.edges import length_mask
from syntaxre.processing.examples import Answer, Answers, Example, Purpose, Stage
from syntaxre.processing.roles.predicates import marked_share, predicates_by_text
from syntaxre.processing.roles.senses import MOST_SENSES, Counts, SenseLexicon, count_senses
from syntaxre.processing.tagging import Found, Tagged, TaggingProcessor, from_sentence_start, placed
from syntaxre.text.annotations import Frame, Json, Span
from syntaxre.text.document import Document
from syntaxre.text.pairs import sentence_index

SENSE_ROWS = 8192  # senses are hashed, so that the head need not know them in advance
_ALL_MARKED = 0.75  # EWT has 0.90, and 0.63 with a third of its frames taken out
_REACH = 128  # the words on each side that a predicate reads of a shared pass
_WORDS_A_PASS = 4096  # summed over its predicates
_NO_SENSE = -1e4


class Sought(NamedTuple):
    """A target: a sentence whose predicates are to be found; in training, with those."""

    sentence: Span
    predicates: Sequence[int] | None = None


class Reread(NamedTuple):
    """A target: a predicate that was found, with its text's states from the word ``start`` on."""

    predicate: Tagged
    states: np.ndarray
    start: int


class FoundFrame(NamedTuple):
    """A predicted `Frame` in plain values, with the words that its arguments count from."""

    words: tuple[int, int]
    predicate: int
    arguments: list[Found]
    sense: str | None
    score: float | None = None


class SRLProcessor(TaggingProcessor):
    """Finds predicates, and tags a sentence for each. A target is a `Tagged` predicate or a
    `Sought` sentence, and its answer a list of `FoundFrame`.

    Args:
        predicate_id: The marker that a predicate's pieces get, unless ``shared``.
        threshold: As for `SRLTask`.
        shared: Likewise.
        finds_predicates: Whether the model does, and not the parser. None leaves it to `adapt`.
        lexicon: How often training has each word with each sense; None for a model without senses.
        width: That of the encoder's states, which a shared second pass hands back to the model.

    Examples:
        >>> backbone = "sentence-transformers/all-MiniLM-L6-v2"
        >>> SRLTask(WordEncoder(backbone), ["ARG0"]).processor.tags
        ['O', 'B-ARG0', 'I-ARG0']
    """

    rolesets: Rolesets | None = None

    def __init__(
        self,
        collator: Collator,
        labels: list[str],
        predicate_id: int,
        threshold: float = EVEN,
        shared: bool = False,
        finds_predicates: bool | None = False,
        lexicon: Counts | None = None,
        width: int = 0,
    ) -> None:
        super().__init__(collator, labels, threshold)
        self.predicate_id, self.shared, self.width = predicate_id, shared, width
        self.finds_predicates, self.lexicon = finds_predicates, lexicon
        is_open = {"finds_predicates": finds_predicates is None, "lexicon": lexicon is not None}
        self.left_open = frozenset(name for name in is_open if is_open[name])

    @cached_property
    def senses(self) -> SenseLexicon:
        return SenseLexicon(self.lexicon or {})

    def settings_from(self, documents: Sequence[Document]) -> dict[str, Json]:
        share = marked_share(documents) if "finds_predicates" in self.left_open else 1.0
        if share < _ALL_MARKED:
            message = (
                f"the data marks only about {share:.0%} of its predicates, so the model will "
                "take a parser's verbs as predicates; to learn them, give --set predicates=true"
            )
            warnings.warn(message, InputWarning, stacklevel=2)
        lexicon = (self.lexicon or {}) | count_senses(documents)
        return {"finds_predicates": share >= _ALL_MARKED, "lexicon": lexicon}

    def adopt(self, settings: Mapping[str, Json]) -> None:
        super().adopt(settings)
        vars(self).pop("senses", None)

    def with_options(
        self, rolesets: Rolesets | str | os.PathLike[str] | None = None, **options: Any
    ) -> Self:
        """With ``rolesets``, or their folder, frames get the descriptions of their roles."""
        processor = super().with_options(**options)
        if rolesets is not None:
            if not self.lexicon:
                raise InputError("this model has learnt no senses to look up; leave rolesets out")
            processor = copy(processor)
            processor.rolesets = rolesets if isinstance(rolesets, Rolesets) else Rolesets(rolesets)
        return processor

    def prepare(self, documents: list[Document], parser: Parser) -> list[Document]:
        def tag(untagged: list[Document]) -> list[Document]:
            return [
                found if given.heads is None else given.replace(pos=found.pos)
                for given, found in zip(untagged, parser(untagged), strict=True)
            ]

        if self.finds_predicates:
            return documents
        tagged = parse_where(documents, tag, lambda d: bool(d.words) and not (d.frames or d.pos))
        return [_with_verbs(document) for document in tagged]

    def targets(self, document: Document) -> Iterator[Tagged]:
        for frame in document.frames:
            sentence = document.sentences[sentence_index(document, frame.predicate)]
            words = self._in_reach(sentence, frame.predicate)
            yield Tagged(words, frame.arguments, frame.predicate, frame.sense)

    def examples(self, documents: Iterable[Document], purpose: Purpose = "train") -> list[Example]:
        documents = [*documents]
        examples = super().examples(documents, purpose)
        if self.finds_predicates and purpose == "predict":
            bare = (d for d in documents if not d.frames)
            return self._joined(examples) + [e for d in bare for e in self._sought(d, None)]
        if not (self.finds_predicates and purpose == "train" and examples):
            return self._joined(examples)
        known = predicates_by_text(documents)
        return self._joined(examples, [e for d in documents for e in self._sought(d, known(d))])

    def sample(self, examples: list[Example], count: int, rng: random.Random) -> list[Example]:
        """``count`` predicates. Their sentences still show where all of their predicates are."""
        single = [e._replace(targets=[target]) for e in examples for target in e.targets]
        frames = [e for e in single if isinstance(e.targets[0], Tagged)]
        if count >= len(frames):
            return examples
        share, frames = count / len(frames), rng.sample(frames, count)
        kept = {(id(e.document), sentence_index(e.document, e.context.start)) for e in frames}
        sought = [
            e
            for e in single
            if isinstance(target := e.targets[0], Sought)
            and (
                (id(e.document), sentence_index(e.document, e.context.start)) in kept
                or (not target.predicates and rng.random() < share)
            )
        ]
        return self._joined(frames, sought)

    def collate(self, examples: Sequence[Example]) -> ArrayBatch:
        if isinstance(examples[0].targets[0], Reread):
            return self._on_earlier_states(examples)
        single = [e._replace(targets=[target]) for e in examples for target in e.targets]
        frames = [e for e in single if isinstance(e.targets[0], Tagged)] or [_idle(examples[0])]
        texts = [e for e in single if isinstance(e.targets[0], Sought)]
        passes = {self._pass_of(e): e for e in (*frames[: len(single) - len(texts)], *texts)}
        anchors = [anchor for _, _, anchor in passes]
        batch = self.collator.sentences([*passes.values()], anchors, self.predicate_id)
        stitches = dict(zip(passes, batch["stitch"].tolist(), strict=True))

        def stitch(own: list[Example]) -> np.ndarray:
            rows = (stitches.get(self._pass_of(e), [0])[: _length(e)] for e in own)
            return pad_rows([*rows] or [[0]], 0)

        batch |= self._frame_arrays(frames) | {"stitch": stitch(frames)}
        batch["text_stitch"] = stitch(texts)
        batch["predicate_labels"] = pad_rows([*map(_flags, texts)] or [[IGNORED]], IGNORED)
        batch["gold"] = Opaque(_gold(e.targets[0]) for e in single)
        batch["targets"] = Opaque(map(_to_decode, single))
        return batch

    def decode(self, logits: Arrays, batch: ArrayBatch, threshold: float) -> list[Answer]:
        """From the task's ``readout``. The predicates that it has found are a second `Stage`."""
        given = [target for target in batch["targets"] if _is_frame(target)]
        frames = self._frames(logits, batch, given, threshold)
        rows = iter(range(len(batch["text_stitch"])))
        return [
            [next(frames)] if _is_frame(target) else self._found_in(target, logits, next(rows))
            for target in batch["targets"]
        ]

    def annotate(self, document: Document, answers: Answers) -> Document:
        frames = [
            Frame(predicate, placed(Tagged(Span(*words), ()), arguments), sense, score)
            for _, found in answers
            for words, predicate, arguments, sense, score in found
        ]
        labelled = document.replace(frames=frames)
        return self.rolesets(labelled) if self.rolesets else labelled

    def to_score(self, predictions: list[Answer], gold: list[Answer]) -> tuple[Answer, Answer]:
        given = [i for i, own in enumerate(gold) if own is not None]
        found = [predictions[i][0].arguments for i in given]
        return super().to_score(found, [gold[i] for i in given])

    def workload(self, document: Document) -> int:
        return len(document.frames) or len(document.sentences)

    def trial(self, documents: list[Document]) -> ArrayBatch:
        bare = [document.replace(frames=()) for document in documents]
        states = np.zeros((len(documents), self.width), np.float32)
        return super().trial([*documents, *bare]) | {"earlier_states": states}

    def for_export(self, batch: ArrayBatch) -> ArrayBatch:
        return ArrayBatch(earlier_states=np.zeros((1, self.width), np.float32)) | batch

    def _in_reach(self, sentence: Span, predicate: int) -> Span:
        """Attention among all the words of an endless sentence would cost their square."""
        if not self.shared or sentence.end - sentence.start <= 2 * _REACH:
            return sentence
        return Span(max(sentence.start, predicate - _REACH), min(sentence.end, predicate + _REACH))

    def _sought(self, document: Document, known: Iterable[int] | None) -> Iterator[Example]:
        by_sentence: dict[int, list[int]] = {}
        for word in known or ():
            by_sentence.setdefault(sentence_index(document, word), []).append(word)
        for number, sentence in enumerate(document.sentences):
            target = Sought(sentence, None if known is None else by_sentence.get(number, []))
            yield Example(document, sentence, sum(self.piece_counts(document, sentence)), [target])

    def _joined(self, frames: list[Example], sought: Sequence[Example] = ()) -> list[Example]:
        """A sentence's first example seeks its predicates too. If shared, neighbours are one."""
        waiting, joined = {_place(example): example for example in sought}, []
        for place, group in groupby(frames, _place):
            first, *_ = own = [*group]
            step = max(_WORDS_A_PASS // _length(first), 1) if self.shared else 1
            for start in range(0, len(own), step):
                targets = [example.targets[0] for example in own[start : start + step]]
                targets += waiting.pop(place).targets if place in waiting else ()
                joined.append(first._replace(targets=targets))
        return [*joined, *waiting.values()]

    def _pass_of(self, example: Example) -> tuple[int, Span, int | None]:
        target = example.targets[0]
        is_marked = isinstance(target, Tagged) and not self.shared
        return *_place(example), target.predicate if is_marked else None

    def _frame_arrays(self, frames: Sequence[Example]) -> ArrayBatch:
        targets: list[Tagged] = [example.targets[0] for example in frames]
        batch = ArrayBatch(
            sentence_mask=length_mask([*map(_length, frames)]),
            labels=pad_rows([*map(self._tag_ids, targets)], 0),
            predicates=np.array([cast(int, t.predicate) - t.sentence.start for t in targets]),
        )
        if self.lexicon is None:
            return batch
        ids = np.zeros((len(frames), MOST_SENSES, 2), np.int64)
        priors = np.full(ids.shape[:2], _NO_SENSE, np.float32)
        gold = np.full(len(frames), IGNORED)
        for row, (example, target) in enumerate(zip(frames, targets, strict=True)):
            own = self.senses.candidates(_word(example))
            ids[row, : len(own)] = [(_hashed(k), _hashed(k.rpartition(".")[2])) for k in own]
            priors[row, : len(own)] = np.log([*own.values()])
            gold[row] = [*own].index(target.sense) if target.sense in own else IGNORED
        return batch | {"sense_ids": ids, "sense_priors": priors, "sense_labels": gold}

    def _frames(
        self, logits: Arrays, batch: ArrayBatch, targets: Sequence[Answer], threshold: float
    ) -> Iterator[FoundFrame]:
        spans = super().decode(logits[:_PREDICATES], batch, threshold) if targets else []
        for row, ((words, predicate, word), found) in enumerate(zip(targets, spans, strict=True)):
            sense = None
            if self.lexicon:
                sense = [*self.senses.candidates(word)][logits[_SENSES][row].argmax()]
            yield FoundFrame(words, predicate, found, sense)

    def _found_in(self, text: Example | None, logits: Arrays, row: int) -> Answer:
        """The stage for the predicates in a row of the sought texts. Training seeks none."""
        if text is None:
            return []
        start, leads = text.context.start, logits[_PREDICATES][row, : _length(text)]
        examples = []
        for predicate in (start + np.flatnonzero(leads > 0)).tolist():
            words = self._in_reach(text.context, predicate)
            example = Example(
                text.document, words, text.size, [tagged := Tagged(words, (), predicate)]
            )
            if self.shared:
                reread = Reread(tagged, logits[_STATES][row], start)
                example = example._replace(size=_length(example), targets=[reread])
            examples.append(example)
        scores = (1 / (1 + np.exp(-leads[leads > 0].astype(float)))).tolist()

        def with_scores(found: list[Answers]) -> list[FoundFrame]:
            frames = (frame for [(_, [frame])] in found)
            return [frame._replace(score=p) for frame, p in zip(frames, scores, strict=True)]

        return Stage(examples, with_scores)

    def _on_earlier_states(self, examples: Sequence[Example]) -> ArrayBatch:
        """The backbone reads just one word, and the head the states of the shared pass."""
        targets: list[Reread] = [example.targets[0] for example in examples]
        frames = [e._replace(targets=[e.targets[0].predicate]) for e in examples]
        texts = {
            (id(e.document), t.start): t.states for e, t in zip(examples, targets, strict=True)
        }
        firsts = dict(zip(texts, accumulate(map(len, texts.values()), initial=0), strict=False))
        places: list[Any] = [
            np.arange(e.context.start, e.context.end) - t.start + firsts[id(e.document), t.start]
            for e, t in zip(examples, targets, strict=True)
        ]
        used, stitch = np.unique(pad_rows(places, 0), return_inverse=True)
        batch = self.collate([_idle(frames[0])]) | self._frame_arrays(frames)
        batch["stitch"] = stitch.reshape(len(frames), -1) + batch["word_mask"].size
        batch["earlier_states"] = np.concatenate([*texts.values()])[used]
        batch["targets"] = Opaque(map(_to_decode, frames))
        return batch


# The places in the task's readout, after the tags' logits and the CRF's three tables.
_PREDICATES, _SENSES, _STATES = 4, 5, 6


def _idle(example: Example) -> Example:
    """One word as a predicate, since every part of the model needs something to run on."""
    word = Span(example.context.start, example.context.start + 1)
    return Example(example.document, word, 1, [Tagged(word, (), word.start)])


def _to_decode(example: Example) -> Answer:
    """What `decode` needs of a target. Only for predicates yet to be found is that the document."""
    target = example.targets[0]
    if isinstance(target, Sought):
        return example if target.predicates is None else None
    return (target.sentence.start, target.sentence.end), target.predicate, _word(example)


def _is_frame(target: Answer) -> bool:
    return target is not None and not isinstance(target, Example)


def _gold(target: Tagged | Sought) -> Answer:
    return from_sentence_start(target.spans, target) if isinstance(target, Tagged) else None


def _flags(example: Example) -> list[int]:
    words, known = example.targets[0]
    marked = {*(known or ())}
    return [IGNORED if known is None else i in marked for i in range(words.start, words.end)]


def _place(example: Example) -> tuple[int, Span]:
    return id(example.document), example.context


def _length(example: Example) -> int:
    return example.context.end - example.context.start


def _word(example: Example) -> str:
    return example.document.words[example.targets[0].predicate]


def _hashed(name: str) -> int:
    return zlib.crc32(name.encode(errors="replace")) % SENSE_ROWS


def _with_verbs(document: Document) -> Document:
    if document.frames or not document.words:
        return document
    if document.pos is None:
        raise InputError(
            "the parser gives no parts of speech to find predicates by; use one that does, or "
            "give the predicates as frames",
            document.where,
        )
    verbs = [i for i, tag in enumerate(document.pos) if tag in ("VERB", "AUX")]
    return document.replace(frames=[*map(Frame, verbs)])
