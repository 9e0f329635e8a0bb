"""Time and peak memory from a JSON lines file of many parsed pairs to the first training steps."""

import resource
import tempfile
from itertools import cycle, islice
from pathlib import Path

from common import MINILM, arguments, backbone, clock, semeval
from pytorch_lightning import Trainer

from syntaxre import AGCN, RelationDataModule, RelationTask, WordEncoder, write

args = arguments(__doc__, pairs=1_000_000)
model, tokenizer = backbone(MINILM, args)
quiet = {f"enable_{name}": False for name in ("checkpointing", "progress_bar", "model_summary")}
with tempfile.TemporaryDirectory() as scratch:
    path = Path(scratch, "pairs.jsonl")
    write(islice(cycle(semeval(args)), args.pairs), path)
    start = clock(args)
    data = RelationDataModule(path, val=None, batch_size=32)
    encoder = WordEncoder(model, AGCN(384, data.deprels, plus=False), tokenizer=tokenizer)
    trainer = Trainer(accelerator=args.device.type, devices=1, max_steps=2, logger=False, **quiet)
    trainer.fit(RelationTask(encoder, data.labels, marking="markers"), data)
peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 2**20
print(f"{args.pairs:,} pairs: {clock(args) - start:.0f} s, {peak:.1f} GB")
