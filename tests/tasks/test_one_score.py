"""Every score is that of the documents which `predict` gives."""

import random
from collections import Counter

import pytest
import torch
from torch.utils.data import DataLoader

import syntaxre
from syntaxre import RelationDataModule, RelationProcessor, RelationTask
from tests import support
from tests.support import corpus, stories, trainer

pytestmark = pytest.mark.filterwarnings("ignore::syntaxre.InputWarning")
NAMES = ["relation", "all pairs", "extraction", "facts", "srl", "ner", "span-ner", "parsing"]


def items(name, document):
    """What counts in a document, written without the package's own code."""
    spans = [(span.start, span.end, span.label) for span in document.entities]
    if name in ("relation", "all pairs", "extraction"):
        links = (r for r in document.relations if r.label != "no_relation")
        return {(spans[r.head], spans[r.tail], r.label) for r in links}
    if name == "facts":
        return {(fact.head, fact.tail, fact.label) for fact in document.facts}
    if name == "srl":
        return {
            (f.predicate, s.start, s.end, s.label) for f in document.frames for s in f.arguments
        }
    if name == "parsing":
        return {*enumerate(zip(document.heads, document.deprels, strict=True))}
    return {*spans}


def counted(name, gold, found):
    total = Counter()
    for wanted, given in zip(gold, found, strict=True):
        wanted, given = items(name, wanted), items(name, given)
        total.update(correct=len(wanted & given), predicted=len(given), gold=len(wanted))
    return total


def counts_in(report):
    rows = report["labels"].values()
    return Counter({k: sum(row[k] for row in rows) for k in ("correct", "predicted", "gold")})


def halved(processor_class):
    """A processor that withholds part of each answer."""

    class Halved(processor_class):
        def annotate(self, document, answers):
            found = super().annotate(document, answers)
            if processor_class is syntaxre.ParsingProcessor:
                return found.replace(deprels=["det"] * len(found.words))
            if processor_class in (syntaxre.NERProcessor, syntaxre.SpanProcessor):
                return found.replace(entities=found.entities[1::2])
            parts = {name: getattr(found, name)[1::2] for name in ("relations", "facts", "frames")}
            return found.replace(**parts)

    return Halved


def random_task(name, seed):
    options = {"pairs": "all", "type_pairs": "all"} if name == "all pairs" else {}
    options |= {"max_width": 2} if name in ("extraction", "span-ner") else {}
    task = support.task("relation" if name == "all pairs" else name, "plain", **options)
    torch.manual_seed(seed)
    for key, weights in task.named_parameters():
        if not key.startswith("encoder"):
            weights.data = torch.randn_like(weights) / 4 * (weights.dim() > 1)
    return task


def with_all(documents, rng):
    """Stories, so that a document has several examples, with the annotations of every task."""
    joined = []
    for document in documents:
        relations, frames, start = [], [], 0
        for number, sentence in enumerate(document.sentences):
            verb = document.heads[start]
            relations.append(
                syntaxre.Relation(2 * number, 2 * number + 1, rng.choice(["leads", "owns"]))
            )
            frames.append(syntaxre.Frame(verb, [syntaxre.Span(start, start + 1, "ARG0")]))
            start = sentence.end
        joined.append(document.replace(relations=relations, frames=frames))
    return joined


@pytest.mark.parametrize("subclassed", [False, True])
@pytest.mark.parametrize("name", NAMES)
def test_evaluate_and_validation_equal_a_count_over_predict(name, subclassed):
    total = Counter()
    for seed in range(3):
        task, gold = random_task(name, seed), with_all(stories(7, seed), random.Random(seed))
        if name == "facts":  # whose relations would count as facts too
            gold = [document.replace(relations=()) for document in gold]
        if subclassed:
            task.processor.__class__ = halved(type(task.processor))
        found = task.predict(gold, **{"all_pairs": True} if name == "all pairs" else {})
        expected = counted(name, gold, found)
        assert counts_in(task.evaluate(gold, batch_size=1 + seed)) == expected
        total += expected

    trainer().validate(task, task.data_module(gold, gold, batch_size=3), verbose=False)
    assert counts_in(task.reports["val"]) == expected
    trainer().test(task, DataLoader(gold, 2, collate_fn=task.collate), verbose=False)
    assert counts_in(task.reports["test"]) == expected
    assert 0 < total["predicted"] != total["correct"]


class Cautious(RelationProcessor):
    def annotate(self, document, answers):
        found = super().annotate(document, answers)
        return found.replace(relations=[r for r in found.relations if r.score > 0.999])


class CautiousTask(RelationTask):
    processor_class = Cautious


def test_a_processor_that_drops_every_relation_scores_nothing_anywhere(tmp_path):
    labels = ["leads", "owns", "no_relation"]
    bold, task = (cls(support.encoder("plain"), labels) for cls in (RelationTask, CautiousTask))
    for model in (bold, task):
        trainer(max_epochs=1).fit(model, RelationDataModule(corpus(9), corpus(20)))
    assert bold.evaluate(corpus(20))["f1"] > 0
    assert not any(document.relations for document in task.predict(corpus(20)))
    exported = syntaxre.export(task, tmp_path)
    reports = task.reports["val"], task.evaluate(corpus(20)), exported.evaluate(corpus(20))
    assert [report["f1"] for report in reports] == [0, 0, 0]


def test_a_score_hook_that_changes_the_predictions_is_obeyed():
    class Oracle(RelationTask):
        def score(self, predictions, batch):
            super().score([{self.labels[i]: 1.0} for i in batch["labels"].tolist()], batch)

    class OwnCount(RelationTask):
        def score(self, predictions, batch):
            gold = [self.labels[i] for i in batch["labels"].tolist()]
            self.metric.update(gold, gold)

    for cls in (Oracle, OwnCount):
        task = cls(support.encoder("plain"), support.TASKS["relation"][1])
        trainer().validate(task, RelationDataModule(corpus(4), corpus(20)), verbose=False)
        for report in (task.reports["val"], task.evaluate(corpus(20))):
            assert report["f1"] == 100
            assert counts_in(report)["gold"] == sum("sees" not in d.words for d in corpus(20))


@pytest.mark.parametrize("name", ["relation", "extraction", "ner"])
def test_a_loader_of_examples_is_scored_target_by_target(name):
    task, gold = random_task(name, 0), corpus(9)
    loader = DataLoader(task.examples(gold, "evaluate"), 4, collate_fn=task.collate)
    trainer().validate(task, loader, verbose=False)
    assert task.reports["val"] == task.evaluate(gold)
