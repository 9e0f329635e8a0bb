"""A task of your own: the sentiment towards one marked target, read over the pruned tree.

A record is ``{"text": "The <e1>soup</e1> was cold.", "meta": {"label": "negative"}}``. Here:

    syntaxre train aspect_sentiment:AspectTask --train reviews.jsonl --out model
    syntaxre compare aspect_sentiment:AspectTask --train reviews.jsonl --out study
    echo "I loved the <e1>view</e1>." | syntaxre predict model --task aspect_sentiment:AspectTask
    syntaxre export model --out served --task aspect_sentiment:AspectTask
"""

import numpy as np
import torch
from torchmetrics.classification import MulticlassF1Score

from syntaxre import Example, InputError, Processor, Span, Task


class AspectProcessor(Processor):
    """One example a document. Its target is the marked span."""

    def __init__(self, collator, labels, marking, graph):
        super().__init__(collator, labels)
        self.marking, self.graph = marking, graph

    def examples(self, documents, purpose="train"):
        examples = []
        for document in documents:
            if len(document.entities) != 1:
                raise InputError("mark one target as <e1>...</e1>", document.where)
            if purpose != "predict":
                self.check_known([document.meta.get("label")], document)
            words = Span(0, len(document.words))
            size = sum(self.piece_counts(document, words)) + self.marking.size(document.entities)
            examples.append(Example(document, words, size, document.entities))
        return examples

    def collate(self, examples):
        spans = [example.targets for example in examples]
        batch = self.collator.spans(examples, spans, self.marking, self.graph)
        batch["gold"] = [example.document.meta.get("label") for example in examples]
        batch["labels"] = np.array(self.label_ids(batch["gold"]))
        return batch

    def decode(self, logits, batch, threshold):
        weights = np.exp(logits - logits.max(1, keepdims=True))
        return [(self.labels[row.argmax()], float(row.max() / row.sum())) for row in weights]

    def annotate(self, document, answers):
        [(_, (label, score))] = answers
        return document.replace(meta={**document.meta, "label": label, "score": score})


class AspectTask(Task):
    """Classifies the maxima over the sentence and over the target."""

    name = "aspect"
    default_model = "agcn+"
    processor_class = AspectProcessor

    def __init__(self, encoder, labels, *, graph="path+2", marking="markers", **options):
        super().__init__(encoder, labels, **options)
        collator = self.encoder.collator
        self.processor = self.processor_class(collator, self.labels, self.attach(marking), graph)
        self.classifier = torch.nn.Linear(2 * self.encoder.dim, len(self.labels))
        self.metric = MulticlassF1Score(len(self.labels))

    def forward(self, batch):
        words = self.encoded(batch).words  # [examples, words, dim]
        masks = batch["word_mask"], batch["span_masks"][:, 0]
        pooled = [words.masked_fill(~mask[..., None], -torch.inf).amax(1) for mask in masks]
        return self.classifier(self.dropout(torch.cat(pooled, 1)))

    def loss(self, logits, batch):
        return torch.nn.functional.cross_entropy(logits, batch["labels"])

    def score(self, predictions, batch):
        ids = [self.labels.index(label) for label, _ in predictions]
        self.metric.update(torch.tensor(ids, device=self.device), batch["labels"])
