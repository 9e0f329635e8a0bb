"""Sentence splitters on running text, as it is and with marks that pair up by accident.

Paragraphs are those of EWT, and ten sentences each of the other corpora, all from their dev sets.
A marked paragraph has an inline list, a lone quotation mark or a "<" in a first sentence, and the
mark that might close it in a last one. Only the cuts of the paragraph itself count. ChemProt has no
gold sentences, but nearly all its relations lie within one: "lost" is the share that a cut crosses.

The rivals: pip install nupunkt pysbd sakurs sentencesplit syntok yasbd-lib
"""

import gzip
import re
import time
from bisect import bisect_right
from functools import cache
from itertools import accumulate, cycle

import nupunkt
import pysbd
import sakurs
import sentencesplit
import sentencex
import spacy
import syntok.segmenter
import yasbd
from common import arguments, running_text

import syntaxre
from syntaxre.text.raw.sentences import sentence_places

args = arguments(__doc__, abstracts=200)
MARKS = [
    ("It had two findings. (a) Prices rose. (b) Wages fell. ", " That is all."),
    ('It is 5" long. ', ' It is 7" wide.'),
    ("Doses were <5 mg. ", " Age was >60 years."),
]


def located(text, sentences):
    """Where each of a splitter's strings starts."""
    at = 0
    for sentence in map(str.strip, sentences):
        if (start := text.find(sentence, at)) >= 0:
            at = start + len(sentence)
            yield start


@cache
def made(kind, language):
    """A rival is told the language, and takes English if it has no rules for it."""
    try:
        return kind(language)
    except ValueError:
        return kind("en")


def sentencizer(language):
    nlp = spacy.blank(language)
    nlp.add_pipe("sentencizer")
    return nlp


def yasbd_within_marks(language):
    return yasbd.BoundaryDetector(language, preserve_quote_and_paren=False)


SPLITTERS = {
    "syntaxre": lambda text, _: sentence_places(text),
    "sentencex": lambda text, language: located(text, sentencex.segment(language, text)),
    "yasbd": lambda text, language: made(yasbd_within_marks, language).detect(text),
    "pysbd": lambda text, language: located(text, made(pysbd.Segmenter, language).segment(text)),
    "sentencesplit": lambda text, language: located(
        text, made(sentencesplit.Segmenter, language).segment(text)
    ),
    "sakurs": lambda text, _: located(text, made(sakurs.load, "en").split(text)),
    "nupunkt": lambda text, _: [start for start, _ in nupunkt.sent_spans(text)],
    "syntok": lambda text, _: [s[0].offset for p in syntok.segmenter.analyze(text) for s in p],
    "spaCy's sentencizer": lambda text, language: [
        sentence.start_char for sentence in made(sentencizer, language)(text).sents
    ],
}


def treebank(path):
    """The paragraphs, each a list of sentences."""
    parts = re.split("(?m)^# newpar", gzip.decompress(path.read_bytes()).decode())
    return [found for part in parts if (found := re.findall("(?m)^# text = (.*)", part))]


def in_tens(sentences):
    return [sentences[start : start + 10] for start in range(0, len(sentences), 10)]


def untokenised(*paths):
    documents = syntaxre.read(paths)
    return in_tens([running_text(d.words[s.start : s.end]) for d in documents for s in d.sentences])


def letters_from(text, places):
    """Each place as the next letter or digit, so that it matters not who gets a mark between."""
    return {match.start() for at in places if (match := re.compile(r"\w").search(text, at))}


def score(split, language, paragraphs, marks):
    right = made_cuts = true_cuts = 0
    for sentences, (before, after) in zip(paragraphs, cycle(marks)):
        text = before + " ".join(sentences) + after
        edges = [*accumulate((len(sentence) + 1 for sentence in sentences), initial=len(before))]
        inside = range(min(letters_from(text, edges[:1]), default=0) + 1, edges[-1] - 1)
        gold, found = (
            {at for at in letters_from(text, places) if at in inside}
            for places in (edges, split(text, language))
        )
        right += len(gold & found)
        made_cuts += len(found)
        true_cuts += len(gold)
    return f"{100 * right / made_cuts:.1f} / {100 * right / true_cuts:.1f}"


def lost(split, documents):
    crossed = []
    for document in documents:
        cuts = sorted(split(document.text, "en"))
        places = [bisect_right(cuts, document.char_span(span)[0]) for span in document.entities]
        crossed += [places[link.head] != places[link.tail] for link in document.relations]
    return f"{100 * sum(crossed) / len(crossed):.1f}"


bosque = treebank(args.data / "ud-bosque/pt_bosque-ud-dev.conllu.gz")
CORPORA = {
    "EWT": ("en", treebank(args.data / "ud-ewt/en_ewt-ud-dev.conllu.gz")),
    "CoNLL04": ("en", untokenised(args.data / "conll04/dev.json")),
    "CrossRE": ("en", untokenised(*sorted(args.data.glob("crossre/*-dev.json")))),
    "Bosque": ("pt", in_tens([sentence for part in bosque for sentence in part])),
}
abstracts = syntaxre.read(args.data / "chemprot/chemprot_development_abstracts.tsv.gz")
columns = [f"{name}{kind}" for name in CORPORA for kind in ("", ", marked")]
print("Precision / recall of the cuts")
print("| Splitter |", " | ".join(columns), "| ChemProt, lost | Seconds |")
print("|---" * (len(columns) + 3) + "|")
for name, split in SPLITTERS.items():
    start = time.process_time()
    cells = [
        score(split, *corpus, marks) for corpus in CORPORA.values() for marks in ([("", "")], MARKS)
    ]
    cells += [lost(split, abstracts[: args.abstracts]), f"{time.process_time() - start:.1f}"]
    print(f"| {name} |", " | ".join(cells), "|", flush=True)
