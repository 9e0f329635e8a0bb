"""The DataModule of each task. They take `DataModule`'s arguments."""

from functools import cached_property

from syntaxre.data.base import DataModule
from syntaxre.knowledge.grouping import Grouping
from syntaxre.parsing.preparation import Preparation
from syntaxre.processing.facts.concepts import LINKS
from syntaxre.processing.spans import span_options
from syntaxre.processing.tagging import with_types
from syntaxre.text.annotations import Json
from syntaxre.text.bio import outermost
from syntaxre.text.concepts import semeval_negative
from syntaxre.text.document import Document
from syntaxre.text.labels import find_negative, label_set
from syntaxre.text.pairs import PairRules, related_types

_STRAY_OVERLAPS = 0.01


class RelationDataModule(DataModule):
    """Documents with entities and labelled relations, for a `RelationTask`.

    Examples:
        >>> data = RelationDataModule("corpus/train", val=0.25)
        >>> data.labels, data.entity_types, len(data.documents["val"])
        (['leads', 'no_relation', 'owns'], ['ORG', 'PER'], 3)
    """

    kind = "relations"

    @cached_property
    def entity_types(self) -> list[str]:
        """The entity labels in ``train``, sorted."""
        return label_set(self.corpus["train"], "entities")

    def preparation(self) -> Preparation:
        return super().preparation()._replace(entity_types=self.entity_types)

    def type_pairs(self, negative: str | None = None) -> list[tuple[str | None, str | None]]:
        """The ``(head type, tail type)`` of the positive relations of the training documents."""
        negative = negative or find_negative(self.labels)
        return sorted(related_types(self.documents["train"], negative), key=str)

    @cached_property
    def multi_label(self) -> bool:
        """Whether some pair in ``train`` has several labels."""
        listed = (pair for d in self.corpus["train"] for pair in PairRules().listed(d))
        return any(len(pair.labels) > 1 for pair in listed)


class FactDataModule(DataModule):
    """Documents with facts, for a `FactTask`. Relations between mentions count as facts too.

    Examples:
        >>> FactDataModule("corpus/train").entity_types
        ['ORG', 'PER']
    """

    kind, links, counts_sentences = "facts", LINKS, True

    @cached_property
    def entity_types(self) -> list[str]:
        """The entity labels in ``train``, sorted."""
        return label_set(self.corpus["train"], "entities")

    @property
    def symmetric(self) -> list[str]:
        """The labels whose facts all hold both ways, as BioRED's reader says of its own."""
        directed = {f.label for d in self.corpus["train"] for f in d.facts if not f.symmetric}
        return [label for label in self.labels if label not in directed]

    def _read(self, split: str) -> list[Document]:
        documents, grouping = super()._read(split), Grouping()
        negative = semeval_negative(label_set(documents, "relations"))
        return [grouping.as_facts(document, negative) for document in documents]


class SRLDataModule(DataModule):
    """Documents with frames, for an `SRLTask`.

    Examples:
        >>> SRLDataModule("corpus/train").labels
        ['ARG0', 'ARG1']
    """

    kind, hidden = "roles", ("frames",)


class NERDataModule(DataModule):
    """Documents with labelled entities, for a `NERTask`.

    Examples:
        >>> NERDataModule("corpus/train").labels
        ['ORG', 'PER']
    """

    kind, hidden = "entities", ("entities",)

    @property
    def has_nested_entities(self) -> bool:
        """Whether tags would lose a real share of the training entities, and not just a slip."""
        rows = [{*document.entities} for document in self.documents["train"]]
        lost = sum(len(row) - len(outermost(row)) for row in rows)
        return lost > _STRAY_OVERLAPS * sum(map(len, rows))

    def span_options(self) -> dict[str, Json]:
        """The ``max_width`` and ``nested`` that suit the entities of the training documents."""
        return span_options(self.documents["train"])

    def _read(self, split: str) -> list[Document]:
        documents = super()._read(split)
        if split == "train":  # which is read first
            self._types = label_set(documents, "entities")
        is_scored_only = self.sources["train"] is None
        return documents if is_scored_only else with_types(documents, self._types)


class ExtractionDataModule(RelationDataModule, NERDataModule):
    """Documents with labelled entities and relations, for an `ExtractionTask`.

    Examples:
        >>> data = ExtractionDataModule("corpus/train")
        >>> data.entity_types, data.span_options()["nested"]
        (['ORG', 'PER'], False)
    """


class ParsingDataModule(DataModule):
    """Documents with labelled trees, for a `ParsingTask`. A ``parser`` serves as its tokenizer.

    Examples:
        >>> ParsingDataModule("corpus/train").labels
        ['det', 'nsubj', 'obj', 'root']
    """

    kind = "deprels"

    @cached_property
    def pos_tags(self) -> list[str]:
        """The parts of speech in ``train``, sorted."""
        return sorted({tag for document in self.corpus["train"] for tag in document.pos or ()})
