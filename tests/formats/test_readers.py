"""Every sample holds the same two sentences, with as much as its format can say."""

import json

import conllu
import pytest

from syntaxre import Frame, InputError, InputWarning, Relation, Span
from syntaxre.formats import FORMATS, detect_format, read

pytestmark = pytest.mark.filterwarnings("error::syntaxre.InputWarning", "ignore:.*concept id")

WORDS = ["Zoë", "runs", "Zorbo", "Labs", ".", "Ben", "left", "Oslo", "(", "again", ")"]
EXPECTED = {
    "pairs": [("Zoë", "leads", "Zorbo Labs"), ("Ben", "Other", "Oslo")],
    "types": [("Zoë", "PER"), ("Zorbo Labs", "ORG"), ("Ben", "PER"), ("Oslo", "LOC")],
    "roles": [
        ("runs", "A0", "Zoë"),
        ("runs", "A1", "Zorbo Labs"),
        ("left", "A0", "Ben"),
        ("left", "A1", "Oslo"),
    ],
    "trees": [
        *[(1, "nsubj"), (None, "root"), (3, "compound"), (1, "obj"), (1, "punct")],
        *[(1, "nsubj"), (None, "root"), (1, "obj"), (4, "punct"), (1, "advmod"), (4, "punct")],
    ],
}
SAMPLES = {
    "semeval.txt": ("semeval", {"pairs"}),
    "corenlp.txt": ("semeval-corenlp", {"pairs", "trees"}),
    "pairs.csv": ("csv", {"pairs"}),
    "pairs.tsv": ("csv", {"pairs"}),
    "brat.ann": ("brat", {"pairs", "types"}),
    "trees.conllu": ("conllu", {"trees"}),
    "up2.conllup": ("up", {"trees", "roles"}),
    "tags.bio": ("conll", {"types"}),
    "roles.conll2005": ("conll2005", {"roles"}),
    "roles.gold_conll": ("conll2012", {"roles", "types"}),
    "propbank.gold_conll": ("propbank", {"roles"}),
    "tacred.json": ("tacred", {"pairs", "types", "trees"}),
    "sachan.jsonl": ("sachan", {"roles", "trees"}),
    "dygie.jsonl": ("dygie", {"pairs", "types"}),
    "crossre.jsonl": ("crossre", {"pairs", "types"}),
    "spert.json": ("spert", {"pairs", "types"}),
    "opennre.txt": ("opennre", {"pairs"}),
    "fewrel.json": ("fewrel", {"pairs"}),
    "rows.jsonl": ("rows", {"pairs"}),
    "label-studio.json": ("label-studio", {"pairs", "types"}),
    "doccano.jsonl": ("doccano", {"pairs", "types"}),
    "prodigy.jsonl": ("prodigy", {"pairs", "types"}),
    "webanno.tsv": ("webanno", {"pairs", "types"}),
    "cas.xmi": ("uima-xmi", {"pairs", "types"}),
    "cas.json": ("uima-json", {"pairs", "types"}),
    "bioc.xml": ("bioc-xml", {"pairs", "types"}),
    "bioc.json": ("bioc-json", {"pairs", "types"}),
    "pubtator.txt": ("pubtator", {"pairs", "types"}),
    "own_abstracts.tsv": ("chemprot", {"pairs", "types"}),
    "ddi.xml": ("ddi", {"pairs", "types"}),
    "docred.jsonl": ("docred", {"pairs", "types"}),
    "conll04.corp": ("conll04", {"pairs", "types"}),
    "flair.conllup": ("conllu", {"pairs", "types"}),
    "offsets.csv": ("csv", {"pairs", "types"}),
    "pairs.jsonl": ("pairs", {"pairs"}),
    "triples.jsonl": ("triples", {"pairs"}),
    "gliner.jsonl": ("gliner", {"types"}),
    "genia.jsonl": ("genia", {"types"}),
    "levels.iob2": ("conll-nested", {"types"}),
}


def contents(documents):
    found = {name: [] for name in EXPECTED}
    for d in documents:
        names = [*map(d.span_text, d.entities)]
        found["pairs"] += [(names[r.head], r.label, names[r.tail]) for r in d.relations]
        found["types"] += [(d.span_text(span), span.label) for span in d.entities if span.label]
        found["trees"] += zip(d.heads or (), d.deprels or (), strict=True)
        found["roles"] += [
            (d.words[frame.predicate], span.label, d.span_text(span))
            for frame in d.frames
            for span in frame.arguments
        ]
    return {name: values for name, values in found.items() if values}


@pytest.mark.parametrize("name", SAMPLES)
def test_sample(samples, name):
    format, holds = SAMPLES[name]
    documents = read(samples / name)
    assert detect_format(samples / name) == format
    assert read(samples / name, format) == documents
    assert [word for document in documents for word in document.words] == WORDS
    assert contents(documents) == {kind: EXPECTED[kind] for kind in holds}
    assert all(document.source.startswith(f"{samples / name}:") for document in documents)


