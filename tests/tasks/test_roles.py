"""Predicates that the model finds, their senses, and passes that they share."""

import json
import random

import pytest
import torch

import syntaxre
from syntaxre import Document, Frame, InputError, InputWarning, Rolesets, Span, SRLDataModule
from syntaxre.processing.roles.processor import Sought
from syntaxre.processing.roles.senses import SenseLexicon
from tests import support

FRAME_FILE = """<?xml version="1.0" encoding="utf-8"?>
<!DOCTYPE frameset SYSTEM "frameset.dtd">
<frameset><predicate lemma="run"><roleset id="run.01" name="be in charge of"><roles>
<role n="0" f="PAG" descr="the &lt;boss&gt;"/><role n="1" f="PPT" descr="firm"/>
</roles></roleset></predicate></frameset>"""


def clause(rng):
    """Whether ``runs`` has an object decides its sense."""
    person, verb = rng.choice(support.PEOPLE), rng.choice(["runs", "runs", "owns"])
    if verb == "runs" and rng.random() < 0.5:
        return [person, verb, "very"], "run.02", []
    return [person, verb, "the", rng.choice(support.FIRMS)], f"{verb[:-1]}.01", [(2, 4, "ARG1")]


def corpus(size, seed=0):
    rng, documents = random.Random(seed), []
    for _ in range(size):
        words, frames = [], []
        for own, sense, more in (clause(rng) for _ in range(rng.choice([1, 2]))):
            n = len(words)
            spans = [Span(n + start, n + end, k) for start, end, k in [(0, 1, "ARG0"), *more]]
            words, frames = [*words, *own, ","], [*frames, Frame(n + 1, spans, sense)]
        documents.append(Document(words, frames=frames))
    return [*documents, Document(["the", "very", "Zorbo"])]


def finder(**options):
    """Untrained, and so wrong in every way."""
    task = support.task("srl", "plain", predicates=True, **options)
    task.processor.adapt(corpus(20))
    torch.nn.init.normal_(task.sense_scorer.senses.weight)
    task.finder.bias.data += 0.3
    return task


@pytest.fixture(scope="module")
def trained(tmp_path_factory, backbone_folder):
    folder = tmp_path_factory.mktemp("roles")
    options = {"epochs": 8, "lr": 5e-3, "new_lr": 5e-3, "shared": True, "accelerator": "cpu"}
    syntaxre.train(
        "srl", corpus(80), folder, backbone=backbone_folder, val=corpus(20, 1), **options
    )
    return syntaxre.load(folder)


def test_raw_text_gets_predicates_senses_and_roles_without_a_parser(trained):
    def refuse(_):
        raise AssertionError

    trained.parser = refuse
    [found] = trained.predict("Una runs very, Lev runs the Hexa,")
    assert [(f.predicate, f.sense) for f in found.frames] == [(1, "run.02"), (5, "run.01")]
    assert [found.span_text(span) for span in found.frames[1].arguments] == ["Lev", "the Hexa"]
    assert all(0.5 < span.score <= f.score <= 1 for f in found.frames for span in f.arguments)
    assert syntaxre.formats.from_dict(syntaxre.formats.to_dict(found)) == found
    card = (trained.folder / "README.md").read_text()
    assert all(name in card for name in ("end_to_end_f1", "predicate_f1", "sense_accuracy"))


def test_frame_files_describe_the_roles_in_output_and_pictures(trained, tmp_path):
    with pytest.raises(InputError, match="holds no frame files"):
        Rolesets(tmp_path)
    (tmp_path / "run.xml").write_text(FRAME_FILE)
    [found] = trained.predict("Lev runs the Hexa,", rolesets=tmp_path)
    [frame] = syntaxre.formats.to_dict(found)["frames"]
    assert frame["descriptions"] == {"ARG0": "the <boss>", "ARG1": "firm"}
    assert syntaxre.to_records([found], "frames")[1]["description"] == "firm"
    assert all(text in syntaxre.draw(found).svg for text in ("ARG0: the &lt;boss&gt;", "run.01"))


@pytest.mark.parametrize("shared", [False, True])
def test_a_found_predicate_is_labelled_as_if_it_were_given(shared):
    task = finder(shared=shared)
    bare = [d.replace(frames=()) for d in corpus(6)]
    bare.append(Document([*bare[0].words, *bare[1].words], sentence_starts=[0, 3]))
    found = task.predict(bare)
    assert sum(len(d.frames) for d in found) > 10
    for own, again in zip(found, task.predict(found), strict=True):
        for first, second in zip(own.frames, again.frames, strict=True):
            assert (first.predicate, first.sense) == (second.predicate, second.sense)
            wanted = [(s.start, s.end, s.label, s.score * first.score) for s in second.arguments]
            for span, other in zip(first.arguments, wanted, strict=True):
                assert (span.start, span.end, span.label, pytest.approx(span.score, 1e-3)) == other


def test_shared_predicates_take_one_pass_and_do_not_sway_each_other():
    task = finder(shared=True)
    [document, *_] = [d for d in corpus(9) if len(d.frames) == 2]
    both, alone = (
        task.collate([d]) for d in (document, document.replace(frames=document.frames[1:]))
    )
    assert len(both["input_ids"]) == 1
    torch.testing.assert_close(task(both)[1], task(alone)[0])
    assert not torch.allclose(*task(both), atol=1e-3)


