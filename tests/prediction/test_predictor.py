import sys
import warnings
from concurrent.futures import ThreadPoolExecutor

import pytest

import syntaxre
from syntaxre import Document, Frame, InputError, InputWarning, NERDataModule, Span
from syntaxre.parsing.preparation import Preparation
from tests import support
from tests.support import corpus, sentence


@pytest.fixture
def faulty(tmp_path):
    syntaxre.write(corpus(6), path := tmp_path / "a.jsonl")
    lines = path.read_text().splitlines()
    path.write_text("\n".join([*lines[:4], '{"words": ["a"], "heads": [0]}', *lines[4:]]))
    return path


def ids_until_fault(documents, message):
    ids = []
    with pytest.raises(InputError, match=message):
        ids.extend(document.id for document in documents)
    return ids


def test_everything_before_a_fault_comes_first(faulty):
    assert ids_until_fault(support.task().stream(faulty), "a.jsonl:5") == [*"0123"]


def test_so_it_does_if_only_the_model_finds_the_fault(monkeypatch):
    monkeypatch.setattr(syntaxre.limits, "DOCUMENT_PAIRS", 5)
    crowded = sentence(entities=[Span(i, i + 1) for i in range(3)], relations=(), id="x")
    documents, task = [*corpus(3), crowded, *corpus(2)], support.task()
    assert ids_until_fault(task.stream(documents), "over the limit") == [*"012"]
    found = task.predict(documents, skip_faults=(faults := []).append)
    assert ([d.id for d in found], [f.where for f in faults]) == ([*"01201"], ["document 'x'"])


def test_a_fault_of_the_setup_is_no_bad_record():
    task = support.task()
    task.processor.preparation = Preparation({"name": None})
    with pytest.raises(InputError, match="parser of your own"):
        task.predict(["Mia runs."], skip_faults=True)


def test_skipped_records_are_named_counted_and_stand_beside_the_score(faulty):
    task = support.task("ner")
    with pytest.warns(InputWarning) as caught:
        assert len(task.predict(faulty, skip_faults=True)) == 6
    assert [str(w.message).split(":")[-1] for w in caught][1] == " 1"
    assert "a.jsonl:5" in str(caught[0].message)
    with pytest.warns(InputWarning):
        assert task.evaluate(faulty, skip_faults=True) == task.evaluate(corpus(6)) | {"skipped": 1}
    with pytest.warns(InputWarning):
        assert len(NERDataModule(faulty, None, skip_faults=True).documents["train"]) == 6
    with pytest.warns(InputWarning):
        assert syntaxre.read(faulty, skip_faults=True) == corpus(6)


def test_a_stray_marker_costs_one_text_and_plain_text_has_none():
    task, texts = support.task("ner", "plain"), ["Mia runs.", "Write <e1> here.", "Ode too."]
    with pytest.warns(InputWarning, match="<texts>:2|left out: 1"):
        assert len(task.predict(texts, skip_faults=True)) == 2
    assert [d.text for d in task.predict(map(Document.from_text, texts))] == texts


def test_threads_get_the_answers_and_scores_of_one_after_training():
    task = support.task(dropout=0.5).train()
    corpora = [corpus(12, seed) for seed in range(8)]

    def both(documents):
        return task.predict(documents, batch_size=2), task.evaluate(documents, batch_size=2)

    expected, interval = [*map(both, corpora)], sys.getswitchinterval()
    sys.setswitchinterval(1e-5)
    try:
        with ThreadPoolExecutor(4) as pool:
            assert [*pool.map(both, corpora)] == expected
    finally:
        sys.setswitchinterval(interval)
    assert all(module.training for module in task.modules())


def test_work_is_bounded_by_pairs_and_by_pieces(monkeypatch):
    task, held = support.task(model="plain"), []
    examples = task.processor.examples
    monkeypatch.setattr(task.processor, "examples", lambda *a: held.append(len(examples(*a))) or [])
    crowded = Document(["a"] * 40, entities=[Span(i, i + 1) for i in range(40)])
    task.predict([crowded] * 40)
    assert sum(held) == 40 * 40 * 39
    assert max(held) < 22_000

    task, rows = support.task("srl", "plain"), []
    task.encoder.register_forward_pre_hook(lambda _, a: rows.append(len(a[0]["input_ids"])))
    [found] = task.predict(Document(["a"] * 512, frames=map(Frame, range(16))), batch_size=16)
    assert len(found.frames) == 16
    assert max(rows) <= 3 * 16  # windows overlap by half


@pytest.fixture
def tagger():
    def find(documents):
        spans = [Span(0, 1, "PERSON"), Span(2, 4, "FIRM")]
        return [document.replace(entities=spans) for document in documents]

    return find


def test_gold_entities_are_kept_with_a_warning_or_replaced(tagger):
    task = support.task()
    with pytest.warns(InputWarning, match="--replace-entities"):
        assert task.predict(sentence(), entities=tagger)[0].entities == sentence().entities
    with warnings.catch_warnings(action="error"):
        [found] = task.predict(sentence(), entities=tagger, replace_entities=True)
    assert [span.label for span in found.entities] == ["PERSON", "FIRM"]
    with pytest.raises(InputError, match="needs a model"):
        task.predict(sentence(), replace_entities=True)


def test_unknown_entity_types_are_named_and_can_be_mapped(tagger):
    task = support.task(type_pairs=[("PER", "ORG")])
    task.classifier.bias.data[task.labels.index("owns")] = 99
    options = {"entities": tagger, "replace_entities": True}
    with pytest.warns(InputWarning, match="types FIRM, PERSON, but only ORG, PER.*--type-map"):
        assert task.predict(sentence(), **options)[0].relations == ()
    with warnings.catch_warnings(action="error"):
        [found] = task.predict(sentence(), **options, type_map={"PERSON": "PER", "FIRM": "ORG"})
    assert [(r.head, r.tail, r.label) for r in found.relations] == [(0, 1, "owns")]


def test_an_entity_models_folder_is_loaded_once_until_it_changes(tmp_path, monkeypatch):
    loads, load = [], syntaxre.load
    monkeypatch.setattr(syntaxre, "load", lambda folder: loads.append(folder) or load(folder))
    for crf in (True, False):
        support.task("ner", crf=crf).save_pretrained(tmp_path, overwrite=True)
        for _ in range(2):
            support.task().predict(sentence(entities=(), relations=()), entities=tmp_path)
    assert len(loads) == 2
