"""An extractor's cost on input that is hard to bound: a crowded sentence, and no punctuation.

The first argument is the folder of a model that was trained on CoNLL04.
"""

import multiprocessing
import sys
from tempfile import TemporaryDirectory

from common import MINILM, arguments, clock, peak

import syntaxre
from syntaxre import Document, Relation, Span

folder = sys.argv.pop(1)
args = arguments(__doc__, words=1200)
words = [w for d in syntaxre.read(args.data / "conll04/test.json") for w in d.words if w.isalpha()]


def train_on_a_sentence_with(count: int) -> None:
    entities = [Span(2 * i, 2 * i + 1, "thing") for i in range(count)]
    relations = [Relation(i, i + 1, "next") for i in range(0, count - 1, 2)]
    sentence = Document(words[: 2 * count], entities=entities, relations=relations)
    with TemporaryDirectory() as out:
        syntaxre.train(
            "extraction", [sentence], out, backbone=MINILM, val=0, epochs=1, max_time="20s"
        )
    print(f"training on a sentence with {count:4} entities{peak():7.0f} MB", flush=True)


for count in (10, 120, 300):  # each in its own process, which has its own peak
    child = multiprocessing.get_context("fork").Process(
        target=train_on_a_sentence_with, args=[count]
    )
    child.start()
    child.join()

model = syntaxre.load(folder)
model.predict(" ".join(words[:100]))
for times in (1, 10):
    started = clock(args)
    [found] = model.predict([Document.from_text(" ".join(words[: args.words] * times))])
    counts = f"{len(found.words):7,} words in {len(found.sentences)} sentence"
    print(f"{counts}{len(found.entities):7,} entities{clock(args) - started:8.1f} s", flush=True)
