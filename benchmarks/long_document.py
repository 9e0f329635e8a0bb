"""Time and memory of an extraction model, the first argument, as one document grows tenfold.

The text is a thousand words of CoNLL04 again and again, so the work grows exactly as it does.
"""

import sys

from common import arguments, clock, peak

import syntaxre

model = syntaxre.load(sys.argv.pop(1))
model.predict_precision = "32-true"
args = arguments(__doc__, most=100_000)
words = [word for d in syntaxre.read(args.data / "conll04" / "test.json") for word in d.words]
model.predict(" ".join(words[:100]))
for size in (n for n in (1000, 10_000, 100_000) if n <= args.most):
    text, started = " ".join(words[:1000] * (size // 1000)), clock(args)
    [found] = model.predict([syntaxre.Document.from_text(text)])
    counts = f"{len(found.entities):8,} entities{len(found.relations):7,} relations"
    print(f"{size:7,} words{counts}{clock(args) - started:8.2f} s{peak():7.0f} MB", flush=True)
