"""flair's tagger and relation classifier, for `chains.py`, which runs this in flair's environment.

It reads a job as JSON from stdin, and prints what it finds on its last line.
"""

import json
import sys
import time
from tempfile import TemporaryDirectory

import flair
import torch
from flair.data import Corpus, Relation, Sentence
from flair.embeddings import TransformerDocumentEmbeddings, TransformerWordEmbeddings
from flair.models import RelationClassifier, SequenceTagger
from flair.trainers import ModelTrainer


def labelled(words: list[str], entities: list, relations: list) -> Sentence:
    sentence = Sentence(words)
    for start, end, kind in entities:
        sentence[start:end].add_label("ner", kind)
    for head, label, tail in relations:
        Relation(sentence[head[0] : head[1]], sentence[tail[0] : tail[1]]).add_label("rel", label)
    return sentence


def fit(model: flair.nn.Model, corpus: Corpus, epochs: int, batch: int) -> None:
    with TemporaryDirectory() as folder:
        ModelTrainer(model, corpus).fine_tune(
            folder,
            learning_rate=job["lr"],
            decoder_learning_rate=job["new_lr"],
            mini_batch_size=batch,
            max_epochs=epochs,
            save_final_model=False,
        )


def mention(span: flair.data.Span) -> list:
    return [span[0].idx - 1, span[-1].idx, span.get_label("ner").value]


job, started = json.load(sys.stdin), time.process_time()
torch.set_num_threads(1)
flair.set_seed(0)
corpus = Corpus([labelled(*row) for row in job["train"]], sample_missing_splits=False)
tagger = SequenceTagger(
    TransformerWordEmbeddings(job["backbone"]),
    corpus.make_label_dictionary("ner"),
    "ner",
    use_rnn=False,
    use_crf=False,
    reproject_embeddings=False,
)
fit(tagger, corpus, *job["tagger"])
classifier = RelationClassifier(
    TransformerDocumentEmbeddings(job["backbone"]),
    corpus.make_label_dictionary("rel"),
    "rel",
    "ner",
    {(head[2], tail[2]) for *_, relations in job["train"] for head, _, tail in relations},
    max_allowed_tokens_between_entities=None,
)
pairs = classifier.transform_dataset(corpus.train)
fit(classifier, Corpus(pairs, sample_missing_splits=False), *job["classifier"])
seconds = time.process_time() - started

test = [Sentence(words) for words, *_ in job["test"]]
tagger.predict(test)
classifier.predict(test)
found = [
    (
        [mention(span) for span in sentence.get_spans("ner")],
        [
            (mention(label.data_point.first), label.value, mention(label.data_point.second))
            for label in sentence.get_labels("rel")
            if label.value != classifier.zero_tag_value
        ],
    )
    for sentence in test
]
print(json.dumps([seconds, found]))
