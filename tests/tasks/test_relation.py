import pytest
import torch

import syntaxre
from syntaxre import Document, InputError, InputWarning, Relation, Span, limits
from syntaxre.parsing.preparation import Preparation
from tests import support
from tests.support import sentence

#   Mia runs Zorbo . | Ode owns Hexa and Quill .
STORY = Document(
    ["Mia", "runs", "Zorbo", ".", "Ode", "owns", "Hexa", "and", "Quill", "."],
    [1, None, 1, 1, 5, None, 5, 8, 6, 5],
    entities=[Span(i, i + 1, "PER" if i in (0, 4) else "ORG") for i in (0, 2, 4, 6, 8)],
    relations=[Relation(0, 1, "leads"), Relation(2, 3, "owns"), Relation(0, 2, "knows")],
)
LABELS = ["knows", "leads", "owns"]
pytestmark = pytest.mark.filterwarnings("ignore::syntaxre.InputWarning")


def shown(task, document):
    """The pieces that the backbone gets, as text."""
    names = [*support.tokenizer().convert_ids_to_tokens(range(len(support.tokenizer())))]
    names += task.encoder.marker_names
    ids = task.collate([document])["input_ids"][0, 1:-1]
    return " ".join(names[i] for i in ids).replace(" ##", "")


def pairs_of(task, document, purpose):
    return [pair[:3] for e in task.examples([document], purpose) for pair in e.targets]


def always(task, *labels):
    task.classifier.weight.data.zero_()
    task.classifier.bias.data = torch.tensor(
        [9.0 * (label in labels) - (label != task.processor.negative) for label in task.labels]
    )
    return task


@pytest.mark.parametrize(
    ("marking", "expected"),
    [
        ("markers", "<e1> mia </e1> runs the <e2> zorbo </e2>"),
        ("punctuation", "@ * per * mia @ runs the # ^ org ^ zorbo #"),
        ("mask", "SUBJ-PER runs the OBJ-ORG"),
        ("none", "mia runs the zorbo"),
    ],
)
def test_markings(marking, expected):
    task = support.task(marking=marking, entity_types=["PER", "ORG"])
    assert shown(task, sentence()) == expected
    assert task.collate([sentence()])["graph"].mask.shape == (1, 4)


@pytest.mark.parametrize(
    ("head", "tail", "expected"),
    [
        (Span(0, 1), Span(0, 2), "<e2> <e1> oslo </e1> bank </e2> sees"),
        (Span(2, 3), Span(0, 1), "<e2> oslo </e2> bank <e1> sees </e1>"),
    ],
)
def test_nested_and_reversed_entities(head, tail, expected):
    document = Document(
        ["Oslo", "Bank", "sees"], [1, 2, None], None, [head, tail], [Relation(0, 1, "owns")]
    )
    assert shown(support.task(marking="markers"), document) == expected


def test_the_head_is_equations_8_to_10():
    task = support.task()
    batch = task.collate([sentence(entities=[Span(2, 4), Span(0, 1)])])
    [h] = task.encoder(batch).words
    expected = task.classifier(torch.cat([h.amax(0), h[2:4].amax(0), h[0]]))
    torch.testing.assert_close(task(batch)[0], expected)


@pytest.mark.parametrize("marking", ["punctuation", "mask"])
def test_sixty_types_have_distinct_markers_after_reloading(marking, tmp_path):
    types = ["Größe", "Grüße", "人", "地", *(f"T{i}" for i in range(56))]
    documents = [sentence(entities=[Span(0, 1, name), Span(3, 4, name)]) for name in types]
    task = support.task(marking=marking, entity_types=types)
    task.save_pretrained(tmp_path)
    ids = syntaxre.load(tmp_path).collate(documents)["input_ids"]
    assert torch.equal(ids, task.collate(documents)["input_ids"])
    assert len(ids.unique(dim=0)) == 60


@pytest.mark.parametrize("model", ["agcn", "joint"])
@pytest.mark.parametrize("first", [0, 560, 578])
@pytest.mark.parametrize(
    ("marking", "head", "tail"),
    [("markers", "<e1> mia </e1>", "<e2> zorbo </e2>"), ("punctuation", "@ mia @", "# zorbo #")],
)
def test_a_window_keeps_both_entities(model, first, marking, head, tail):
    words = ["very"] * 603 + ["Zorbo"]
    words[first] = "Mia"
    document = sentence(padding=600, words=words, entities=[Span(first, first + 1), Span(603, 604)])
    task = support.task(model=model, marking=marking)
    assert head in shown(task, document)
    assert tail in shown(task, document)
    with pytest.warns(InputWarning, match="1 pairs .* window"):
        assert task.predict(document)[0].relations[0].label in task.labels


