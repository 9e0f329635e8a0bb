import numpy as np
import pytest

from syntaxre import (
    Document,
    Frame,
    NERProcessor,
    ParsingProcessor,
    Span,
    SpanProcessor,
    SRLProcessor,
)

DOCUMENT = Document(
    ["very", ".", "Mia", "runs", "Zorbo", "Hexa"],
    [None, 0, 3, None, 5, 3],
    ["root", "punct", "nsubj", "root", "flat", "obj"],
    [Span(2, 3, "PER"), Span(4, 6, "ORG")],
    frames=[Frame(3, [Span(2, 3, "PER"), Span(4, 6, "ORG")])],
)


def answered(processor, logits_of):
    """The document as a model annotates it, whose logits follow from the batch's gold."""
    examples = processor.examples([DOCUMENT], "evaluate")
    batch = processor.collate(examples)
    answers = processor.decode(logits_of(batch), batch, 0.5)
    pairs = [*zip([example.targets[0] for example in examples], answers, strict=True)]
    return processor.annotate(Document(DOCUMENT.words, sentence_starts=[0, 2]), pairs)


def unscored(spans):
    assert all(span.score > 0.99 for span in spans)
    return tuple(Span(span.start, span.end, span.label) for span in spans)


def sure_tags(batch):
    return 20 * np.eye(5)[batch["labels"]], np.zeros(5), np.zeros((5, 5)), np.zeros(5)


def test_gold_tags_decode_to_the_gold_entities(collator):
    assert (
        unscored(answered(NERProcessor(collator, ["ORG", "PER"]), sure_tags).entities)
        == DOCUMENT.entities
    )


def test_and_to_the_gold_arguments_of_the_marked_predicate(collator):
    processor = SRLProcessor(collator, ["ORG", "PER"], predicate_id=100)
    [frame] = answered(processor, sure_tags).frames
    assert (frame.predicate, unscored(frame.arguments)) == (3, DOCUMENT.entities)
    batch = processor.collate(processor.examples([DOCUMENT]))
    assert batch["added_ids"].tolist() == [[0, 0, 100, 0, 0, 0]]


@pytest.mark.parametrize("context", [0, 20])
def test_gold_spans_decode_to_the_gold_entities_with_any_context(collator, context):
    processor = SpanProcessor(collator, ["ORG", "PER"], 2, False, context)
    found = answered(processor, lambda batch: 20 * np.eye(3)[batch["labels"].clip(0)])
    assert unscored(found.entities) == DOCUMENT.entities


def test_gold_arcs_decode_to_the_gold_forest(collator):
    processor = ParsingProcessor(collator, labels := sorted({*DOCUMENT.deprels}))

    def logits(batch):  # a label's score is the dependent's feature of that number
        n = len(labels)
        weights = np.zeros((n, n + 1, n + 1))
        weights[range(n), n, range(n)] = 1
        features = np.eye(n)[batch["labels"].clip(0)]
        arcs = np.eye(4)[batch["heads"].clip(0)]
        return arcs, features, np.zeros_like(features), np.zeros(n), weights.reshape(-1, n + 1)

    found = answered(processor, logits)
    assert (found.heads, found.deprels) == (DOCUMENT.heads, DOCUMENT.deprels)


def test_a_long_sentence_is_stitched_from_windows_that_fit(collator):
    words = [["Mia", "runs", "very"][i % 7 % 3] for i in range(100)]
    processor = NERProcessor(collator, ["PER"])
    batch = processor.collate(processor.examples([Document(words)], "predict"))
    assert batch["input_ids"].shape[1] <= collator.max_pieces
    ids = batch["input_ids"][:, 1:-1].flatten()[batch["stitch"][0]]
    assert ids.tolist() == [collator.aligner.pieces(word)[0] for word in words]
