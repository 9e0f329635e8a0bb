"""eznlp 0.4's joint SpERT with an LSTM, the best of its published models for CoNLL04.

The epochs, the batch, the rates, the warm-up and the dropout are those that it publishes. Its
trainer casts on a GPU only, so bfloat16 is our addition, in its favour.
"""

import sys

import torch
from conll04 import BACKBONE, in_both_precisions, measure, read
from eznlp.dataset import Dataset
from eznlp.model import BertLikeConfig, EncoderConfig, ExtractorConfig, JointExtractionDecoderConfig
from eznlp.token import TokenSequence
from eznlp.training import LRLambda, Trainer, collect_params
from transformers import AutoModel, RobertaTokenizer

EPOCHS, BATCH, DROPOUT = 50, 48, 0.2


def chunk(entity):
    return entity[2], *entity[:2]


def entry(words, entities=(), triples=()):
    return {
        "tokens": TokenSequence.from_tokenized_text(words),
        "chunks": [*map(chunk, entities)],
        "relations": [(label, chunk(head), chunk(tail)) for head, label, tail in triples],
    }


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
    loader = torch.utils.data.DataLoader(data, BATCH, shuffle=True, collate_fn=data.collate)
    groups = [{"params": model.pretrained_parameters(), "lr": 1e-4}]
    optimizer = torch.optim.AdamW([*groups, {"params": collect_params(model, groups), "lr": 2e-3}])
    steps = EPOCHS * len(loader)
    rates = LRLambda.linear_decay_lr_with_warmup(steps // 5, steps)
    schedule = torch.optim.lr_scheduler.LambdaLR(optimizer, rates)
    trainer = Trainer(model, optimizer, schedule, True, device=torch.device("cpu"), grad_clip=5.0)
    trainer.forward_batch = torch.autocast("cpu", torch.bfloat16)(trainer.forward_batch)
    for _ in range(EPOCHS):
        print(trainer.train_epoch(loader), file=sys.stderr)

    def predict(texts):
        _, found = trainer.predict(Dataset([*map(entry, texts)], config, training=False))
        return [[((*h[1:], h[0]), label, (*t[1:], t[0])) for label, h, t in row] for row in found]

    return lambda: in_both_precisions(predict)


measure(train)
