import csv
import warnings

import pytest
import torch

import syntaxre
from syntaxre import Document, Fact, FactDataModule, InputError, Span, limits
from syntaxre.cli.main import main
from syntaxre.nn.heads.concepts import pair_contexts
from syntaxre.processing.edges import LABELLED
from tests import support
from tests.support import sentence, stories, story

pytestmark = pytest.mark.filterwarnings("ignore:.*gold facts are not candidates")


def task(model="plain", **options):
    built = support.task("facts", model, **options)
    built.classifier.bias.data -= built(built.collate(stories(5))).mean(0).detach()  # so it wavers
    return built


def test_contexts_equal_a_loop_over_the_backbones_own_attention():
    model, document = task(), story(sentence(), sentence("Una", padding=2), sentence(firm="Hexa"))
    [example] = model.examples([document])
    batch = model.collate([support.stories(1)[0], example])
    pieces = model.encoder(batch).pieces
    found = pair_contexts(pieces, *batch["attention_states"], batch)[-12:]

    backbone, alone = model.encoder.backbone, model.collate([example])
    backbone.set_attn_implementation("eager")
    out = backbone(inputs_embeds=model.encoder.embed(alone), output_attentions=True)
    firsts, (concepts, pairs) = alone["word_ids"][0].tolist(), example.targets[0]
    paid = [
        torch.stack([out.attentions[-1][0, :, firsts.index(s.start)] for s in own.mentions]).mean(0)
        for own in concepts.values()
    ]
    for context, (head, tail) in zip(found, pairs, strict=True):
        weights = (paid[head] * paid[tail]).sum(0)
        torch.testing.assert_close(context, weights / weights.sum() @ out.last_hidden_state[0])


@pytest.mark.parametrize("symmetric", [[], ["owns"]])
def test_the_score_equals_a_count_over_all_gold_facts(symmetric, tmp_path):
    model, gold = task(symmetric=symmetric), stories(25)
    for i, d in enumerate(gold):
        first, *_, last = (span.concepts[0] for span in d.entities)
        d = d.replace(facts=[*d.facts, Fact(first, last, "leads")])
        gold[i] = d.replace(
            facts=[*d.facts, Fact(last, first, "owns"), Fact("nobody", last, "new")]
        )
    gold += [
        Document([], facts=[Fact("a", "b", "owns")]),
        Document(["a"], facts=[Fact("a", "b", "owns")]),
    ]
    found = model.predict([d.replace(facts=()) for d in gold])

    def f1(keep=lambda within: True, labelled=True):
        sides = []
        for documents in (found, gold):
            sides.append(items := set())
            for n, d in enumerate(documents):
                rows = [
                    {k for s in d.entities if own.start <= s.start < own.end for k in s.concepts}
                    for own in d.sentences
                ]
                for f in d.facts:
                    ends = sorted([f.head, f.tail]) if f.label in symmetric else [f.head, f.tail]
                    if keep(any({*ends} <= row for row in rows)):
                        items.add((n, *ends, labelled and f.label))
        assert sides[0] & sides[1]
        return pytest.approx(200 * len(sides[0] & sides[1]) / sum(map(len, sides)))

    report = model.evaluate(gold, errors=tmp_path / "errors.csv")
    assert (report["f1"], report["pair_f1"]) == (f1(), f1(labelled=False))
    assert (report["within_f1"], report["across_f1"]) == (f1(bool), f1(lambda within: not within))
    rows = [*csv.DictReader((tmp_path / "errors.csv").read_text("utf-8-sig").splitlines())]
    wrong = sum(r["predicted"] + r["gold"] - 2 * r["correct"] for r in report["labels"].values())
    assert len(rows) == wrong


def test_evidence_is_where_both_are_mentioned_or_else_the_nearest_two():
    model = task(threshold=1e-9, type_pairs=[("PER", "ORG")])
    parts = [sentence(), sentence("Una", firm="Hexa"), sentence("Lev", firm="Quill"), sentence()]
    evidence = {(f.head, f.tail): f.evidence for f in model.predict(story(*parts))[0].facts}
    assert (evidence["Mia", "Zorbo"], evidence["Lev", "Hexa"], len(evidence)) == ((0, 3), (1, 2), 9)


def test_the_graph_joins_roots_and_the_mentions_of_a_concept():
    data = FactDataModule([story(sentence(), sentence(firm="Hexa"))], 0)
    encoder = syntaxre.build_encoder(
        "agcn+", support.backbone(), data.deprels, tokenizer=support.tokenizer()
    )
    graph = syntaxre.FactTask(encoder, data.labels).collate(data.documents["train"])["graph"]
    edges = [
        *zip(graph.targets.tolist(), graph.sources.tolist(), graph.types.tolist(), strict=True)
    ]
    for label, ends in {"next-sentence": (1, 5), "same-concept": (0, 4)}.items():
        kind = LABELLED + 2 * data.deprels.index(label)
        assert [edge for edge in edges if edge[2] in (kind, kind + 1)] == [
            (*ends, kind),
            (*ends[::-1], kind + 1),
        ]


