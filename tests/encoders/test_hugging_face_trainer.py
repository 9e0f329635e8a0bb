import pytest
from datasets import Dataset

from examples import decoder_with_agcn, sentence_pairs
from examples.hugging_face_trainer import train
from syntaxre import Document, TreeControl
from tests.support import DIM, backbone, corpus, review, tokenizer


@pytest.mark.parametrize("model", ["agcn+", "late", "joint"])
def test_the_example_learns(model, backbone_folder, tmp_path):
    settings = {"output_dir": tmp_path, "use_cpu": True, "learning_rate": 5e-3, "report_to": []}
    settings |= {"num_train_epochs": 10, "save_strategy": "no"}
    trainer = train([*map(review, corpus(80))], model, backbone_folder, **settings)
    found = trainer.predict([*map(review, corpus(20, seed=1))])
    assert (found.predictions.argmax(1) == found.label_ids).mean() >= 0.9


def test_the_pair_classifier_learns_from_the_second_text(backbone_folder, tmp_path):
    rows = [
        {
            "premise": " ".join(a.words),
            "hypothesis": " ".join(b.words),
            "label": review(b).meta["label"],
        }
        for a, b in zip(corpus(120), corpus(120, seed=1), strict=True)
    ]

    def parser(texts):
        return TreeControl("chain")(map(Document.from_text, texts))

    settings = {"output_dir": tmp_path, "use_cpu": True, "learning_rate": 5e-3, "report_to": []}
    settings |= {"num_train_epochs": 15, "save_strategy": "no"}
    trainer = sentence_pairs.train(
        Dataset.from_list(rows), backbone_folder, DIM, parser, **settings
    )
    assert trainer.evaluate()["eval_accuracy"] >= 0.9


def test_the_decoder_learns(tmp_path):
    backbone("gpt2").save_pretrained(tmp_path)
    tokenizer().save_pretrained(tmp_path)
    assert decoder_with_agcn.train([*map(review, corpus(80))], tmp_path, 8, 5e-3)[1] >= 0.9
