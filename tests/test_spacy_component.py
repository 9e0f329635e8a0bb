import shutil

import pytest
import spacy
from spacy.tokens import DocBin

import syntaxre
from syntaxre import SpacyParser
from syntaxre.parsing.preparation import Preparation
from tests import support

TEXT = "Microsoft  opened an office in Paris.\n\nIt is small."


@pytest.fixture
def nlp():
    return spacy.load(SpacyParser().nlp.path)


def add(nlp, name, label, folder):
    task = support.task(name, "agcn" if nlp.has_pipe("parser") else "plain")
    task.classifier.bias.data[getattr(task.processor, "tags", task.labels).index(label)] = 99
    task.processor.preparation = Preparation({"name": None})  # so parsing again would raise
    task.save_pretrained(folder)
    nlp.add_pipe("syntaxre", name=name + "_model", config={"model": str(folder)})


def test_relations_and_frames_survive_to_disk_and_docbin(nlp, tmp_path):
    add(nlp, "relation", "owns", tmp_path / "models" / "a")
    add(nlp, "srl", "B-ARG0", tmp_path / "models" / "b")
    nlp.to_disk(tmp_path / "pipeline")
    shutil.rmtree(tmp_path / "models")
    doc, empty = spacy.load(tmp_path / "pipeline").pipe([TEXT, ""])
    DocBin(docs=[doc], store_user_data=True).to_disk(tmp_path / "docs.spacy")
    [stored] = DocBin().from_disk(tmp_path / "docs.spacy").get_docs(nlp.vocab)

    for each in (doc, stored):
        tails = [each[r["tail"]["start"] : r["tail"]["end"]].text for r in each._.relations]
        assert tails == ["Paris", "Microsoft"]
        assert [each[frame["predicate"]].text for frame in each._.frames] == ["opened", "is"]
    assert empty._.relations == empty._.frames == []
    [document] = syntaxre.read(tmp_path / "docs.spacy")
    assert [document.span_text(document.entities[r.tail]) for r in document.relations] == tails


def test_entities_in_a_pipeline_without_a_parser(tmp_path):
    nlp = spacy.blank("en")
    add(nlp, "ner", "B-ORG", tmp_path)
    assert [(e.text, e.label_) for e in nlp("Zorbo  Hexa").ents] == [
        ("Zorbo", "ORG"),
        ("Hexa", "ORG"),
    ]
