"""Frames as the props columns of CoNLL-2005's scorer, a block for each sentence."""

from bisect import bisect_right
from collections.abc import Iterable, Iterator, Sequence
from itertools import accumulate, pairwise

from syntaxre.errors import InputError
from syntaxre.formats.report import Report
from syntaxre.formats.writers import parts
from syntaxre.text.annotations import Frame, Span
from syntaxre.text.document import Document


def texts(documents: Iterable[Document], report: Report) -> Iterator[str]:
    for document in documents:
        parts.note_unwritten(document, report, "entities", "relations")
        if any(frame.sense for frame in document.frames):
            report.note("senses were not written; write jsonl to keep them", document.where)
        starts = _starts(document, report)
        frames: list[list[Frame]] = [[] for _ in starts]
        for frame in sorted(document.frames, key=lambda frame: frame.predicate):
            frames[bisect_right(starts, frame.predicate) - 1].append(frame)
        blocks = zip(pairwise([*starts, len(document.words)]), frames, strict=True)
        yield "".join(_block(document, range(*words), own, report) for words, own in blocks)


def _starts(document: Document, report: Report) -> list[int]:
    """The starts of sentences, but for those that a frame reaches across."""
    opened = [0] * (len(document.words) + 1)
    for frame in document.frames:
        opened[min([frame.predicate, *(span.start for span in frame.arguments)]) + 1] += 1
        opened[max([frame.predicate + 1, *(span.end for span in frame.arguments)])] -= 1
    depths = [*accumulate(opened)]
    starts = [sentence.start for sentence in document.sentences if not depths[sentence.start]]
    if len(starts) < len(document.sentences):
        report.note("sentences that a frame reaches across were written as one", document.where)
    return starts


def _block(document: Document, words: range, frames: Sequence[Frame], report: Report) -> str:
    rows = {word: ["-"] for word in words}
    for frame in frames:
        word = frame.predicate
        if rows[word][0] != "-":
            raise InputError(f"word {word} has two frames; write jsonl instead", document.where)
        target = parts.unspaced(document.words[word], document, report)
        rows[word][0] = "_" if target == "-" else target
        spans = parts.flat(frame.arguments, document, report)
        if not any(span.start <= word < span.end for span in spans):
            spans.append(Span(word, word + 1, "V"))
        for row in rows.values():
            row.append("*")
        for span in spans:
            rows[span.start][-1] = f"({parts.unspaced(span.label or '', document, report)}*"
            rows[span.end - 1][-1] += ")"
    return "".join("\t".join(row) + "\n" for row in rows.values()) + "\n"
