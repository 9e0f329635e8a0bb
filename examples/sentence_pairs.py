"""A sentence-pair classifier with Joint Fusion, under Hugging Face's ``Trainer``.

``python sentence_pairs.py FILE`` reads a CSV with the columns premise, hypothesis and label.
"""

import sys

import torch
from datasets import Dataset
from transformers import Trainer, TrainingArguments

from syntaxre import GraphCollator, JointFusion, SpacyParser, SyntaxGNN


class PairClassifier(torch.nn.Module):
    def __init__(self, encoder, classes):
        super().__init__()
        self.encoder, self.head = encoder, torch.nn.Linear(encoder.dim, classes)

    def forward(self, labels, **batch):
        words = self.encoder(batch).words  # [batch, words of both texts, dim]
        logits = self.head(words.sum(1) / batch["word_mask"].sum(1, keepdim=True))
        return {"loss": torch.nn.functional.cross_entropy(logits, labels), "logits": logits}


def train(pairs, backbone="google-bert/bert-base-uncased", dim=768, parser=None, **settings):
    parser = parser or SpacyParser()
    encoder = JointFusion(backbone, SyntaxGNN(dim))
    collator = GraphCollator(encoder.tokenizer, encoder.deprels, max_length=128)

    def encode(rows):  # parsed once, and kept in Arrow
        texts = parser(rows["premise"]), parser(rows["hypothesis"])
        encoded = [*map(collator.encode, *texts)]
        return {name: [row[name] for row in encoded] for name in encoded[0]}

    pairs = pairs.select_columns(["premise", "hypothesis", "label"]).class_encode_column("label")
    splits = pairs.map(encode, batched=True).train_test_split(0.2, seed=0)
    trainer = Trainer(
        PairClassifier(encoder, pairs.features["label"].num_classes),
        TrainingArguments(remove_unused_columns=False, **settings),
        data_collator=collator,
        train_dataset=splits["train"],
        eval_dataset=splits["test"],
        compute_metrics=lambda p: {"accuracy": (p.predictions.argmax(1) == p.label_ids).mean()},
    )
    trainer.train()
    return trainer


if __name__ == "__main__":
    print(train(Dataset.from_csv(sys.argv[1]), output_dir="pairs").evaluate())
