"""100 sentences plus 100 that `suggest` picks, against 100 plus 100 drawn at random.

The pool is the sentences of CDR's training abstracts. A chemical and a disease in a sentence count
as related if their abstract has that fact, so most sentences hold no relation. The score is Rel+
of `extraction` on every third sentence of the test abstracts.
"""

import random
from pathlib import Path
from statistics import fmean
from tempfile import TemporaryDirectory

from common import MINILM, arguments

import syntaxre
from syntaxre import Document, Relation, Span

args = arguments(__doc__, seeds=3, count=100, first_epochs=20, second_epochs=10)


def sentences(name: str) -> list[Document]:
    found: dict[tuple[str, ...], Document] = {}
    for abstract in syntaxre.read(args.data / "cdr" / f"CDR_{name}Set.PubTator.txt.gz"):
        facts = {(fact.head, fact.tail) for fact in abstract.facts}
        for start, end in ((own.start, own.end) for own in abstract.sentences):
            inside = [s for s in abstract.entities if start <= s.start and s.end <= end]
            relations = [
                Relation(i, j, "CID")
                for i, head in enumerate(inside)
                for j, tail in enumerate(inside)
                if any((a, b) in facts for a in head.concepts for b in tail.concepts) and i != j
            ]
            spans = [Span(s.start - start, s.end - start, s.label) for s in inside]
            words = abstract.words[start:end]
            found[words] = Document(words, entities=spans, relations=relations, sentence_starts=[0])
    return [document.replace(id=str(i)) for i, document in enumerate(found.values())]


def related(documents: list[Document]) -> int:
    return sum(bool(document.relations) for document in documents)


pool, test = sentences("Training"), sentences("Test")[::3]
print(f"{related(pool)} of {len(pool)} sentences in the pool hold a relation", flush=True)
unlabelled = [document.replace(entities=(), relations=()) for document in pool]
scores: dict[str, list[float]] = {}
for seed in range(args.seeds):
    drawn = random.Random(seed).sample(pool, 2 * args.count)
    first, options = drawn[: args.count], {"val": None, "seed": seed}
    with TemporaryDirectory() as scratch:
        parent = Path(scratch, "first")
        model = syntaxre.train(
            "extraction", first, parent, backbone=MINILM, epochs=args.first_epochs, **options
        )
        suggested = [pool[int(d.id)] for d in syntaxre.suggest(model, unlabelled, args.count)]
        options |= {"start_from": parent, "epochs": args.second_epochs}
        for name, more in {
            "none": [],
            "random": drawn[args.count :],
            "suggested": suggested,
        }.items():
            if more:
                model = syntaxre.train("extraction", first + more, Path(scratch, name), **options)
            report = model.evaluate(test)
            scores.setdefault(name, []).append(report["f1"])
            figures = f"Rel+ {report['f1']:.1f}, entities {report['entity_f1']:.1f}"
            print(f"seed {seed}, {name}: {related(more)} related, {figures}", flush=True)
for name, own in scores.items():
    print(f"{name:10}{fmean(own):6.1f}")
