"""eznlp 0.4's joint SpERT with an LSTM, the best of its published models for CoNLL04.

The epochs, the batch, the rates, the warm-up and the dropout are those that it publishes. Four
changes make it faster on a CPU, in its favour: bfloat16, fused AdamW, a cheaper way to pad spans,
and each batch read in parts of like length, whose gradients it sums.
"""

import sys

import torch
from conll04 import BACKBONE, BF16, in_each_precision, measure, read
from eznlp.dataset import Dataset
from eznlp.model import BertLikeConfig, EncoderConfig, ExtractorConfig, JointExtractionDecoderConfig
from eznlp.token import TokenSequence
from eznlp.training import LRLambda, Trainer, collect_params
from torch.utils.data import DataLoader
from transformers import AutoModel, RobertaTokenizer

EPOCHS, BATCH, PARTS, DROPOUT = 50, 48, 6, 0.2


def chunk(entity):
    return entity[2], *entity[:2]


def entry(words, entities=(), triples=()):
    return {
        "tokens": TokenSequence.from_tokenized_text(words),
        "chunks": [*map(chunk, entities)],
        "relations": [(label, chunk(head), chunk(tail)) for head, label, tail in triples],
    }


def pad_sequence(rows, batch_first, padding_value):
    """torch's, whose backward pass copies the whole result once for each row."""
    width = max(map(len, rows))
    gaps = (row.new_full((width - len(row), *row.shape[1:]), padding_value) for row in rows)
    return torch.stack([*map(torch.cat, zip(rows, gaps, strict=True))], 0 if batch_first else 1)


def parts(sentences):
    lengths = torch.tensor([len(sentence.words) for sentence in sentences])
    for batch in torch.randperm(len(sentences)).split(BATCH):
        yield from (part.tolist() for part in batch[lengths[batch].argsort()].tensor_split(PARTS))


def train(sentences):
    dropouts = {"hidden_dropout_prob": DROPOUT, "attention_probs_dropout_prob": DROPOUT}
    config = ExtractorConfig(
        JointExtractionDecoderConfig(),
        ohots=None,
        bert_like=BertLikeConfig(
            tokenizer=RobertaTokenizer.from_pretrained(BACKBONE, add_prefix_space=True),
            bert_like=AutoModel.from_pretrained(BACKBONE, **dropouts),
            freeze=False,
        ),
        intermediate2=EncoderConfig(arch="LSTM", hid_dim=200, in_drop_rates=(0.5, 0.0, 0.0)),
    )
    data = Dataset([entry(*sentence) for sentence in sentences], config)
    data.build_vocabs_and_dims([entry(s.words) for s in (*read("dev"), *read("test"))])  # lengths
    model = config.instantiate()
    groups = [{"params": model.pretrained_parameters(), "lr": 1e-4}]
    groups.append({"params": collect_params(model, groups), "lr": 2e-3})
    optimizer = torch.optim.AdamW(groups, fused=True)
    steps = EPOCHS * -(-len(data) // BATCH) * PARTS  # its schedule counts the parts
    rates = LRLambda.linear_decay_lr_with_warmup(steps // 5, steps)
    schedule = torch.optim.lr_scheduler.LambdaLR(optimizer, rates)
    trainer = Trainer(model, optimizer, schedule, True, PARTS, torch.device("cpu"), grad_clip=5.0)
    trainer.forward_batch = torch.autocast("cpu", torch.bfloat16, BF16)(trainer.forward_batch)
    for _ in range(EPOCHS):
        loader = DataLoader(data, batch_sampler=[*parts(sentences)], collate_fn=data.collate)
        print(trainer.train_epoch(loader), file=sys.stderr)

    def predict(texts):
        _, found = trainer.predict(Dataset([*map(entry, texts)], config, training=False))
        return [[((*h[1:], h[0]), label, (*t[1:], t[0])) for label, h, t in row] for row in found]

    return lambda: in_each_precision(predict)


torch.nn.utils.rnn.pad_sequence = pad_sequence
measure(train)
