"""`extraction` with default settings, as a model and as an int8 export, which $KEEP may hold."""

import os
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import torch
from conll04 import BACKBONE, measure

import syntaxre
from syntaxre import Document, Relation, Span


def document(words, entities, triples):
    relations = [Relation(entities.index(h), entities.index(t), label) for h, label, t in triples]
    return Document(words, entities=[Span(*entity) for entity in entities], relations=relations)


def predict(model, texts):
    found = []
    for answer in model.predict([*map(Document, texts)]):
        spans = [(span.start, span.end, span.label) for span in answer.entities]
        found.append([(spans[r.head], r.label, spans[r.tail]) for r in answer.relations])
    return found


def train(sentences):
    documents, seed = [document(*sentence) for sentence in sentences], torch.initial_seed()
    model = syntaxre.train("extraction", documents, folder / "model", backbone=BACKBONE, seed=seed)

    def ways():
        syntaxre.export(model, folder / "int8", int8=True)
        models = {"torch": model, "int8": syntaxre.load(folder / "int8")}
        return {name: partial(predict, own) for name, own in models.items()}

    return ways


with TemporaryDirectory() as scratch:
    folder = Path(os.environ.get("KEEP", scratch))
    measure(train)
