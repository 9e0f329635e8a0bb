"""gliner 0.2.29 with its relations layer, from the bare backbone and not from a model of theirs.

The model and the loss are those of its ``config_relex.yaml``. That file's 15,000 steps are for
pretraining, so we take 30 epochs, or 10 of the whole corpus, at the rate that its trainer has by
default. Every sentence is shown all labels, in plain words, and the threshold for relations is
chosen on dev.
"""

from functools import partial
from itertools import accumulate
from tempfile import TemporaryDirectory

from conll04 import BACKBONE, BF16, f1, in_each_precision, measure, read
from gliner import GLiNER

EPOCHS, MOST_STEPS, BATCH = 30, 1160, 8
TYPES = {"Peop": "person", "Org": "organization", "Loc": "location", "Other": "other"}
LABELS = {
    "Work_For": "works for",
    "Kill": "killed",
    "OrgBased_In": "based in",
    "Live_In": "lives in",
    "Located_In": "located in",
}
CODES = {name: code for code, name in (TYPES | LABELS).items()}


def example(words, entities, triples):
    return {
        "tokenized_text": words,
        "ner": [[start, end - 1, TYPES[label]] for start, end, label in entities],
        "relations": [[entities.index(h), entities.index(t), LABELS[k]] for h, k, t in triples],
        "ner_labels": [*TYPES.values()],
        "rel_labels": [*LABELS.values()],
    }


def train(sentences):
    shape = {"hidden_size": 768, "dropout": 0.3, "max_width": 12, "span_mode": "markerV0"}
    relations = {"relations_layer": "none", "augment_data_prob": 0.0}
    model = GLiNER.from_config({"model_name": BACKBONE, **shape, **relations})
    model.data_processor.words_splitter = split
    with TemporaryDirectory() as folder:
        model.train_model(
            [example(*sentence) for sentence in sentences],
            None,
            output_dir=folder,
            max_steps=min(EPOCHS * -(-len(sentences) // BATCH), MOST_STEPS),
            per_device_train_batch_size=BATCH,
            lr_scheduler_type="cosine",
            warmup_ratio=0.05,
            focal_loss_alpha=0.75,
            weight_decay=0.1,
            others_weight_decay=0.01,
            max_grad_norm=10.0,
            optim="adamw_torch_fused",  # in its favour: its default is slower on a CPU
            bf16=BF16,
            use_cpu=True,
            dataloader_num_workers=0,
            save_strategy="no",
        ).accelerator.unwrap_model(model, keep_fp32_wrapper=False)

    def predict(texts, threshold):
        names = [*TYPES.values()], [*LABELS.values()]
        _, found = model.inference([*map(" ".join, texts)], *names, relation_threshold=threshold)
        return [
            [
                (entity(r["head"], words), CODES[r["relation"]], entity(r["tail"], words))
                for r in row
            ]
            for words, row in zip(texts, found, strict=True)
        ]

    def ways():
        tried = [
            in_each_precision(partial(predict, threshold=t)) for t in (0.1, 0.3, 0.5, 0.7, 0.9)
        ]
        return max(tried, key=lambda way: f1([*way.values()][-1], read("dev")))

    return ways


def split(text):
    """The corpus's own words."""
    words = text.split(" ")
    for word, end in zip(words, accumulate(len(word) + 1 for word in words), strict=True):
        yield word, end - len(word) - 1, end - 1


def entity(found, words):
    text = " ".join(words)
    first, last = (text.count(" ", 0, found[side]) for side in ("start", "end"))
    return first, last + 1, CODES[found["type"]]


measure(train)