def test_listed_pairs_come_back_in_order_with_the_negative_label():
    task = always(support.task(), "no_relation")
    listed = [Relation(3, 2), Relation(0, 4), Relation(0, 1), Relation(4, 3)]
    [found] = task.predict(STORY.replace(relations=listed))
    assert [(r.head, r.tail, r.label) for r in found.relations] == [
        (r.head, r.tail, "no_relation") for r in listed
    ]
    assert task.predict(STORY, all_pairs=True)[0].relations == ()


def test_unlisted_pairs_are_all_tried_within_sentences():
    [found] = always(support.task(), "owns").predict(STORY.replace(relations=()))
    within = [(0, 1), (1, 0), (2, 3), (2, 4), (3, 2), (3, 4), (4, 2), (4, 3)]
    assert [(r.head, r.tail) for r in found.relations] == within


def test_the_negative_label_decides_between_listed_and_all_pairs():
    assert len(pairs_of(support.task(labels=[*LABELS, "NA"]), STORY, "train")) == 3
    assert len(pairs_of(support.task(labels=[*LABELS, "NA"], pairs="all"), STORY, "train")) == 8
    assert len(pairs_of(support.task(labels=LABELS), STORY, "train")) == 8
    assert len(pairs_of(support.task(labels=LABELS, sentence_gap=1), STORY, "train")) == 20
    assert support.task(labels=LABELS, pairs="listed").labels == LABELS


def test_negatives_are_sampled_for_training_only():
    task = support.task(labels=LABELS, negative_rate=0.001)
    assert pairs_of(task, STORY, "train") == [(0, 1, ("leads",)), (2, 3, ("owns",))]
    assert len(pairs_of(task, STORY, "evaluate")) == 9


def test_gold_out_of_reach_counts_as_missed():
    task = always(support.task(labels=LABELS, type_pairs=[("PER", "ORG")]), "knows")
    with pytest.warns(InputWarning, match="1 gold pairs .* count as missed"):
        row = task.evaluate([STORY])["labels"]["knows"]
    assert (row["correct"], row["predicted"], row["gold"]) == (0, 3, 1)


@pytest.mark.parametrize("gold", [Relation(0, 1, "knows"), Relation(1, 0, "knows")])
@pytest.mark.parametrize("type_pairs", [None, [("ORG", "PER")]])
def test_a_symmetric_relation_counts_once(gold, type_pairs):
    task = always(support.task(labels=LABELS, symmetric=["knows"], type_pairs=type_pairs), "knows")
    document = sentence(relations=[gold])
    assert {labels for *_, labels in pairs_of(task, document, "train")} == {("knows",)}
    row = task.evaluate([document])["labels"]["knows"]
    assert (row["correct"], row["predicted"], row["gold"]) == (1, 1, 1)
    assert len(task.predict(document, all_pairs=True)[0].relations) == 1


def test_a_pair_can_have_several_labels():
    document = sentence(relations=[Relation(0, 1, "leads"), Relation(0, 1, "owns")])
    task = support.task(labels=LABELS, pairs="listed", multi_label=True)
    assert always(task, "leads", "owns").evaluate([document])["f1"] == 100
    batch, logits = task.collate([document]), torch.tensor([[1.0, 2, 3, 0.5]])
    above, below = logits[0, [1, 2, 3]].log_softmax(0), logits[0, [0, 3]].log_softmax(0)
    torch.testing.assert_close(task.loss(logits, batch), -above[0] - above[1] - below[1])
    with pytest.warns(InputWarning, match="set multi_label=true"):
        assert len(support.task().examples([document])) == 2


def test_encoding_once_gives_each_pairs_logits_from_one_row_a_sentence():
    each, once = (support.task(labels=LABELS, marking="none", encode_once=v) for v in (False, True))
    batch = once.collate([STORY])
    assert len(batch["input_ids"]) == 3  # two sentences, and the gold pair across them
    torch.testing.assert_close(once(batch), each(each.collate([STORY])))


