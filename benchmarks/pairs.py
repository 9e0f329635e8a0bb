"""All pairs of CrossRE sentences with A-GCN on MiniLM-L6: one pass a sentence, or one a pair."""

import random
from collections.abc import Sequence
from functools import partial

import torch
from common import MINILM, arguments, backbone, show, side_by_side
from pytorch_lightning.utilities import move_data_to_device

from syntaxre import (
    AGCN,
    Document,
    RelationDataModule,
    RelationTask,
    SpacyParser,
    WordEncoder,
    read,
)
from syntaxre.data.batches import LengthBuckets

args = arguments(__doc__, sentences=32)
corpus = read(sorted((args.data / "crossre").glob("*-train.json")))
sample = random.Random(0).sample(corpus, args.sentences)
if args.offline:  # no parser; a chain has as many arcs as any tree
    sample = [d.replace(heads=[None, *range(len(d.words) - 1)]) for d in sample]
data = RelationDataModule(sample, val=None, parser=SpacyParser(), batch_size=32)
model, tokenizer = backbone(MINILM, args)
encoder = WordEncoder(model, AGCN(384, data.deprels, plus=False), tokenizer=tokenizer)
tasks = {
    "once a sentence": (RelationTask(encoder, data.labels, marking="none", encode_once=True), 4),
    "once a pair": (RelationTask(encoder, data.labels, marking="none", encode_once=False), 32),
}


def train(task: RelationTask, batch_size: int, documents: Sequence[Document]) -> None:
    optimizer = torch.optim.AdamW(task.train().parameters(), 1e-5, fused=True)
    examples = task.examples(documents)
    for indices in LengthBuckets([example.size for example in examples], batch_size):
        batch = move_data_to_device(task.collate([examples[i] for i in indices]), args.device)
        task.loss(task(batch), batch).backward()
        optimizer.step()
        optimizer.zero_grad()


def predict(task: RelationTask, batch_size: int, documents: Sequence[Document]) -> None:
    task.predict(documents, all_pairs=True, batch_size=batch_size)


documents = data.documents["train"]
pairs = len(tasks["once a pair"][0].examples(documents))
for work in (predict, train):
    works = {
        name: partial(work, task.to(args.device), size) for name, (task, size) in tasks.items()
    }
    # The first item warms up, and is one sentence only.
    seconds = side_by_side(args, works, [documents[:1], documents[1:]])
    show(f"{work.__name__}: {len(documents)} sentences, {pairs} pairs", seconds)