def test_in_an_endless_sentence_a_shared_predicate_reads_a_window():
    task = finder(shared=True)
    task.finder.weight.data *= 0
    task.finder.bias.data[:] = 1
    [found] = task.predict(Document(["very"] * 300))
    assert [frame.predicate for frame in found.frames] == [*range(300)]
    assert all(abs(s.start - f.predicate) <= 128 for f in found.frames for s in f.arguments)


@pytest.mark.parametrize("raw", [False, True])
def test_the_end_to_end_score_equals_a_count_over_predictions(raw):
    task, gold = finder(), corpus(30, 2)
    if raw:
        gold = [d.replace(text=" ".join(d.words)).replace(provisional=True) for d in gold]
    found = task.predict([d.text if raw else d.replace(frames=()) for d in gold])

    def f1(items):
        said, true = (
            {(n, *own) for n, d in enumerate(side) for f in d.frames for own in items(f)}
            for side in (found, gold)
        )
        assert 0 < len(said & true) < len(true)
        return pytest.approx(200 * len(said & true) / (len(said) + len(true)))

    report = task.evaluate(gold, find_predicates=True)
    rows = [d.replace(frames=own) for d in gold for own in [[f] for f in d.frames] or [[]]]
    assert task.evaluate(rows, find_predicates=True) == report
    assert report["f1"] == f1(
        lambda f: [(f.predicate, s.start, s.end, s.label) for s in f.arguments]
    )
    assert report["predicate_f1"] == f1(lambda f: [(f.predicate,)])
    senses = [
        a.sense == b.sense
        for x, y in zip(found, gold, strict=True)
        for a in x.frames
        for b in y.frames
        if a.predicate == b.predicate
    ]
    assert report["sense_accuracy"] == pytest.approx(100 * sum(senses) / len(senses))


def sought(examples):
    return [(e.document, t) for e in examples for t in e.targets if isinstance(t, Sought)]


@pytest.mark.parametrize("shared", [False, True])
def test_a_limit_counts_predicates_and_calls_no_other_predicate_none(shared):
    task = finder(shared=shared)
    examples = SRLDataModule(corpus(40), 0, limit=9).examples(task, "train")
    assert sum(len(e.targets) for e in examples) - len(sought(examples)) == 9
    assert sought(examples)
    for document, target in sought(examples):
        assert {*target.predicates} == {frame.predicate for frame in document.frames}


def test_a_sentence_that_is_repeated_for_each_predicate_has_them_all():
    rows = [d.replace(frames=[frame]) for d in corpus(40) for frame in d.frames]
    task = support.task("srl", "plain")
    task.processor.adapt(rows)
    for document, target in sought(task.examples(rows)):
        assert len(target.predicates) == document.words.count(",")
    assert task.processor.finds_predicates


def test_a_corpus_that_marks_only_some_predicates_teaches_none():
    partial, task = (
        [d.replace(frames=d.frames[:1]) for d in corpus(80)],
        support.task("srl", "plain"),
    )
    with pytest.warns(InputWarning, match="marks only about 6.% of its predicates"):
        task.processor.adapt(partial)
    assert (task.processor.finds_predicates, sought(task.examples(partial))) == (False, [])


def test_the_further_losses_reach_their_heads_even_under_another_loss():
    task = finder(shared=True)
    task.loss = lambda logits, batch: 0 * logits.sum()
    task.step_loss(task.collate(task.examples(corpus(9))), 0).backward()
    assert all(p.grad.any() for head in (task.finder, task.sense_scorer) for p in head.parameters())


def test_a_training_step_that_skips_them_leaves_the_predicates_to_a_parser():
    task = support.task("srl", "plain")
    task.training_step = lambda batch, batch_idx=0: task.loss(task(batch), batch)
    with pytest.warns(InputWarning, match="a parser will find the predicates"):
        support.trainer(max_steps=1).fit(task, SRLDataModule(corpus(9), 0))
    assert task.processor.finds_predicates is False


@pytest.mark.parametrize(
    ("word", "senses"),
    [
        ("ran", ["run.02", "run.01"]),
        ("Tries", ["try.01"]),
        ("walking", ["walk.03"]),
        ("copies", ["copy.01"]),
        ("jumped", ["jump.01"]),
        ("qux", ["qux.01"]),
    ],
)
def test_a_new_word_gets_the_senses_of_its_lemma_or_the_first(word, senses):
    seen = {"ran": "run.02", "runs": "run.01", "tries": "try.01", "denies": "deny.01"}
    seen |= {"walked": "walk.03", "talking": "talk.01", "talked": "talk.01"}
    assert [*SenseLexicon({k: {v: 1} for k, v in seen.items()}).candidates(word)] == senses


def test_senses_are_read_from_each_corpus(tmp_path):
    ontonotes = "d 0 0 Mia NNP * - - - - * (ARG0*) -\nd 0 1 left VBD * leave 01 1 - * (V*) -\n"
    files = {
        "conll2012": f"#begin document (d); part 000\n{ontonotes}",
        "conll2005": "Mia NNP * * - - (A0*)\nleft VBD * * 01 leave (V*)\n",
        "propbank": "d 0 0 Mia NNP * - - (ARG0*)\nd 0 1 left VBD * leave leave.01 (V*)\n",
        "jsonl": json.dumps(
            {"text": "Mia left", "frames": [{"predicate": 4, "sense": "leave.01"}]}
        ),
    }
    for format, text in files.items():
        (tmp_path / format).write_text(text)
        [frame] = syntaxre.read(tmp_path / format, format)[0].frames
        assert (frame.predicate, frame.sense) == (1, "leave.01")
