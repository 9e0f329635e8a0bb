"""How fast each model starts to learn: SemEval validation F1 after a few steps on MiniLM-L6."""

import logging

import torch
from common import MINILM, arguments, backbone
from pytorch_lightning import Trainer

from syntaxre import RelationDataModule, RelationTask, SpacyParser, build_encoder

args = arguments(__doc__, steps=150, seed=0)
logging.getLogger("pytorch_lightning").setLevel(logging.WARNING)
data = RelationDataModule(
    args.data / "semeval" / "TRAIN_FILE.TXT", parser=SpacyParser(), batch_size=32
)
deprels = data.deprels
quiet = {f"enable_{name}": False for name in ("checkpointing", "progress_bar", "model_summary")}


def score(model: str, torch_start: bool = False) -> float:
    loaded, tokenizer = backbone(MINILM, args)
    torch.manual_seed(args.seed)
    encoder = build_encoder(model, loaded, deprels, tokenizer=tokenizer)
    task = RelationTask(encoder, data.labels, lr=2e-4, new_lr=2e-4)
    if torch_start:
        torch.nn.init.normal_(encoder.gnn.edge_types.weight)
        for layer in encoder.gnn.layers:
            layer.linear.reset_parameters()
    torch.manual_seed(args.seed)  # the same batches for all models
    Trainer(
        accelerator=args.device.type,
        devices=1,
        max_epochs=1,
        limit_train_batches=args.steps,
        gradient_clip_val=1.0,
        logger=False,
        **quiet,
    ).fit(task, data)
    return task.reports["val"]["f1"]


print(f"F1 after {args.steps} steps")
for model in ("plain", "agcn"):
    print(f"  {model:34}{score(model):6.1f}", flush=True)
print(f"  {'agcn, with the start of torch':34}{score('agcn', True):6.1f}", flush=True)
