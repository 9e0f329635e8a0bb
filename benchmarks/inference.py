"""`predict` with BERT-base on parsed SemEval sentences, with A-GCN and without syntax."""

from common import BERT, arguments, backbone, semeval, show, side_by_side

from syntaxre import AGCN, RelationDataModule, RelationTask, WordEncoder

args = arguments(__doc__, batches=8, rounds=3)
data = RelationDataModule(semeval(args, "test"), val=None, batch_size=32)
model, tokenizer = backbone(BERT, args)
works = {}
for name, gnn in {"no syntax": None, "A-GCN": AGCN(768, data.deprels, plus=False)}.items():
    encoder = WordEncoder(model, gnn, tokenizer=tokenizer)
    task = RelationTask(encoder, data.labels, marking="markers").to(args.device)
    task.predict_precision = "32-true"
    works[name] = task.predict
# Batches of like length, from short to long, as a whole file gives them.
ranked = sorted(data.documents["train"], key=lambda document: len(document.words))
stride = len(ranked) // args.batches
batches = [ranked[start + stride // 2 :][:16] for start in range(0, stride * args.batches, stride)]
show("Batches of 16", side_by_side(args, works, batches, args.rounds))
