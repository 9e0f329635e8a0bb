import json

import numpy as np
import pytest

from syntaxre import (
    Document,
    ExtractionProcessor,
    InputError,
    Marking,
    Relation,
    RelationProcessor,
    Span,
)
from syntaxre.processing.description import describe_processor, rebuild_processor
from syntaxre.processing.markings import Markers, Packed

DOCUMENT = Document(
    ["Mia", "runs", "Zorbo", "and", "Hexa"],
    entities=[Span(0, 1, "PER"), Span(2, 3, "ORG"), Span(4, 5, "ORG")],
    relations=[Relation(0, 1, "leads"), Relation(2, 1, "with")],
)
BARE = DOCUMENT.replace(relations=())


def pairs_in(examples):
    return [[pair[:2] for pair in example.targets] for example in examples]


def test_from_a_document_to_rows_and_from_logits_to_relations(collator, attach):
    processor = RelationProcessor(
        collator, ["leads", "with"], attach(Markers()), type_pairs=[("PER", "ORG")]
    )
    examples = processor.examples([BARE], "predict")
    batch = processor.collate(examples)
    assert batch["input_ids"].tolist() == [
        [0, 100, 4, 101, 5, 102, 6, 103, 7, 8, 2],
        [0, 100, 4, 101, 5, 6, 7, 102, 8, 103, 2],
    ]
    assert batch["tail_mask"].argmax(1).tolist() == [2, 4]
    answers = processor.decode(np.log([[0.6, 0.1, 0.3], [0.1, 0.2, 0.7]]), batch, 0.5)
    found = processor.annotate(BARE, [*zip([e.targets[0] for e in examples], answers, strict=True)])
    assert found.relations == (Relation(0, 1, "leads", pytest.approx(0.6)),)


@pytest.mark.parametrize(
    ("marking", "options", "sizes"),
    [(Markers(), {}, [9] * 6), (Packed(), {}, [17]), (Marking(), {"encode_once": True}, [5])],
)
def test_the_marking_decides_which_pairs_share_a_pass(collator, attach, marking, options, sizes):
    processor = RelationProcessor(collator, ["leads", "with"], attach(marking), **options)
    examples = processor.examples([DOCUMENT])
    assert [example.size for example in examples] == sizes
    batch = processor.collate(examples)
    assert (len(batch["input_ids"]), sorted(batch["labels"])) == (len(sizes), [0, 1, 2, 2, 2, 2])


def test_a_marking_with_its_own_passes_needs_no_other_change(collator, attach):
    class ByHead(Marking):
        def passes(self, collator, whole, spans):
            for head in dict.fromkeys(pair.head for pair in whole.targets):
                yield whole._replace(targets=[p for p in whole.targets if p.head == head])

    processor = RelationProcessor(collator, ["leads", "with"], attach(ByHead()))
    examples = processor.examples([DOCUMENT])
    assert pairs_in(examples) == [[(0, 1), (0, 2)], [(1, 0), (1, 2)], [(2, 0), (2, 1)]]
    assert processor.collate(examples)["rows"].tolist() == [0, 0, 1, 1, 2, 2]


def test_symmetric_gold_counts_in_the_direction_that_is_predicted(collator, attach):
    processor = RelationProcessor(
        collator, ["leads", "with"], attach(Marking()), symmetric=["with"]
    )
    counted = processor.counted_gold(DOCUMENT).relations
    assert {*counted} == {Relation(0, 1, "leads"), Relation(1, 2, "with")}


def test_extraction_pairs_the_entities_that_it_has_just_found(collator, attach):
    processor = ExtractionProcessor(
        collator, ["leads"], attach(Packed()), entity_types=["X"], max_width=1
    )
    [example] = processor.examples([Document(DOCUMENT.words)], "predict")
    spans = np.log([[[[0.2, 0.8]], [[0.9, 0.1]], [[0.9, 0.1]], [[0.9, 0.1]], [[0.3, 0.7]]]])
    [stage] = processor.decode((spans, None), processor.collate([example]), 0.5)
    pairs = processor.collate(stage.examples)
    assert pairs["marker_words"].tolist() == [[0, 0, 4, 4], [4, 4, 0, 0]]
    labels = processor.decode((None, np.log([[0.1, 0.9], [0.9, 0.1]])), pairs, 0.5)
    found = stage.merge([[*zip(stage.examples[0].targets, labels, strict=True)]])
    assert [(span.start, span.label) for span in found.entities] == [(0, "X"), (4, "X")]
    assert [(r.head, r.tail, r.label) for r in found.relations] == [(1, 0, "leads")]


def test_its_record_rebuilds_it(collator, attach):
    options = {"symmetric": ["with"], "type_pairs": [("ORG", "ORG")], "threshold": 0.3}
    processor = RelationProcessor(collator, ["leads", "with"], attach(Packed(["ORG"])), **options)
    record = json.loads(json.dumps(describe_processor(processor)))
    again = rebuild_processor(RelationProcessor, record, collator.aligner.backend.to_str())
    assert again.settings() | {"marking": None} == processor.settings() | {"marking": None}
    np.testing.assert_equal(*(p.collate(p.examples([BARE], "predict")) for p in (again, processor)))


def test_a_processor_that_forgets_an_argument_cannot_be_described(collator, attach):
    class Forgetful(RelationProcessor):
        def __init__(self, collator, labels, marking, window):
            super().__init__(collator, labels, marking)

    with pytest.raises(InputError, match=r"self\.window"):
        describe_processor(Forgetful(collator, ["a"], attach(Marking()), 3))
