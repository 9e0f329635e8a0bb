"""A-GCN on top of a decoder such as GPT-2, in a plain training loop.

``python decoder_with_agcn.py FILE`` classifies parsed documents by their ``meta["label"]``.
"""

import sys

import torch
from torch.utils.data import DataLoader
from transformers import AutoModel, AutoTokenizer

from syntaxre import AGCN, GraphCollator, pool_words, read


class Classifier(torch.nn.Module):
    def __init__(self, name, deprels, classes):
        super().__init__()
        self.decoder = AutoModel.from_pretrained(name)
        self.agcn = AGCN(self.decoder.config.hidden_size, deprels)
        self.head = torch.nn.Linear(self.agcn.dim, classes)

    def forward(self, batch):
        pieces = self.decoder(batch["input_ids"], attention_mask=batch["attention_mask"])[0]
        words = pool_words(pieces, batch["word_ids"], "last")  # only it has seen the whole word
        words = self.agcn(words, batch["graph"])  # the tree lets a word see later ones too
        return self.head(words.sum(1) / batch["word_mask"].sum(1, keepdim=True))


def train(documents, name="openai-community/gpt2", epochs=3, lr=5e-5, device="cpu"):
    """The model, and its accuracy on the fifth of the documents that it did not train on."""
    deprels = sorted({label for document in documents for label in document.deprels})
    classes = sorted({document.meta["label"] for document in documents})
    collator = GraphCollator(AutoTokenizer.from_pretrained(name), deprels, max_length=128)
    rows = [collator.encode(d) | {"label": classes.index(d.meta["label"])} for d in documents]

    def batches(some):
        for batch in DataLoader(some, batch_size=8, shuffle=True, collate_fn=collator):
            yield {key: value.to(device) for key, value in batch.items()}

    model = Classifier(name, deprels, len(classes)).to(device).train()
    optimizer = torch.optim.AdamW(model.parameters(), lr)
    for _ in range(epochs):
        for batch in batches([row for number, row in enumerate(rows) if number % 5]):
            torch.nn.functional.cross_entropy(model(batch), batch["labels"]).backward()
            optimizer.step()
            optimizer.zero_grad()
    with torch.no_grad():
        right = [model.eval()(b).argmax(1) == b["labels"] for b in batches(rows[::5])]
    return model, torch.cat(right).float().mean().item()


if __name__ == "__main__":
    print(f"accuracy {train(read(sys.argv[1]))[1]:.1%}")