def test_raw_text_keeps_ids_order_and_offsets():
    records = [
        {
            "id": "b",
            "text": "Mia runs Zorbo-Labs",
            "entities": [{"start": 0, "end": 3}, {"start": 9, "end": 14}],
        },
        {"id": "a", "text": ""},
        "The <e1>milk</e1> was poured into the <e2>bowl</e2>.",
    ]
    first, empty, marked = always(support.task(), "owns").predict(records)
    assert (first.id, empty.id) == ("b", "a")
    assert [first.char_span(entity) for entity in first.entities] == [(0, 3), (9, 14)]
    assert [marked.span_text(entity) for entity in marked.entities] == ["milk", "bowl"]
    assert marked.relations[0].label == "owns"
    assert marked.relations[0].score > 0.99


def test_entities_come_from_the_parser_or_a_ner_model(tmp_path):
    task = always(support.task(), "owns")
    [found] = task.predict("Microsoft opened an office in Paris.", entities="parser")
    assert [*map(found.span_text, found.entities)] == ["Microsoft", "Paris"]
    assert len(found.relations) == 2

    ner = support.task("ner", "plain")
    ner.classifier.bias.data[ner.processor.tags.index("B-ORG")] = 99
    ner.save_pretrained(tmp_path)
    [found] = task.predict("Mia runs Zorbo", entities=tmp_path)
    assert (len(found.entities), len(found.relations)) == (3, 6)

    with pytest.warns(InputWarning, match="no entities"):
        task.predict("Mia runs Zorbo")


def test_trees_of_another_scheme_are_noticed():
    task = support.task()
    task.processor.preparation = Preparation(deprels=support.DEPRELS)
    with pytest.warns(InputWarning, match="trained on Universal Dependencies"):
        task.predict("<e1>Mia</e1> put the milk in the <e2>bowl</e2>.")


def test_too_many_pairs_are_refused_at_once():
    n = int(limits.DOCUMENT_PAIRS**0.5) + 2
    document = Document(["a"] * n, entities=[Span(i, i + 1) for i in range(n)], id="crowd")
    with pytest.raises(InputError, match=r"crowd.*over the limit"):
        support.task(model="plain").predict(document)


def test_scoring_needs_labels():
    with pytest.raises(InputError, match="no label"):
        support.task().evaluate([sentence(relations=[Relation(0, 1)])])
    with pytest.raises(InputError, match="no gold"):
        support.task().evaluate([sentence(relations=())])


def test_prediction_streams():
    def endless():
        while True:
            yield sentence(padding=100)

    assert next(support.task().stream(endless())).relations[0].score > 0


def test_semeval_labels_flip_with_the_pair_and_a_candidate_comes_once():
    task = support.task(labels=["A(e1,e2)", "Other", "B(e2,e1)"])
    assert task.labels[3:] == ["A(e2,e1)", "B(e1,e2)"]
    ahead, behind = (sentence(relations=[Relation(*ends, "Other")]) for ends in [(0, 1), (1, 0)])
    first, second = task(task.collate([ahead, behind]))
    torch.testing.assert_close(second, first[[3, 1, 4, 0, 2]])
    [found] = always(task, "A(e1,e2)").predict(ahead, all_pairs=True)
    assert [(r.head, r.tail, r.label) for r in found.relations] == [(0, 1, "A(e1,e2)")]


def test_the_arc_that_joins_two_trees_is_unlabelled():
    document = sentence(heads=[1, None, 3, None], deprels=["nsubj", "root", "det", "root"])
    graph = support.task().collate([document])["graph"]
    assert graph.to_dense(graph.types)[0, [1, 3], [3, 1]].tolist() == [1, 2]


def test_a_mistyped_negative_label_is_reported():
    with pytest.warns(InputWarning, match="'no_relation' is a relation"):
        support.task(negative="no_relaton")


def test_attention_weights_cover_the_pruned_graph():
    task = support.task(graph="global")
    [weights] = task.encoder.attention_weights(task.collate([sentence()]))[-1]
    torch.testing.assert_close(weights.sum(1), torch.ones(4))
    assert (weights > 0).int().tolist() == [[1, 1, 0, 0], [1, 1, 0, 1], [0, 0, 1, 0], [0, 1, 0, 1]]
