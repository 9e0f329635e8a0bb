import gc
import heapq
import json
import random
from contextlib import nullcontext
from pathlib import Path
from types import SimpleNamespace

import pytest

import syntaxre
from syntaxre import Document, Example, Processor, Span
from syntaxre.cli.main import main
from syntaxre.storage.known_texts import checksums_of, remember
from tests import support


class Scripted(Processor):
    """Finds a text's first word, with the percentage that it spells as its score."""

    def examples(self, documents, purpose="train"):
        return [Example(d, Span(0, 1), 1, [int(d.words[0]) / 100]) for d in documents]

    def collate(self, examples):
        return {"gold": examples}

    def annotate(self, document, answers):
        return document.replace(entities=[Span(0, 1, "X", score) for score, _ in answers])


def model(trained_on=()):
    texts = remember(checksums_of(map(Document.from_text, trained_on)))
    return SimpleNamespace(
        processor=Scripted(SimpleNamespace(needs_trees=False), ["X"]),
        provenance={"texts": texts},
        **dict.fromkeys(["parser", "metric", "folder"]),
        field="entities",
        device="cpu",
        predicting=nullcontext,
        outputs=lambda batch: (None, batch),
        decode=lambda logits, batch: batch["gold"],
    )


def chosen(texts, count, trained_on=()):
    return [(d.id, d.text) for d in syntaxre.suggest(model(trained_on), texts, count)]


def test_the_least_sure_come_first_with_their_numbers():
    assert chosen(["99 a", "30 b", "50 c", "1 d"], 2) == [("3", "50 c"), ("2", "30 b")]


def test_a_near_copy_gives_way_and_a_copy_is_never_chosen():
    texts = ["50 a b c d e", "49 a b c d e", "50 A b c d e", "20 v w x y z"]
    assert [id for id, _ in chosen(texts, 9)] == ["1", "4", "2"]


def test_training_texts_and_their_sentences_are_left_out():
    texts = ["50 cats sat.", "50 Dogs ran.", "2 b"]
    assert chosen(texts, 9, ["It began. 50 dogs  ran.", "50 cats sat ."]) == [("3", "2 b")]


def test_it_keeps_no_more_documents_of_a_larger_pool(monkeypatch):
    monkeypatch.setattr("syntaxre.prediction.chunks._CHUNK_WORDS", 30)
    alive = []

    def pool():
        for number in range(600):
            if number in (100, 599):
                alive.append(sum(type(own) is Document for own in gc.get_objects()))
            yield f"{number % 100} w{number}"

    assert {text[:2] for _, text in chosen(pool(), 3)} <= {"49", "50", "51"}
    assert alive[1] < alive[0] + 50


def test_the_command_writes_tasks_with_guesses(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    (task := support.task("ner", "plain")).save_pretrained("model")
    (tmp_path / "pool.txt").write_text("Mia runs Zorbo\nUna owns Hexa\n")
    with pytest.raises(SystemExit) as stop:
        main(["suggest", "model", "pool.txt", "--count=3", "--to=label-studio", "--out=tasks.json"])
    assert (stop.value.code, "only 2 texts" in capsys.readouterr().err) == (0, True)
    assert len(json.loads((tmp_path / "tasks.json").read_text())) == 2
    for document in syntaxre.read("tasks.json"):
        [guess] = task.predict(document.text)
        assert [s.label for s in document.entities] == [s.label for s in guess.entities]


FAULTS = Path(__file__).parents[1] / "faults/models"


def test_each_pair_of_one_sentence_is_a_question_of_its_own():
    pool = (FAULTS / "three-pairs.txt").read_text().splitlines()
    assert len(syntaxre.suggest(support.task(model="plain"), pool * 2, 9)) == 3


def test_near_copies_do_not_fill_a_batch_however_doubtful_they_are():
    lines = (FAULTS / "near-copies.txt").read_text().splitlines()
    pool = [f"{50 if line.startswith('Order') else 0} {line}" for line in lines]
    assert ["Order" in text for _, text in chosen(pool, 5)] == [True, False, False, False, False]


def test_the_comparisons_grow_no_faster_than_the_count(monkeypatch):
    def comparisons(count):
        rng, pushes = random.Random(0), []
        monkeypatch.setattr(heapq, "heappop", lambda heap: pushes.append(1) or pop(heap))
        words = [f"w{'ab'[i % 2] * i}" for i in range(60)]
        pool = [
            " ".join([str(rng.randrange(100)), *rng.sample(words, 9)]) for _ in range(3 * count)
        ]
        assert len(chosen(pool, count)) == count
        return len(pushes)

    pop = heapq.heappop
    assert comparisons(400) < 15 * comparisons(40)