def test_a_long_document_is_trained_in_sections_and_predicted_whole(monkeypatch):
    document = story(
        sentence(), *[sentence("Una", "sees", "Hexa", 50)] * 45, sentence("Lev", firm="Quill")
    )
    model = task(threshold=1e-9, type_pairs=[("PER", "ORG")])
    sizes = [example.size for example in model.examples([document])]
    assert (len(sizes), max(sizes) <= 2048) == (2, True)
    assert ("Mia", "Quill") in {(f.head, f.tail) for f in model.predict(document)[0].facts}
    monkeypatch.setattr(limits, "DOCUMENT_PAIRS", 29)
    with pytest.raises(InputError, match="30 pairs of concepts are over the limit"):
        model.predict(document)


def test_the_end_to_end_score_matches_groups_to_gold_by_their_mentions():
    text = "Mia and Mimi run Zorbo."
    spans = [
        Span(0, 3, "PER", None, ["P1"]),
        Span(8, 12, "PER", None, ["P1"]),
        Span(17, 22, "ORG", None, ["F1"]),
    ]
    gold = Document.from_text(text, spans, facts=[Fact("P1", "F1", "leads")])
    model = task(labels=["leads"], threshold=1e-9, type_pairs=[("PER", "ORG")])

    def tagger(documents):
        return [
            d.replace(entities=[Span(0, 1, "PER"), Span(2, 3, "PER"), Span(4, 5, "ORG")])
            for d in documents
        ]

    twice = model.evaluate(gold, entities=tagger)
    assert (twice["precision"], twice["recall"]) == (50, 100)
    assert model.evaluate(gold, entities=tagger, aliases={"Mia": "M", "Mimi": "M"})["f1"] == 100
    [found] = model.predict(text, entities=tagger)
    assert [(f.head, f.tail) for f in found.facts] == [
        ("PER:mia", "ORG:zorbo"),
        ("PER:mimi", "ORG:zorbo"),
    ]


def test_facts_go_to_an_annotation_tool_and_come_back_as_gold(tmp_path):
    model, bare = task(), [d.replace(relations=()) for d in support.corpus(12)]
    found = model.predict(bare)
    with pytest.warns(syntaxre.InputWarning, match="concept ids were not written"):
        syntaxre.write(found, tmp_path / "tasks.json", "label-studio")
    corrected = FactDataModule(tmp_path / "tasks.json", 0).documents["train"]
    said, back = (
        [{(f.head, f.tail, f.label) for f in d.facts} for d in own] for own in (found, corrected)
    )
    assert any(said)
    assert back == said
    assert model.evaluate(tmp_path / "tasks.json")["f1"] == 100


def test_the_command_takes_aliases_into_a_file(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    task(threshold=1e-9).save_pretrained("model")
    syntaxre.write([sentence()], "in.jsonl")
    (tmp_path / "ids.csv").write_text("alias,id\nmia,P1\nzorbo,F1\n")
    with pytest.raises(SystemExit, match="0"):
        main(["predict", "model", "in.jsonl", "--aliases=ids.csv", "--out=found.jsonl"])
    assert {fact.head for fact in syntaxre.read("found.jsonl")[0].facts} == {"P1", "F1"}


@pytest.mark.parametrize("name", ["relation", "ner", "extraction"])
def test_no_prediction_of_another_task_passes_the_gold_facts_on(name):
    assert support.task(name, "plain").predict(story(sentence()))[0].facts == ()


def test_a_backbone_whose_attention_is_out_of_reach_works_too():
    model = task(family="deberta-v2")
    assert not model.encoder.is_watched
    assert model.step_loss(model.collate(stories(2)), 0).isfinite()


def test_it_learns_and_goes_into_a_study_with_a_teacher(tmp_path, backbone_folder):
    options = {"backbone": backbone_folder, "lr": 5e-3, "new_lr": 5e-3, "accelerator": "cpu"}
    train, test = ([*map(story, support.corpus(size, size))] for size in (60, 20))
    test[0] = test[0].replace(facts=[*test[0].facts, Fact("nobody", "Zorbo", "owns")])
    options |= {"val": 0, "test": test}
    model = syntaxre.train("facts", train, tmp_path / "m", epochs=15, **options)
    assert 90 < model.reports["test"]["f1"] < 100
    assert syntaxre.load(tmp_path / "m").evaluate(test)["f1"] == model.reports["test"]["f1"]

    taught = {
        "model": "plain",
        "treebank": "parser",
        "treebank_parser": "chain",
        "treebank_epochs": 0,
    }
    options |= {"models": "agcn+", "arms": {"taught": taught}, "control_for": ["agcn+"]}
    with warnings.catch_warnings(action="ignore"):
        study = syntaxre.compare("facts", stories(8), tmp_path / "s", seeds=1, epochs=2, **options)
    plain, taught, control, arm = sorted(arm["parameters"] for arm in study.results["arms"])
    assert plain == taught < control == arm


def test_a_document_of_many_pairs_is_read_in_parts_with_the_same_facts(monkeypatch):
    model, documents = task(symmetric=["owns"]), stories(5)
    whole, report = model.predict(documents), model.evaluate(documents)
    monkeypatch.setattr("syntaxre.processing.facts.processor._PAIRS_A_PASS", 3)
    assert len(model.processor.examples(documents, "predict")) > len(documents)
    for found, expected in zip(model.predict(documents), whole, strict=True):
        scores = [{(f.head, f.tail, f.label): f.score for f in d.facts} for d in (found, expected)]
        assert scores[0] == pytest.approx(scores[1], abs=1e-5)
    assert any(document.facts for document in whole)
    assert model.evaluate(documents) == report
