"""An encoder and a `Graph` in a model of your own, under Hugging Face's ``Trainer``.

``python hugging_face_trainer.py FILE`` classifies parsed documents by their ``meta["label"]``.
"""

import sys

import torch
from transformers import Trainer, TrainingArguments

import syntaxre


class Classifier(torch.nn.Module):
    def __init__(self, encoder, labels):
        super().__init__()
        self.encoder, self.labels = encoder, labels
        self.head = torch.nn.Linear(encoder.dim, len(labels))

    def collate(self, documents):
        labels = [self.labels.index(document.meta["label"]) for document in documents]
        return {**self.encoder.collate(documents), "labels": torch.tensor(labels)}

    def forward(self, labels, **batch):
        words, mask = self.encoder(batch).words, batch["word_mask"]
        logits = self.head(words.sum(1) / mask.sum(1, keepdim=True))
        return {"loss": torch.nn.functional.cross_entropy(logits, labels), "logits": logits}


def train(source, model="agcn+", backbone="sentence-transformers/all-MiniLM-L6-v2", **settings):
    data = syntaxre.DataModule(source)
    classifier = Classifier(syntaxre.build_encoder(model, backbone, data.deprels), data.labels)
    trainer = Trainer(
        classifier,
        TrainingArguments(remove_unused_columns=False, **settings),
        data_collator=classifier.collate,
        train_dataset=data.documents["train"],
        eval_dataset=data.documents["val"],
    )
    trainer.train()
    return trainer


if __name__ == "__main__":
    print(train(sys.argv[1]).evaluate())
