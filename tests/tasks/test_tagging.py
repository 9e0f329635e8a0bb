import pytest
import torch

from syntaxre import Document, Frame, InputWarning, Span
from tests import support
from tests.support import sentence


def test_predicates_are_the_verbs_and_auxiliaries_unless_given():
    task = support.task("srl")
    texts = ["Call Mia.", "Mia is tall.", "Good morning!", ""]
    assert [[f.predicate for f in d.frames] for d in task.predict(texts)] == [[0], [1], [], []]
    assert [f.predicate for f in task.predict(sentence(frames=[Frame(3)]))[0].frames] == [3]


def test_finding_predicates_keeps_a_given_tree():
    document = sentence(frames=())
    [found] = support.task("srl").predict(document)
    assert (found.heads, [frame.predicate for frame in found.frames]) == (document.heads, [1])


def test_two_predicates_differ_on_a_backbone_without_segments():
    task = support.task("srl", "plain", "roberta")
    first, second = task(task.collate([sentence(frames=[Frame(1), Frame(3)])]))
    assert not torch.allclose(first, second, atol=1e-3)


@pytest.mark.parametrize("model", ["plain", "joint"])
def test_every_one_of_two_thousand_words_is_tagged(model):
    task = support.task("ner", model)
    task.classifier.bias.data[task.processor.tags.index("B-ORG")] = 99
    [found] = task.predict(sentence(padding=1996))
    assert [(e.start, e.end) for e in found.entities] == [(i, i + 1) for i in range(2000)]


def test_windows_hold_the_predicate_and_stitch_each_word_to_its_place():
    words = [str(i % 10) for i in range(500)]
    words[250] = "runs"
    task = support.task("srl", "plain")
    batch = task.collate([Document(words, frames=[Frame(250)])])
    marked = batch["input_ids"][batch["added_ids"] > 0]
    assert len(marked) == len(batch["input_ids"]) > 4
    assert set(marked.tolist()) == set(task.encoder.aligner.pieces("runs"))
    ids = task.encoder.pool(batch["input_ids"][..., None], batch).flatten()[batch["stitch"][0]]
    assert support.tokenizer().convert_ids_to_tokens(ids) == words


def test_spans_of_later_sentences_count_from_the_document():
    document = Document(["the"] * 5, entities=[Span(3, 5, "ORG")], sentence_starts=[0, 2])
    task = support.task("ner", "plain")
    examples = task.examples([document])
    batch = task.collate(examples)
    found = task.decode(20.0 * torch.nn.functional.one_hot(batch["labels"], 5), batch)
    answers = [(example.targets[0], spans) for example, spans in zip(examples, found, strict=True)]
    assert task.processor.annotate(document, answers).entities == (
        Span(3, 5, "ORG", pytest.approx(1)),
    )


def test_nested_and_unseen_gold_is_scored():
    document = sentence(entities=[Span(2, 4, "ORG"), Span(3, 4, "PER"), Span(0, 1, "NEW")])
    with pytest.warns(InputWarning, match="1 gold spans overlap"):
        report = support.task("ner").evaluate([document])
    assert sum(row["gold"] for row in report["labels"].values()) == 3


def test_softmax_tagging_still_decodes_within_bio():
    task = support.task("ner", crf=False)
    batch = task.collate([sentence()])
    logits = torch.zeros(1, 4, 5)
    logits[..., task.processor.tags.index("I-PER")] = 9
    assert [span[:3] for span in task.decode(logits, batch)[0]] == [(0, 4, "PER")]
    expected = -logits[0].log_softmax(1)[range(4), batch["labels"][0]].sum()
    torch.testing.assert_close(task.loss(logits, batch), expected)
    assert not [*task.crf.parameters()]


@pytest.mark.parametrize("name", ["ner", "srl"])
def test_training_on_no_span_at_all_is_warned_of(name):
    bare = sentence(entities=(), relations=(), frames=[Frame(1, [])])
    with pytest.warns(InputWarning, match="no span at all"):
        support.task(name).examples([bare])
