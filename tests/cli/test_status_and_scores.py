import csv
import json
from pathlib import Path

import pytest

import syntaxre
from syntaxre import Document, Fact, Frame, Relation, Span
from syntaxre.text.filtering import with_min_score
from tests import support

DENIAL = "<e1>Una</e1> never owns <e2>Zorbo</e2>."


def test_convert_marks_gold_and_no_table_states_a_denial(run):
    syntaxre.write([Document.from_marked(DENIAL, "owns")], "gold.jsonl")
    assert "status" not in run("convert gold.jsonl")
    run("convert gold.jsonl --status --out marked.jsonl")
    [link] = json.loads(Path("marked.jsonl").read_text())["relations"]
    assert (link["status"], link["cue"]) == ("negated", "never")
    [row] = csv.DictReader(run("convert gold.jsonl --status --to triples").splitlines())
    assert (row["head"], row["status"], row["cue"]) == ("Una", "negated", "never")
    assert syntaxre.to_records(syntaxre.read("marked.jsonl"))[0]["status"] == "negated"
    bare = run("convert marked.jsonl --to triples", stderr=True)
    assert (',"owns"' in bare, "has no row; --status adds it" in bare) == (False, True)
    assert "a status was not written" in run("convert marked.jsonl --to csv", stderr=True)
    assert "add --status" in run("convert gold.jsonl --cues cues.toml", 2)
    assert "0 facts are in g.html, with 1 more" in run("kg gold.jsonl --out g.html", stderr=True)
    assert "1 facts are in" in run("kg gold.jsonl --out g.html --no-status", stderr=True)


def test_predict_marks_the_status_and_filters_by_the_printed_score(run):
    support.task("relation", "plain", threshold=1e-6).save_pretrained("model")
    Path("denial.txt").write_text(DENIAL)
    run("predict model denial.txt --status --out found.jsonl")
    assert syntaxre.read("found.jsonl")[0].relations[0].status == "negated"
    model = syntaxre.load("model")
    assert model.predict(DENIAL, status=True)[0].relations[0].cue == "never"
    with pytest.raises(syntaxre.InputError, match="from 0 to 1"):
        model.predict(DENIAL, min_score=50)
    with pytest.raises(syntaxre.InputError, match="are for predict"):
        model.evaluate(support.corpus(2), min_score=0.5)

    def scores(flags=""):
        lines = run(f"predict model data.jsonl {flags}").splitlines()
        return sorted(link["score"] for line in lines for link in json.loads(line)["relations"])

    every = scores()
    least = every[len(every) // 2]
    assert scores(f"--min-score {least}") == [score for score in every if score >= least] != every


def test_a_least_score_holds_for_every_kind_of_annotation():
    spans = [Span(0, 1, "A", 0.2), Span(1, 2, "A", 0.4), Span(2, 3), Span(3, 4, "A", 0.1, ["c"])]
    given = Document(
        [*"abcd"],
        entities=spans,
        relations=[Relation(0, 1, "low", 0.3), Relation(2, 1, "high", 0.5)],
        facts=[Fact("c", "d", "low", 0.1), Fact("c", "d", "high", 0.9)],
        frames=[Frame(0, spans, score=0.9), Frame(1, spans, score=0.1)],
    )
    assert with_min_score(given, 0.5) == given.replace(
        entities=spans[1:],
        relations=[Relation(1, 0, "high", 0.5)],
        facts=given.facts[1:],
        frames=[Frame(0, spans[2:3], score=0.9)],
    )


def test_gold_cuts_no_word_of_a_parsed_corpus(run):
    text = "Use antilidocaine now. Then stop."
    gold = [{"start": 8, "end": 17, "label": "Chem"}, {"start": 18, "end": 21, "label": "Time"}]
    Path("gold.jsonl").write_text(json.dumps({"text": text, "entities": gold}))
    said = run("convert gold.jsonl --parser blank:en --out parsed.jsonl", stderr=True)
    [parsed] = syntaxre.read("parsed.jsonl")
    assert parsed.words == ("Use", "antilidocaine", "now", ".", "Then", "stop", ".")
    assert (parsed.entities, parsed.unplaced[0].label) == ((Span(2, 3, "Time"),), "Chem")
    assert "gold that ends inside a word became unplaced" in said
