"""Finding the relations that ChemProt's texts deny (its class CPR:10), by cue words."""

from collections import Counter

from common import arguments

import syntaxre

args, marker = arguments(__doc__), syntaxre.StatusMarker()
abstracts = syntaxre.read(args.data / "chemprot/chemprot_development_abstracts.tsv.gz")
links = [link for document in marker(abstracts) for link in document.relations]
gold, found = sum(r.label == "CPR:10" for r in links), [r for r in links if r.status == "negated"]
hits = sum(link.label == "CPR:10" for link in found)
print(f"ChemProt: precision {100 * hits / len(found):.1f}, recall {100 * hits / gold:.1f}")

news = syntaxre.read(args.data / "conll04/test.json")
print("CoNLL04's test gold:", dict(Counter(r.status for d in marker(news) for r in d.relations)))
