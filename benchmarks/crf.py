"""The CRF's share of an SRL training step on MiniLM-L6. $SYNTAXRE_EWT holds the EWT roles."""

import os
from pathlib import Path

import torch
from common import MINILM, arguments, backbone, show, side_by_side
from pytorch_lightning.utilities import move_data_to_device

from syntaxre import SRLDataModule, SRLTask, WordEncoder
from syntaxre.data.batches import LengthBuckets

args = arguments(__doc__, batches=10)
data = SRLDataModule(
    Path(os.environ.get("SYNTAXRE_EWT", "ewt"), "train.jsonl"), val=None, batch_size=32
)
model, tokenizer = backbone(MINILM, args)
task = SRLTask(WordEncoder(model, tokenizer=tokenizer), data.labels).to(args.device)
optimizer = torch.optim.AdamW(task.parameters(), 1e-5, fused=True)
examples = data.examples(task, "train")
order = [*LengthBuckets([example.size for example in examples], 32, shuffle=True)][: args.batches]
batches = [
    move_data_to_device(task.collate([examples[i] for i in ids]), args.device) for ids in order
]


def step(batch: dict) -> None:
    task.loss(task(batch), batch).backward()
    optimizer.step()
    optimizer.zero_grad()


def crf(batch: dict) -> None:
    shape = (*batch["labels"].shape, len(task.processor.tags))
    task.loss(torch.randn(shape, device=args.device, requires_grad=True), batch).backward()


show(
    f"{len(task.processor.tags)} tags",
    side_by_side(args, {"whole step": step, "CRF": crf}, batches),
)
