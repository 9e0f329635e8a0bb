import re
from pathlib import Path

import pytest

import syntaxre
from syntaxre import Document, Fact, InputError, InputWarning, Relation, Span
from syntaxre.formats import from_dict, to_dict
from syntaxre.knowledge.status import StatusMarker
from syntaxre.text.fingerprints import fingerprint, fingerprint_fields

ROWS = Path(__file__).with_name("sentences.tsv").read_text("utf-8").splitlines()[1:]
MARKER = StatusMarker()


def pair(sentence, label="related"):
    marked = re.sub(r"\[(.*)\](.*)\[(.*)\]", r"<e1>\1</e1>\2<e2>\3</e2>", sentence)
    return Document.from_marked(marked, label)


def status(document, marker=MARKER):
    [marked] = marker([document])
    [link] = marked.relations or marked.facts
    return link.status


@pytest.mark.parametrize("row", ROWS, ids=range(len(ROWS)))
def test_sentences(row):
    *wanted, sentence = row.split("\t")
    [marked] = MARKER([pair(sentence)])
    assert [marked.relations[0].status or "", marked.relations[0].cue or ""] == wanted, sentence


def test_given_words_either_direction_and_only_the_pairs_sentence():
    words = ["No", ".", "Mia", "does", "n't", "run", "Zorbo", ".", "Kai", "runs", "Hexa"]
    spans = [Span(i, i + 1) for i in (2, 6, 8, 10)]
    links = [Relation(*ends, "runs") for ends in [(0, 1), (1, 0), (2, 3), (0, 3), (0, 0)]]
    given = Document(words, entities=spans, relations=links, sentence_starts=[0, 2, 8])
    [marked] = MARKER([given])
    assert [link.status for link in marked.relations] == ["negated"] * 2 + [None] * 3
    assert marked.replace(relations=links) == given


@pytest.mark.parametrize(
    ("label", "sentence", "wanted"),
    [
        ("ruled_out", "[CT] ruled out [pneumonia].", None),
        ("ruled_out", "[CT] showed no [pneumonia].", None),
        ("ruled_out", "[CT] did not rule out [pneumonia].", "negated"),
        ("RULED-OUT", "[CT] may rule out [pneumonia].", "hedged"),
        ("NOT", "[Zorvatin] did not bind [TK1].", None),
        ("doesNotBind", "[Zorvatin] did not bind [TK1].", None),
        ("may_treat", "[Zorvatin] may treat [gout].", None),
        ("may_treat", "[Zorvatin] does not treat [gout].", "negated"),
        ("no_relation", "[Zorvatin] may treat [gout].", None),
        ("notifies", "[Mia] did not notify [Kai].", "negated"),
    ],
)
def test_a_label_that_means_a_denial_or_a_hedge_is_not_turned_round(label, sentence, wanted):
    assert status(pair(sentence, label)) == wanted


@pytest.mark.parametrize(
    ("text", "wanted"),
    [
        ("We asked whether Zorvatin causes gout. Zorvatin did not cause gout.", "negated"),
        ("Zorvatin may cause gout. Zorvatin is not cheap.", "hedged"),
        ("Zorvatin did not cause gout in rats. Zorvatin caused gout in mice.", None),
        ("Zorvatin was not pure. Then gout came.", None),
    ],
)
def test_one_plain_statement_asserts_a_fact(text, wanted):
    spans = [Span(*m.span(), concepts=[m[0]]) for m in re.finditer("Zorvatin|gout", text)]
    document = Document.from_text(text, spans, facts=[Fact("Zorvatin", "gout", "causes")])
    assert status(document) == wanted


def test_another_language_is_left_unmarked_unless_the_user_gives_its_cues(tmp_path):
    spanish = pair("[Mia] no trabaja para [Zorbo].")
    with pytest.warns(InputWarning, match="not English gets no status"):
        assert status(spanish, StatusMarker()) is None
    (tmp_path / "cues.toml").write_text('negated = ["no", "jamás"]', "utf-8-sig")
    for table in (tmp_path / "cues.toml", {"negated": ["no"]}):
        assert status(spanish, StatusMarker(table)) == "negated"
        assert status(pair("[Mia] never ran [Zorbo]."), StatusMarker(table)) is None


@pytest.mark.parametrize(
    "table", ["negated = not", 'denied = ["not"]', 'negated = "not"', 'hedged = ["*"]']
)
def test_a_bad_table_is_refused(table, tmp_path):
    (tmp_path / "cues.toml").write_text(table)
    with pytest.raises(InputError, match=r"cues\.toml: "):
        StatusMarker(tmp_path / "cues.toml")


def test_json_lines_keep_a_status_and_a_given_one_stays():
    plain = pair("[Mia] may run [Zorbo].")
    assert to_dict(plain)["relations"] == [{"head": 0, "tail": 1, "label": "related"}]
    given = plain.replace(
        relations=[Relation(0, 1, "runs", None, "negated", "given")],
        facts=[Fact("a", "b", "met", None, (), "hedged", "may", True)],
    )
    assert [*MARKER([from_dict(to_dict(given))])] == [given]
    with pytest.raises(InputError, match="negated or hedged"):
        plain.replace(relations=[Relation(0, 1, "runs", status="denied")])
    reviewed = to_dict(plain)
    reviewed["relations"][0]["status"] = "approved"
    with pytest.warns(InputWarning, match=r"relations\.status"):
        assert syntaxre.read([reviewed]) == [plain]


def test_digests_are_those_of_release_0_3():
    document = pair("[Mia] runs [Zorbo].").replace(facts=[Fact("a", "b", "Bind", symmetric=True)])
    digests = fingerprint([document]), fingerprint_fields({"train": [document]}, ["facts"])
    assert digests == ("ffb30840033f258f", "7043f387b2d0f196")
