"""The one data type that readers, parsers and tasks pass on."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping, Sequence
from copy import copy
from dataclasses import KW_ONLY, dataclass, field, replace
from functools import cached_property
from itertools import accumulate, pairwise
from typing import Any

import syntaxre
from syntaxre.errors import InputError
from syntaxre.text import validation
from syntaxre.text.annotations import Fact, Frame, Json, Relation, SoftHead, Span, Unplaced
from syntaxre.text.raw import segmentation
from syntaxre.text.raw.markup import strip_markers
from syntaxre.text.trees import restrict, restrict_soft, spliced_arcs, tree_starts

_ANNOTATIONS = ("entities", "relations", "frames", "facts", "unplaced")
_SEQUENCES = ("words", "heads", "deprels", "pos", *_ANNOTATIONS)
_PLACED = ("entities", "frames", "unplaced", "sentence_starts")
_PREVIEW_WORDS = 300


@dataclass(frozen=True)
class Document:
    """Words with their trees and annotations; immutable, and validated when made.

    Attributes:
        words: The tokens. Every index in a document counts them from 0.
        heads: Each word's head, None at a root. Several sentences make a forest.
        deprels: The label of each word's arc to its head.
        entities: Mentions, which may nest and overlap.
        relations: Links between entities, by index.
        frames: Predicates with their arguments.
        text: The raw text, if known.
        id: The user's name for the document.
        facts: Relations between the concepts that the entities mention.
        pos: Universal part-of-speech tags.
        soft_heads: Each word's likeliest heads. Graphs have these arcs, weighted by their
            probabilities, in place of those of ``heads``, the best tree.
        enhanced: Each word's heads in Enhanced UD, as ``(head, deprel)``. They may form cycles.
        sentence_starts: The first word of each sentence, if known. See `sentences`.
        passage_starts: The characters of ``text`` at which a passage starts, such as an abstract
            after its title. However raw text is split, a sentence starts there.
        offsets: Each word's characters in ``text``; found by search when left out.
        provisional: The words are a rough split of ``text``, which a parser may redo.
        unplaced: Gold that has no exact place among the words, such as a span that cuts one.
        source: The file and line that the document came from, for messages.
        meta: Your own fields, as JSON holds them. Every step passes them on untouched.

    Examples:
        >>> document = Document.from_marked("<e1>Mia</e1> runs <e2>Zorbo</e2>.", "leads")
        >>> document.words, [document.span_text(span) for span in document.entities]
        (('Mia', 'runs', 'Zorbo', '.'), ['Mia', 'Zorbo'])
    """

    words: Sequence[str]
    heads: Sequence[int | None] | None = None
    deprels: Sequence[str] | None = None
    entities: Sequence[Span] = ()
    relations: Sequence[Relation] = ()
    frames: Sequence[Frame] = ()
    text: str | None = None
    id: str | None = None
    _: KW_ONLY
    facts: Sequence[Fact] = ()
    pos: Sequence[str] | None = None
    soft_heads: Sequence[Sequence[SoftHead]] | None = None
    enhanced: Sequence[Sequence[tuple[int | None, str]]] | None = field(default=None, repr=False)
    sentence_starts: Sequence[int] | None = None
    passage_starts: Sequence[int] = field(default=(), repr=False)
    offsets: Sequence[tuple[int, int]] | None = field(default=None, repr=False)
    provisional: bool = False
    unplaced: Sequence[Unplaced] = ()
    source: str | None = field(default=None, compare=False, repr=False)
    meta: Mapping[str, Json] = field(default_factory=dict, hash=False, repr=False)

    def __post_init__(self) -> None:
        for name in (*_SEQUENCES, "sentence_starts", "passage_starts", "offsets"):
            value = getattr(self, name)
            if value is None and name in ("heads", "deprels", "pos", "sentence_starts", "offsets"):
                continue
            self._set_sequence(name, value)
        offsets = self.offsets
        spelled = isinstance(self.text, str) and all(isinstance(w, str) and w for w in self.words)
        if offsets is None and spelled:
            offsets = segmentation.locate_words(self.text or "", self.words)
        if offsets is not None:
            pairs = (tuple(pair) if isinstance(pair, Iterable) else (pair,) for pair in offsets)
            object.__setattr__(self, "offsets", tuple(pairs))
        try:
            if self.soft_heads is not None:
                object.__setattr__(self, "soft_heads", _as_soft_heads(self.soft_heads))
            if self.enhanced is not None:
                object.__setattr__(self, "enhanced", _as_enhanced(self.enhanced))
            object.__setattr__(self, "meta", validation.checked_meta(self.meta))
            self._validate()
        except InputError as error:
            raise InputError(error.problem, self.where) from None

    @classmethod
    def from_text(
        cls,
        text: str,
        entities: Iterable[Span] = (),
        relations: Iterable[Relation] = (),
        frames: Iterable[Frame] = (),
        *,
        facts: Iterable[Fact] = (),
        sentence_starts: Iterable[int] | None = None,
        passage_starts: Iterable[int] = (),
        unplaced: Iterable[Unplaced] = (),
        id: str | None = None,
        source: str | None = None,
        meta: Mapping[str, Json] | None = None,
    ) -> Document:
        """A document of provisional words, from annotations that count **characters**.

        A word is split where a span starts or ends inside it.
        """
        if not isinstance(text, str):
            raise InputError(f"text must be a string, got {text!r:.40}", source)
        blank = cls(
            (),
            text=text,
            id=id,
            facts=[*facts],
            passage_starts=[*passage_starts],
            source=source,
            provisional=True,
            meta=meta or {},
        )
        try:
            return blank._placed(
                segmentation.rough_words(text),
                [*entities],
                [*relations],
                [*frames],
                sentence_starts,
                [*unplaced],
            )
        except InputError as error:
            raise InputError(error.problem, error.where or blank.where) from None

    @classmethod
    def from_marked(cls, text: str, label: str | None = None, **options: Any) -> Document:
        """A document from text such as ``"<e1>Mia</e1> runs <e2>Zorbo</e2>."``, with that pair.

        With ``<e1>`` alone it has one entity, and without markers none. There is then no pair, so
        the label goes to ``meta["label"]``. Options are `from_text`'s.
        """
        plain, entities = strip_markers(text, options.get("source"))
        relations = [Relation(0, 1, label)] if len(entities) == 2 else []
        if label is not None and not relations:
            options["meta"] = {**(options.get("meta") or {}), "label": label}
        return cls.from_text(plain, entities, relations, **options)

    def replace(self, **changes: Any) -> Document:
        """A copy with some fields changed. New heads drop the soft and the enhanced ones.

        New words stand for the old ones one by one, in the text too. To change their number, see
        `splice` and `crop`.
        """
        if changes.keys() <= {*_ANNOTATIONS}:  # the words need no second check
            return self._annotated(changes)
        if "heads" in changes:
            changes = {"soft_heads": None, "enhanced": None, **changes}
        if "words" in changes:
            changes = self._with_words(changes)
        if "words" in changes or "text" in changes:
            changes = {"offsets": None, "provisional": False, **changes}
        if "text" in changes:
            changes = {"passage_starts": (), **changes}
        return replace(self, **changes)

    def splice(
        self,
        start: int,
        end: int,
        words: Sequence[str] = (),
        *,
        head: int | None = None,
        deprel: str = "dep",
    ) -> Document:
        """A copy with ``words`` in place of those from ``start`` to ``end``, in the text too.

        A span around the old words grows or shrinks, and one that they cut is refused. A span
        among them goes, and so do its relations. The last new word heads the others, and takes
        the old words' place in the tree; with no new word, their dependents move up. Soft and
        enhanced heads are dropped.

        Args:
            start: The first word to go.
            end: The first word to stay; equal to ``start`` for an insertion.
            words: The new words; none for a deletion.
            head: The word that an insertion depends on; by default the next.
            deprel: The label of each new arc.

        Examples:
            >>> document = Document.from_marked("<e1>Mia</e1> runs <e2>Zorbo</e2>.", "leads")
            >>> other = document.splice(0, 1, ["Ode", "Varga"])
            >>> other.text, [other.span_text(span) for span in other.entities]
            ('Ode Varga runs Zorbo.', ['Ode Varga', 'Zorbo'])
        """
        self._check_range(start, end)
        words, size = Document(words, source=self.source).words, len(self.words)
        shift, neighbour = len(words) - (end - start), min(start, size - 1)
        if head is not None and (start < end or head not in range(size)):
            raise InputError(f"head is for an insertion, and counts the {size} words", self.where)

        def spliced(column: Sequence[Any], new: Iterable[Any]) -> list[Any]:
            return [*column[:start], *new, *column[end:]]

        def moved(span: Span) -> Span | None:
            if span.end <= start:
                return span
            if span.start >= end:
                return replace(span, start=span.start + shift, end=span.end + shift)
            if span.start <= start and end <= span.end and span.start < span.end + shift:
                return replace(span, end=span.end + shift)
            if span.start < start or end < span.end:
                raise self._cut(span)
            return None

        changes = {"words": spliced(self.words, words), **self._spliced_text(start, end, words)}
        if self.heads is not None:
            labels = self.deprels or [deprel] * size
            arcs = spliced_arcs(self.heads, labels, Span(start, end), len(words), head, deprel)
            changes["heads"] = [governor for governor, _ in arcs]
            changes["deprels"] = self.deprels and [label for _, label in arcs]
        if self.pos is not None:
            tag = self.pos[end - 1] if start < end else "X"
            changes["pos"] = spliced(self.pos, [tag] * len(words))
        numbers = self._sentence_numbers()
        sentence = numbers[neighbour] if size else 0
        return self._edited(moved, spliced(numbers, [sentence] * len(words)), changes)

    def crop(self, start: int, end: int) -> Document:
        """A copy of the words from ``start`` to ``end``, with their text and their annotations.

        A span that would be cut is refused. A word whose head is left out becomes a root.

        Examples:
            >>> document = Document.from_marked("Hi. <e1>Mia</e1> runs <e2>Zorbo</e2>.", "leads")
            >>> part = document.crop(2, 5)
            >>> part.text, part.entities[1].start, part.relations[0].label
            ('Mia runs Zorbo', 2, 'leads')
        """
        self._check_range(start, end)

        def moved(span: Span) -> Span | None:
            if span.end <= start or end <= span.start:
                return None
            if span.start < start or end < span.end:
                raise self._cut(span)
            return replace(span, start=span.start - start, end=span.end - start)

        kept = range(start, end)
        columns = {name: getattr(self, name) for name in ("words", "deprels", "pos")}
        changes = {name: column and column[start:end] for name, column in columns.items()}
        changes["heads"] = self.heads and restrict(self.heads, kept)
        changes["soft_heads"] = restrict_soft(self.soft_heads, kept)
        enhanced = self.enhanced and restrict_soft(as_certain(self.enhanced), kept)
        changes["enhanced"] = enhanced and [[arc[:2] for arc in arcs] for arcs in enhanced]
        changes["text"] = None
        if self.offsets is not None and kept:
            first, last = self.char_span(Span(start, end))
            changes["text"] = (self.text or "")[first:last]
            changes["offsets"] = [(a - first, b - first) for a, b in self.offsets[start:end]]
        return self._edited(moved, self._sentence_numbers()[start:end], changes)

    def retokenized(self, offsets: Iterable[tuple[int, int]]) -> Document:
        """A copy, without trees, whose words are these characters of the text.

        Annotations keep their characters, so a word that one cuts through is split.
        """

        def in_characters(span: Span) -> Span:
            start, end = self.char_span(span)
            return replace(span, start=start, end=end)

        def first_character(word: int) -> int:
            return self.char_span(Span(word, word + 1))[0]

        frames = [frame.moved(first_character, in_characters) for frame in self.frames]
        starts = self.sentence_starts and [*map(first_character, self.sentence_starts)]
        entities = [*map(in_characters, self.entities)]
        unplaced = [own.moved(in_characters) for own in self.unplaced]
        placed = self._placed([*offsets], entities, self.relations, frames, starts, unplaced)
        return placed.replace(provisional=False)

    def char_span(self, span: Span) -> tuple[int, int]:
        """The half-open characters of ``text`` that ``span`` covers."""
        if self.offsets is None:
            raise InputError("character offsets need a text that the words spell", self.where)
        return self.offsets[span.start][0], self.offsets[span.end - 1][1]

    def span_text(self, span: Span) -> str:
        """What ``span`` says."""
        if self.text is None or self.offsets is None:
            return " ".join(self.words[span.start : span.end])
        return self.text[slice(*self.char_span(span))]

    @cached_property
    def sentences(self) -> tuple[Span, ...]:
        """The sentences as given, else by the trees, else as raw text splits, else one."""
        starts: Iterable[int]
        if self.sentence_starts is not None:
            starts = self.sentence_starts
        elif self.heads is not None:
            starts = tree_starts(self.heads)
        elif self.provisional:
            text, offsets = self.text or "", self.offsets or ()
            starts = segmentation.sentence_starts_in(text, offsets, self.passage_starts)
        else:
            starts = [0] if self.words else []
        return tuple(Span(*bounds) for bounds in pairwise([*starts, len(self.words)]))

    @property
    def where(self) -> str:
        """How a message names this document."""
        opening = " ".join(map(str, self.words[:8])) or str(self.text or "")
        name = f'"{opening:.60}"' if self.id is None else f"document {self.id!r:.80}"
        return f"{self.source} ({name})" if self.source else name

    def _validate(self) -> None:
        validation.check_columns(vars(self))
        validation.check_tree(self.heads, self.deprels, self.soft_heads)
        if self.enhanced is not None:
            validation.check_tree(self.heads, None, as_certain(self.enhanced))
        self._check_annotations()
        if self.sentence_starts is not None:
            validation.check_sentences(self.sentence_starts, len(self.words))
        validation.check_offsets(self.offsets, self.text, self.provisional)
        characters = range(len(self.text or ""))
        if not all(type(at) is int and at in characters for at in self.passage_starts):
            raise InputError("passage_starts must count characters inside the text")

    def _check_annotations(self) -> None:
        validation.check_annotations(len(self.words), self.entities, self.relations, self.frames)
        validation.check_facts(self.facts)
        validation.check_unplaced(self.unplaced, len(self.words), "words")

    def _with_words(self, changes: dict[str, Any]) -> dict[str, Any]:
        """The changes, so that new words leave neither stale spans nor a stale text."""
        words = Document(changes["words"], source=self.source).words
        changes, is_one_by_one = changes | {"words": words}, len(words) == len(self.words)
        placed = [name for name in _PLACED if getattr(self, name) not in (None, (), (0,))]
        stale = [name for name in placed if name not in changes]
        if stale and not is_one_by_one:
            problem = (
                f"the {stale[0]} count {len(self.words)} words, and there would be {len(words)}"
            )
            raise InputError(f"{problem}; use splice or crop, or give new ones", self.where)
        if "text" in changes or "offsets" in changes or self.text is None:
            return changes
        if words == self.words:
            return changes | {"offsets": self.offsets}
        if "".join("".join(words).split()) == "".join(self.text.split()):
            return changes
        if self.offsets is None or not is_one_by_one:
            return changes | {"text": None}
        text, offsets, cursor = "", [], 0
        for word, (start, end) in zip(words, self.offsets, strict=True):
            text += self.text[cursor:start] + word
            offsets.append((len(text) - len(word), len(text)))
            cursor = end
        return changes | {"text": text + self.text[cursor:], "offsets": offsets}

    def _spliced_text(self, start: int, end: int, words: Sequence[str]) -> dict[str, Any]:
        if not self.offsets or self.text is None:
            return {"text": None}
        before, after = self.offsets[:start], self.offsets[end:]
        left = before[-1][1] if before else self.offsets[0][0]
        right = after[0][0] if after else self.offsets[-1][1]
        if start < end:
            opening = self.text[left : self.offsets[start][0]]
            closing = self.text[self.offsets[end - 1][1] : right]
        else:
            opening = (self.text[left:right] or " ") if before else ""
            closing = " " if after and (left < right or self.text[right].isalnum()) else ""
        if not words:  # one gap is left, and none at either end
            is_inside = before and after and (closing or self.text[right].isalnum())
            opening, closing = "", (opening or closing) if is_inside else ""
        prefix = self.text[:left] + opening
        edges = accumulate((len(word) + 1 for word in words), initial=len(prefix))
        prefix += " ".join(words) + closing
        shift = len(prefix) - right
        offsets = [*before, *((a, b - 1) for a, b in pairwise(edges))]
        offsets += [(a + shift, b + shift) for a, b in after]
        return {"text": prefix + self.text[right:], "offsets": offsets}

    def _edited(
        self, moved: Callable[[Span], Span | None], sentences: list[int], changes: dict[str, Any]
    ) -> Document:
        """A copy with other words, each from one of the old ``sentences``, and its annotations."""

        def all_moved(spans: Iterable[Span]) -> list[Span]:
            return [*filter(None, map(moved, spans))]

        entities = {i: new for i, span in enumerate(self.entities) if (new := moved(span))}
        numbers = {old: new for new, old in enumerate(entities)}
        relations = [
            replace(link, head=numbers[link.head], tail=numbers[link.tail])
            for link in self.relations
            if link.head in numbers and link.tail in numbers
        ]
        frames = [
            replace(frame, predicate=word.end - 1, arguments=all_moved(frame.arguments))
            for frame in self.frames
            if (word := moved(Span(frame.predicate, frame.predicate + 1)))
        ]
        unplaced = [
            replace(gold, heads=heads, tails=tails)
            for gold in self.unplaced
            for heads, tails in [(all_moved(gold.heads), all_moved(gold.tails))]
            if (bool(heads), bool(tails)) == (bool(gold.heads), bool(gold.tails))
        ]
        gone = {concept for span in self.entities for concept in span.concepts}
        gone -= {concept for span in entities.values() for concept in span.concepts}
        renumbered = {old: new for new, old in enumerate(dict.fromkeys(sentences))}
        facts = [
            replace(fact, evidence=[renumbered[i] for i in fact.evidence if i in renumbered])
            for fact in self.facts
            if gone.isdisjoint((fact.head, fact.tail))
        ]
        starts = [i for i, (a, b) in enumerate(pairwise([None, *sentences])) if a != b]
        annotations = [*entities.values()], relations, frames, facts, unplaced
        changes |= dict(zip(_ANNOTATIONS, annotations, strict=True))
        return self.replace(**changes, sentence_starts=starts)

    def _sentence_numbers(self) -> list[int]:
        return [i for i, span in enumerate(self.sentences) for _ in range(span.start, span.end)]

    def _check_range(self, start: int, end: int) -> None:
        if not (type(start) is type(end) is int and 0 <= start <= end <= len(self.words)):
            problem = f"{start!r:.20}-{end!r:.20} is no range among the {len(self.words)} words"
            raise InputError(f"{problem}; they count from 0, and the end is exclusive", self.where)

    def _cut(self, span: Span) -> InputError:
        problem = f"the span {span.start}-{span.end}, {self.span_text(span)!r:.60}, would be cut"
        return InputError(f"{problem}; choose other bounds, or remove it first", self.where)

    def _annotated(self, annotations: Mapping[str, Any]) -> Document:
        document = copy(self)
        for name, value in annotations.items():
            document._set_sequence(name, value)
        object.__setattr__(document, "meta", validation.checked_meta(self.meta))
        try:
            document._check_annotations()
        except InputError as error:
            raise InputError(error.problem, self.where) from None
        return document

    def _set_sequence(self, name: str, value: object) -> None:
        if isinstance(value, str | dict) or not isinstance(value, Iterable):
            hint = "; for raw text use Document.from_text" if name == "words" else ""
            raise InputError(f"{name} must be a list, got {value!r:.40}{hint}", self.source)
        object.__setattr__(self, name, tuple(value))

    def _repr_html_(self) -> str:
        if (size := len(self.words)) <= _PREVIEW_WORDS:
            return syntaxre.draw(self, title=self.id).svg
        note = f"The first {_PREVIEW_WORDS} of {size:,} words; syntaxre.draw shows all."
        return syntaxre.draw(self, words=Span(0, _PREVIEW_WORDS), title=self.id, notes=[note]).svg

    def _placed(
        self,
        offsets: segmentation.Offsets,
        entities: Sequence[Span],
        relations: Sequence[Relation],
        frames: Sequence[Frame],
        sentence_starts: Iterable[int] | None,
        unplaced: Sequence[Unplaced],
    ) -> Document:
        """This text in the words at ``offsets``, with annotations that count characters."""
        text = self.text or ""
        spans = [*entities, *(span for frame in frames for span in frame.arguments)]
        for span in spans:
            validation.check_span(span, len(text), "characters")
        validation.check_unplaced(unplaced, len(text), "characters")
        for frame in frames:
            if type(frame.predicate) is not int or not 0 <= frame.predicate < len(text):
                raise InputError(f"the predicate {frame.predicate!r} lies outside the text")
        starts = None if sentence_starts is None else [*sentence_starts]
        cuts = [edge for span in spans for edge in (span.start, span.end)]
        offsets = segmentation.split_at(text, offsets, cuts + (starts or []))

        def in_words(span: Span) -> Span:
            start, end = segmentation.words_between(offsets, span.start, span.end)
            if start >= end:
                raise InputError(
                    f"the characters {span.start}-{span.end} are only white space; mend the offsets"
                )
            return replace(span, start=start, end=end)

        def word_at(character: int) -> int:
            return segmentation.words_between(offsets, character, character + 1)[0]

        if starts is not None:
            starts = sorted({0, *map(word_at, starts)} - {len(offsets)})
        return Document(
            [segmentation.visible(text[start:end]) for start, end in offsets],
            entities=[*map(in_words, entities)],
            relations=relations,
            frames=[frame.moved(word_at, in_words) for frame in frames],
            facts=self.facts,
            text=text,
            id=self.id,
            sentence_starts=starts,
            passage_starts=self.passage_starts,
            offsets=offsets,
            provisional=True,
            unplaced=[own.moved(in_words) for own in unplaced],
            source=self.source,
            meta=self.meta,
        )


def with_fixed_sentences(document: Document) -> Document:
    """So that a parser changes neither its words nor its sentences."""
    starts = [sentence.start for sentence in document.sentences]
    return document.replace(sentence_starts=starts, provisional=False)


def on_enhanced_arcs(document: Document) -> Document:
    """So that its graph has the arcs of Enhanced UD: they become soft heads of full weight."""
    if not document.words:
        return document
    if document.enhanced is None:
        problem = "has no enhanced dependencies; give CoNLL-U with a DEPS column, or use the trees"
        raise InputError(problem, document.where)
    return document.replace(soft_heads=as_certain(document.enhanced))


def as_certain(rows: Iterable[Iterable[tuple[int | None, str]]]) -> list[list[SoftHead]]:
    return [[SoftHead(head, deprel, 1.0) for head, deprel in row] for row in rows]


def _as_enhanced(rows: Iterable[Iterable[Any]]) -> tuple[tuple[tuple[int | None, str], ...], ...]:
    try:
        return tuple(tuple((head, deprel) for head, deprel in row) for row in rows)
    except (TypeError, ValueError):
        raise InputError("enhanced must list [head, deprel] for each word") from None


def _as_soft_heads(rows: Iterable[Iterable[Any]]) -> tuple[tuple[SoftHead, ...], ...]:
    try:
        return tuple(tuple(SoftHead(*arc) for arc in row) for row in rows)
    except TypeError:
        raise InputError("soft_heads must list [head, deprel, probability] for each word") from None