def test_every_format_has_a_test():
    tested_below = {"jsonl", "text", "document", "docbin"}
    tested_below |= {"plain", "parquet", "xlsx", "nyt10", "conll2009", "pure-predicted"}
    tested_below |= {"html", "markdown", "pdf", "docx"}
    assert {format for format, _ in SAMPLES.values()} | tested_below == {*FORMATS}


@pytest.mark.parametrize("name", sorted(SAMPLES.keys() - {"corenlp.txt", "own_abstracts.tsv"}))
def test_detection_needs_no_file_name(samples, save, name):
    assert detect_format(save((samples / name).read_bytes())) == SAMPLES[name][0]


def test_jsonl_counts_words_or_characters(samples):
    tokenised, raw = read(samples / "own.jsonl")
    assert contents([tokenised, raw])["pairs"] == EXPECTED["pairs"]
    assert tokenised.frames == (Frame(1, [Span(0, 1, "A0"), Span(2, 4, "A1")]),)
    assert (tokenised.provisional, raw.provisional) == (False, True)
    assert raw.source.endswith("own.jsonl:2")


def test_unknown_keys_get_one_warning(save):
    line = '{"words": ["Hi"], "entites": [1], "entities": [{"start": 0, "end": 1, "type": "X"}]}\n'
    with pytest.warns(InputWarning, match="data:1: .*'entities.type', 'entites'") as caught:
        read(save(line * 3))
    assert len(caught) == 1


def test_semeval_quotes_markers_and_missing_labels(save):
    [document] = read(save('9\t""Tea," said <e2>Mia</e2>to<e1>Ben</e1>."\r\n'))
    assert document.text == '"Tea," said MiatoBen.'
    assert [*map(document.span_text, document.entities)] == ["Ben", "Mia"]
    assert (document.id, document.relations) == ("9", (Relation(0, 1),))
    assert document.sentence_starts == (0,)


def test_corenlp_without_trees_and_with_too_few(samples, save):
    path = save((samples / "corenlp.txt").read_bytes())
    with pytest.warns(InputWarning, match=r"no \.dep file"):
        assert [document.heads for document in read(path)] == [None, None]
    save((samples / "corenlp.txt.dep").read_text().split("\n\n")[0], "data.dep")
    with pytest.raises(InputError, match=r"data:2: .*differ in number"):
        read(path)


@pytest.mark.parametrize(
    "line",
    [
        "Mia runs Zorbo.",
        "[1] Notes, in short",
        "<e1>Mia</e1> runs <e2>Zorbo</e2>, sadly",
        "In 2020, <e1>Mia</e1> paid 1,000 for <e2>Zorbo</e2>.",
        "2020 saw <e1>Mia</e1> buy <e2>Zorbo</e2>.",
        "Take vitamin B-12 daily",
        "# A heading",
    ],
)
def test_prose_is_text(save, line):
    path = save(f"{line}\n\n{line}\n")
    assert detect_format(path) == "text"
    assert [document.id for document in read(path)] == ["1", "3"]


def test_document_is_the_whole_file(save):
    [document] = read(save("Mia runs\r\nZorbo.\r\n", "notes.txt"), "document")
    assert (document.id, document.text) == ("notes.txt", "Mia runs\r\nZorbo.\r\n")


def test_conllu_equals_the_reference_parser(samples, save):
    text = (samples / "trees.conllu").read_text(encoding="utf-8")
    text = text.replace("3\tZorbo", "3-4\tZorboLabs" + "\t_" * 8 + "\n3\tZor bo")
    text = text.replace("4\t(", "3.1\tleft" + "\t_" * 8 + "\n4\t(")
    for document, tokens in zip(read(save(text)), conllu.parse(text), strict=True):
        words = [token for token in tokens if isinstance(token["id"], int)]
        assert document.id == tokens.metadata["sent_id"]
        assert [*document.words] == [word["form"] for word in words]
        assert [*document.pos] == [word["upos"] for word in words]
        assert [*document.heads] == [w["head"] - 1 if w["head"] else None for w in words]


def test_up_1_has_head_words(samples, save):
    flagged = (samples / "up1.conllu").read_text(encoding="utf-8")
    english = flagged.replace("\tY\t", "\t_\t_\t").replace("\t_\t_\tA", "\t_\t_\t_\tA")
    english = english.replace("\t_\t_\t_\n", "\t_\t_\t_\t_\n")
    for text in (flagged, english):
        assert read(save(text))[0].frames == (
            Frame(1, [Span(0, 1, "A0"), Span(3, 4, "A1")], "run.01"),
        )


