"""A SemEval epoch on MiniLM-L6: A-GCN under a Trainer, against a usual transformers loop.

After each of our steps the usual loop takes one of its own, so that both meet the same machine.
"""

import random
from typing import Any

import torch
from common import MINILM, arguments, backbone, clock, semeval, show
from pytorch_lightning import Callback, Trainer

from syntaxre import AGCN, RelationDataModule, RelationTask, WordEncoder

args = arguments(__doc__, batches=250)
data = RelationDataModule(semeval(args), val=None, batch_size=32)
model, tokenizer = backbone(MINILM, args)
encoder = WordEncoder(model, AGCN(384, data.deprels, plus=False), tokenizer=tokenizer)
task = RelationTask(encoder, data.labels, marking="markers")

plain = backbone(MINILM, args)[0].train().to(args.device)
head = torch.nn.Linear(384, len(data.labels)).to(args.device)
weights = [*plain.parameters(), *head.parameters()]
optimizer = torch.optim.AdamW(weights, 3e-5, fused=True)


def marked(document: Any) -> str:
    """One piece for each of the four markers, as we have."""
    words = [*document.words]
    for entity, mark in zip(document.entities, "$#", strict=True):
        words[entity.start] = f"{mark} {words[entity.start]}"
        words[entity.end - 1] += f" {mark}"
    return " ".join(words)


shuffled = random.Random(0).sample(data.documents["train"], len(data.documents["train"]))
rows = [(tokenizer(marked(d)), data.labels.index(d.relations[0].label)) for d in shuffled]
usual_batches = [rows[start : start + 32] for start in range(0, len(rows), 32)]


def usual_step(number: int) -> None:
    encodings, labels = zip(*usual_batches[number], strict=True)
    inputs = tokenizer.pad([*encodings], return_tensors="pt").to(args.device)
    logits = head(plain(**inputs).last_hidden_state[:, 0])
    torch.nn.functional.cross_entropy(logits, torch.tensor(labels, device=args.device)).backward()
    torch.nn.utils.clip_grad_norm_(weights, 1.0)
    optimizer.step()
    optimizer.zero_grad()


class Interleaved(Callback):
    def on_train_epoch_start(self, trainer: Trainer, task: Any) -> None:
        self.seconds = {"A-GCN": 0.0, "usual loop": 0.0}
        self.since = clock(args)

    def on_train_batch_end(self, trainer: Trainer, task: Any, out: Any, batch: Any, i: int) -> None:
        middle = clock(args)
        usual_step(i)
        self.seconds["A-GCN"] += middle - self.since
        self.since = clock(args)
        self.seconds["usual loop"] += self.since - middle


timer = Interleaved()
trainer = Trainer(
    accelerator=args.device.type,
    devices=1,
    max_epochs=1,
    limit_train_batches=args.batches,
    gradient_clip_val=1.0,
    callbacks=[timer],
    logger=False,
    enable_checkpointing=False,
    enable_progress_bar=False,
    enable_model_summary=False,
)
trainer.fit(task, data)
show(f"{args.batches} of the epoch's {len(usual_batches)} batches", timer.seconds)

lengths = {
    "A-GCN": [batch["attention_mask"].sum(1).tolist() for batch in trainer.train_dataloader],
    "usual loop": [[len(row.input_ids) for row, _ in batch] for batch in usual_batches],
}
print("Padded over real pieces, in the whole epoch")
for name, batches in lengths.items():
    print(f"  {name:34}{sum(len(b) * max(b) for b in batches) / sum(map(sum, batches)):.3f} x")
