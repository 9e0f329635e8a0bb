"""B-cubed precision and recall of `Grouping`, on the gold mentions that have one id."""

from collections import Counter

from common import arguments

import syntaxre
from syntaxre import Document, Grouping, Span

args = arguments(__doc__)
CORPORA = {
    "Re-DocRED, test": "redocred/test_revised.json.gz",
    "CDR, training": "cdr/CDR_TrainingSet.PubTator.txt.gz",
    "CDR, test": "cdr/CDR_TestSet.PubTator.txt.gz",
    "BioRED, training": "biored/Train.PubTator.gz",
    "BioRED, test": "biored/Test.PubTator.gz",
}


def b_cubed(documents: list[Document], grouping: Grouping) -> str:
    """Within each document."""
    rows = []
    for number, gold in enumerate(documents):
        bare = gold.replace(entities=[Span(s.start, s.end, s.label) for s in gold.entities])
        both = zip(gold.entities, grouping(bare).entities, strict=True)
        rows += [(number, a.concepts, b.concepts) for a, b in both if len(a.concepts) == 1]
    shared, true, found = Counter(rows), Counter(r[:2] for r in rows), Counter(r[::2] for r in rows)
    precision = 100 * sum(shared[r] / found[r[::2]] for r in rows) / len(rows)
    recall = 100 * sum(shared[r] / true[r[:2]] for r in rows) / len(rows)
    return f"{precision:.2f} / {recall:.2f}"


same = Grouping(lambda document, span: f"{span.label}:{document.span_text(span)}")
for name, file in CORPORA.items():
    documents = syntaxre.read(args.data / file)
    figures = b_cubed(documents, same), b_cubed(documents, Grouping())
    print("{:20}the same type and text {}   Grouping {}".format(name, *figures), flush=True)
