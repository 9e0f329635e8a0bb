"""A sentence-pair classifier with Joint Fusion, under Hugging Face's ``Trainer``.

``python sentence_pairs.py FILE`` reads a CSV with the columns premise, hypothesis and label.
"""

import sys

from datasets import Dataset
from transformers import (
    AutoModelForSequenceClassification,
    AutoTokenizer,
    Trainer,
    TrainingArguments,
)

from syntaxre import GraphCollator, SpacyParser, SyntaxGNN, fuse


def train(pairs, backbone="google-bert/bert-base-uncased", dim=768, parser=None, **settings):
    parser = parser or SpacyParser()
    collator = GraphCollator(AutoTokenizer.from_pretrained(backbone), (), max_length=128)

    def encode(rows):  # parsed once, and kept in Arrow
        texts = parser(rows["premise"]), parser(rows["hypothesis"])
        encoded = [*map(collator.encode, *texts)]
        return {name: [row[name] for row in encoded] for name in encoded[0]}

    pairs = pairs.select_columns(["premise", "hypothesis", "label"]).class_encode_column("label")
    splits = pairs.map(encode, batched=True).train_test_split(0.2, seed=0)
    classes = pairs.features["label"].num_classes
    model = AutoModelForSequenceClassification.from_pretrained(backbone, num_labels=classes)
    trainer = Trainer(
        fuse(model, SyntaxGNN(dim)),
        TrainingArguments(**settings),
        data_collator=collator,
        train_dataset=splits["train"],
        eval_dataset=splits["test"],
        compute_metrics=lambda p: {"accuracy": (p.predictions.argmax(1) == p.label_ids).mean()},
    )
    trainer.train()
    return trainer


if __name__ == "__main__":
    print(train(Dataset.from_csv(sys.argv[1]), output_dir="pairs").evaluate())
