"""How `kg` grows with the corpus, how quick its page is, and what a long document costs a model."""

import random
import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

from common import MINILM, arguments, backbone, clock, peak

import syntaxre
from syntaxre import Document, Relation, Span

sys.path.append(str(Path(__file__).parents[1]))
from tests.knowledge.tab import Tab

args, rng = arguments(__doc__, documents=100_000, words=10_000, concepts=300), random.Random(0)
# A process counts its parent's memory as its own peak, so the command reports what it holds.
COMMAND = """
import atexit, sys, time
from syntaxre.cli.main import main
def report():
    peak = [line.split()[1] for line in open("/proc/self/status") if "VmHWM" in line][0]
    print(f"{time.process_time():6.1f} s  {int(peak) / 1024:4.0f} MB")
atexit.register(report)
main(sys.argv[1:])
"""


def sentence(number: int) -> Document:
    """One of 2,500 facts."""
    words = [f"drug{rng.randrange(50)}", "caused", f"illness{rng.randrange(50)}", "in", "rats", "."]
    spans, relations = (
        [Span(0, 1, "Chemical"), Span(2, 3, "Disease")],
        [Relation(0, 1, "CID", rng.random())],
    )
    return Document(words, entities=spans, relations=relations, id=str(number))


with TemporaryDirectory() as folder:
    for count in (args.documents // 10, args.documents):
        syntaxre.write(map(sentence, range(count)), file := Path(folder, "found.jsonl"))
        print(f"kg over {count:9,} documents", end="", flush=True)
        command = [sys.executable, "-c", COMMAND, "kg", file, "--out", Path(folder, "graph.html")]
        subprocess.run(command, check=True, stderr=subprocess.DEVNULL)

with TemporaryDirectory() as folder:
    gold = [args.data / "redocred/test_revised.json.gz", args.data / "biored/Train.PubTator.gz"]
    graph, page = syntaxre.KnowledgeGraph(syntaxre.stream(gold)), Path(folder, "graph.html")
    graph.save(page)
    print(f"A page of {len(graph.edges):,} facts has {page.stat().st_size / 1e6:.0f} MB")
    tab, spent = Tab(Path(folder, "profile")), 0.0
    tab.send("Performance.enable", timeDomain="threadTicks")
    steps = {
        "opening": lambda: tab.open(page),
        "a search": lambda: tab.type("#search", "united states"),
        "its largest node": tab.enter,
    }
    for name, step in steps.items():
        step()
        metrics = {m["name"]: m["value"] for m in tab.send("Performance.getMetrics")["metrics"]}
        print(f"  {name:20}{metrics['TaskDuration'] - spent:6.2f} s")
        spent = metrics["TaskDuration"]
    tab.close()

abstracts = syntaxre.read(args.data / "cdr" / "CDR_TestSet.PubTator.txt.gz")
words = [word for abstract in abstracts for word in abstract.words][: args.words]
spans = [
    Span(i, i + 1, None, None, [str(rng.randrange(args.concepts))]) for i in range(0, len(words), 5)
]
document = Document(words, entities=spans, sentence_starts=range(0, len(words), 25))
model, tokenizer = backbone(MINILM, args)
task = syntaxre.FactTask(syntaxre.WordEncoder(model, tokenizer=tokenizer), ["CID"], threshold=0.99)
task.predict_precision = "32-true"
before, started = peak(), clock(args)
task.predict(document)
cost = f"{clock(args) - started:.0f} s, and {peak() - before:.0f} MB beside the model"
print(f"{len(words):,} words with {len(spans):,} mentions: {cost}")