@pytest.mark.parametrize(
    "text",
    [
        "# I-X\n1 I-X\nb B-X\nc O\n",
        "#\tB-X\n1\tE-X\nb\tS-X\nc\tO\n",
        "-DOCSTART- -X- O\n\n# NN B-X\n1 CD I-X\nb NN B-X\nc NN O\n",
        "# sent_id = s\n1\t#\tB-X\t-\n2\t1\tI-X\t-\n3\tb\tB-X\t-\n4\tc\tO\t-\n",
        "#;B-X\n1;L-X\nb;U-X\nc;O\n",
    ],
)
def test_tag_schemes_and_layouts(save, text):
    [document] = read(save(text))
    assert document.words == ("#", "1", "b", "c")
    assert document.entities == (Span(0, 2, "X"), Span(2, 3, "X"))


def test_chunks_are_not_entities(save):
    with pytest.warns(InputWarning, match="column 4 was read"):
        [document] = read(save("Mia NNP B-NP B-PER\nruns VBZ B-VP O\n. . O O\n"))
    assert document.entities == (Span(0, 1, "PER"),)


def test_frames_keep_continuations_references_and_long_verbs(save):
    [document] = read(
        save("Ben - (A1*) *\nwho - (R-A1*) *\ngave give (V*) *\nit - * *\nup - (C-V*) *\n"
             "went go * (V*\non - * *)")
    )  # fmt: skip
    assert document.frames == (
        Frame(2, [Span(0, 1, "A1"), Span(1, 2, "R-A1"), Span(4, 5, "C-V")]),
        Frame(5, [Span(5, 7, "V")]),
    )


def test_dygie_keeps_sentences(samples):
    assert read(samples / "dygie.jsonl")[0].sentence_starts == (0, 5)


def test_brat_events_gaps_and_stray_lines(save, tmp_path):
    save("Let the tubes cool.\r\nAdd water.", "a.txt")
    save(
        "E1\tAction:T1 Theme:T2 Theme2:T3\nT1\tAction 0 3;14 18\tLet cool\nT2\tThing 8 12\ttube\n"
        "T3\tThing 24 29\twater\nR1\tNear Arg2:T3 Arg1:E1\t\n*\tSame T2 T3\nstray\nstray\n",
        "a.ann",
    )
    with pytest.warns(InputWarning) as caught:
        [document] = read(tmp_path)
    assert [*map(document.span_text, document.entities)] == ["Let the tubes cool", "tube", "water"]
    assert [(r.head, r.tail, r.label) for r in document.relations] == [
        (0, 1, "Theme"),
        (0, 2, "Theme"),
        (0, 2, "Near"),
        (1, 2, "Same"),
    ]
    symmetric, stray, gap = (str(warning.message) for warning in caught)
    assert stray.endswith(
        "a.ann:7: a line that is not an annotation was left out (and 1 more like it)"
    )
    assert "a.ann:6: 'Same' holds in both directions" in symmetric
    assert "a.ann:2: a discontinuous span" in gap


def test_fewrel_takes_the_first_mention(save):
    instance = {"tokens": ["a", "b", "a"], "h": ["a", "Q", [[0], [2]]], "t": ["b", "Q", [[1]]]}
    with pytest.warns(InputWarning, match="several mentions"):
        [document] = read(save(json.dumps({"P1": [instance]}, indent=2)))
    assert (document.id, document.entities) == ("P1-0", (Span(0, 1), Span(1, 2)))


def test_docbin(save):
    from spacy.tokens import Doc, DocBin
    from spacy.vocab import Vocab

    doc = Doc(
        Vocab(),
        words=["Mia", "\n", "runs", "Zorbo"],
        heads=[2, 2, 2, 1],
        deps=["nsubj", "dep", "ROOT", "dobj"],
        pos=["PROPN", "SPACE", "VERB", "PROPN"],
        ents=["B-PER", "O", "O", "O"],
    )
    mia, zorbo = {"start": 0, "end": 1, "label": "PER"}, {"start": 3, "end": 4, "label": "ORG"}
    doc.user_data["._.", "relations", None, None] = [
        {"head": mia, "tail": zorbo, "label": "leads", "score": 0.5}
    ]
    doc.user_data["._.", "frames", None, None] = [{"predicate": 2, "arguments": [zorbo]}]
    data = DocBin(docs=[doc], store_user_data=True).to_bytes()

    [document] = read(save(data))
    assert (document.words, document.heads) == (("Mia", "runs", "Zorbo"), (1, None, 1))
    assert document.deprels == ("nsubj", "root", "dobj")
    assert document.entities == (Span(0, 1, "PER"), Span(2, 3, "ORG"))
    assert document.relations == (Relation(0, 1, "leads", 0.5),)
    assert document.frames == (Frame(1, [Span(2, 3, "ORG")]),)
    assert document.char_span(document.entities[1]) == (11, 16)
    with pytest.raises(InputError, match="DocBin cannot be read"):
        read(save(data[:-20]))
