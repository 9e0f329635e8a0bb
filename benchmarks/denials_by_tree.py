"""The rival in `denials.py`: a rule on the dependency path between two entities.

It has the cues of the shipped rule, and was developed beside it on ChemProt's training set. The
parser sees one plain word in place of each name, which is worth about 2 points there.
"""

import re
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import pairwise

from syntaxre import Document, SpacyParser, Span
from syntaxre.knowledge.cues import Cues
from syntaxre.knowledge.status import masked
from syntaxre.text.pairs import sentence_index
from syntaxre.text.raw.segmentation import words_between
from syntaxre.text.trees import ancestors, shortest_path

MODIFIERS = {"neg", "det", "advmod", "aux", "mark", "preconj", "punct", "acomp", "oprd"}
SUBJECTS, OBJECTS = {"nsubj", "nsubjpass"}, {"dobj", "attr"}
OF_A_VERB = {*SUBJECTS, *OBJECTS, "aux", "auxpass", "agent"}
COMPLEMENTS = {"xcomp", "ccomp", "acomp", "pcomp", "csubj", "acl"}
CLAUSES = {"relcl", "advcl", "parataxis"}
TURNS = {";", "but", "whereas", "while", "although", "because", "suggesting", "indicating"}
TURNS |= {"which", "when"}
DENYING = {"negated", "contrasting"}
NAME = re.compile(r"(?<!\w)\w*\0[\0\w]*(?:[-/]\0[\0\w]*|\s?\([^()]{0,60}\))*")
cues = Cues()


class Tree:
    """A parsed sentence, with its cues at the words that they govern."""

    def __init__(self, sentence: Document) -> None:
        self.words = [word.lower() for word in sentence.words]
        self.heads, self.labels = sentence.heads, sentence.deprels
        self.below, self.governors = defaultdict(set), defaultdict(list)
        for head, label in zip(self.heads, self.labels, strict=True):
            self.below[head].add(label)
        for cue in (cue for cue in cues(sentence.text) if cue.kinds & {*DENYING, "conditional"}):
            words = Span(*words_between(sentence.offsets, cue.start, cue.end))
            for word in self.governed(words, cue.kinds):
                self.governors[word].append((cue.kinds, words))

    def governed(self, words: Span, kinds: frozenset[str]) -> Iterator[int]:
        inside = range(words.start, words.end)
        word = min(reversed(inside), key=lambda word: len(ancestors(self.heads, word)))
        if ("contrasting" in kinds or self.labels[word] == "cc") and words.end < len(self.words):
            # The parser attaches these anywhere, and they deny the phrase that follows.
            chain = ancestors(self.heads, words.end)
            tops = (w for w, up in pairwise(chain) if up < words.end or self.labels[w] in SUBJECTS)
            yield next(tops, chain[-1])
            return
        yield word
        if self.labels[word] in MODIFIERS:
            yield (word := self.heads[word])
        if self.labels[word] in ({"advcl"} if "conditional" in kinds else SUBJECTS | OBJECTS):
            yield self.heads[word]  # "had no effect"

    def denies(self, earlier: int, later: int) -> bool:
        kinds = {kind for kinds in self.over(earlier, later) for kind in kinds}
        return bool(kinds & DENYING) and "conditional" not in kinds

    def over(self, earlier: int, later: int) -> Iterator[frozenset[str]]:
        """A relation is said by the clause of its later entity, and by those that embed that."""
        path = shortest_path(self.heads, earlier, later)
        top = min(path, key=lambda word: len(ancestors(self.heads, word)))
        if all(self.labels[word] in ("appos", "compound", "conj") for word in path if word != top):
            return
        rising, falling = path[: path.index(top) + 1], path[path.index(top) :]
        clause = [*self.within_clause(falling[::-1])]
        sides = [self.labels[word] in SUBJECTS for word in rising[-2:-1] + falling[1:2]]
        for word in clause if sides != [True, True] else ():  # two subjects are a misparsed name
            yield from self.at(word, later)
        subjects = [i for i, word in enumerate(rising[:-1]) if self.labels[word] in SUBJECTS]
        if subjects and not TURNS & {*self.words[earlier:later]}:
            for word in self.within_clause(rising[: subjects[0] + 1]):  # "neither A nor B binds"
                yield from self.at(word, earlier, ends=",")
        if clause[-1] == top and (top not in (earlier, later) or self.below[top] & SUBJECTS):
            for head in self.embedding(top):
                yield from self.at(head, later)

    def embedding(self, top: int) -> Iterator[int]:
        for below, head in pairwise(ancestors(self.heads, top)):
            label = self.labels[below]
            completes = label in COMPLEMENTS and head < below
            if not (completes or (below == top and label == "nsubjpass")):
                return
            is_particle = label == "ccomp" and "neg" in self.below[head]  # "did not say that"
            if not is_particle and (label != "xcomp" or self.below[top] & SUBJECTS):
                yield head

    def at(self, word: int, entity: int, ends: str = ";") -> Iterator[frozenset[str]]:
        """The cues that govern ``word``, unless the sentence turns between them and ``entity``."""
        for kinds, words in self.governors[word]:
            gap = self.words[words.end : entity] + self.words[entity : words.start]
            if {ends, *TURNS}.isdisjoint(gap):
                yield kinds

    def within_clause(self, chain: Sequence[int]) -> Iterator[int]:
        yield chain[0]
        for below, head in pairwise(chain):
            label = self.labels[below]
            is_choice = {"or", "nor"} & {*self.words[max(head, below - 6) : below]}
            is_clause = label == "conj" and self.below[below] & OF_A_VERB
            if label in CLAUSES or (is_clause and not is_choice):
                return
            yield head


def simplified(text: str, at: int, end: int) -> tuple[Document, list[int]]:
    """A masked sentence with a plain word for each name, and where those names started."""
    plain, names, starts = "", [], []
    while name := NAME.search(text, at, end):
        plain += text[at : name.start()]
        names.append(Span(len(plain), len(plain := plain + "Acme")))
        starts.append(name.start())
        has_cue = any(cue.kinds & DENYING for cue in cues(name[0]))
        at = name.start() + len(name[0].partition("(")[0].rstrip()) if has_cue else name.end()
    return Document.from_text(plain + text[at:end], names, sentence_starts=[0]), starts


def denied(document: Document, parser: SpacyParser) -> Iterator[bool]:
    """For each of the document's relations."""
    text, trees = masked(document), {}
    for link in document.relations:
        ends = [document.entities[link.head], document.entities[link.tail]]
        number, *others = {sentence_index(document, span.start) for span in ends}
        start, end = document.char_span(document.sentences[number])
        if others or not any(cue.kinds & DENYING for cue in cues(text[start:end])):
            yield False
            continue
        if number not in trees:
            sentence, starts = simplified(text, start, end)
            [sentence] = parser(sentence)
            trees[number] = Tree(sentence), sentence.entities, starts
        tree, names, starts = trees[number]
        places = (bisect_right(starts, document.char_span(span)[0]) - 1 for span in ends)
        yield tree.denies(*sorted(names[place].start for place in places))
