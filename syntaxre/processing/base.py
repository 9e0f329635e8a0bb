"""What every processor shares."""

import random
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from types import MappingProxyType
from typing import Any, ClassVar, Self

from syntaxre.decoding.thresholds import EVEN, handicap
from syntaxre.errors import InputError
from syntaxre.introspection import arguments_of
from syntaxre.parsing.parsers import DEFAULT_PARSER, Parser
from syntaxre.parsing.preparation import Preparation
from syntaxre.processing.batch import IGNORED, ArrayBatch
from syntaxre.processing.collator import Collator
from syntaxre.processing.examples import Answer, Answers, Example, Purpose
from syntaxre.text.annotations import Json, Span
from syntaxre.text.document import Document

Arrays = Any  # a model's output: one array, or a tuple of them
Curves = Mapping[str, Mapping[str, Json]]
Augmentation = Callable[[ArrayBatch, random.Random], ArrayBatch]

_REACH = {"max_width", "nested"}


class Processor:
    """All that a task knows about documents. It works in numpy, and needs no torch.

    A subclass writes `examples`, `collate`, `decode` and `annotate`. It keeps each argument of its
    constructor as an attribute of the same name, which is how `settings` finds what to save.

    Args:
        collator: That of the task's encoder.
        labels: The task's labels.

    Attributes:
        collator: Makes the encoder's part of a batch.
        labels: The labels in the order of the logits.
        graph: The pruning that its batches have, for pictures.
        negative: The label that means "nothing here", which scores leave out.
        symmetric: The labels of relations that hold both ways.
        threshold: See `Task.decision_threshold`.
        calibration: For each kind of annotation, the curve from its scores to their precision.
            With None, a relation's score does not cover its entities either.
        preparation: How the training data got its words and trees.
        left_open: The settings that were not given, and so follow from the training data.
        has_threshold: Whether `decode` has a negative class to apply a threshold to.
        reads_entities: Whether its input needs entities, which another model may find.
        gives_probabilities: Whether its scores are such as training can calibrate.
        default_parser: Splits and parses raw text, if the model was trained without a parser.

    Examples:
        >>> backbone = "sentence-transformers/all-MiniLM-L6-v2"
        >>> class Sentences(Processor):
        ...     def examples(self, documents, purpose="train"):
        ...         found = ((d, s) for d in documents for s in d.sentences)
        ...         return [Example(d, s, sum(self.piece_counts(d, s)), [s]) for d, s in found]
        >>> processor = Sentences(WordEncoder(backbone).collator, ["business", "sport"])
        >>> document = Document.from_text("Go on. It is late.")
        >>> [example.size for example in processor.examples([document])]
        [3, 4]
    """

    graph = "full"
    negative: str | None = None
    symmetric: Collection[str] = ()
    threshold = EVEN
    calibration: Curves | None = MappingProxyType({})
    preparation = Preparation()
    left_open: frozenset[str] = frozenset()
    _reach: Mapping[str, Json] = MappingProxyType({})
    reads_entities: ClassVar[bool] = False
    gives_probabilities: ClassVar[bool] = False
    default_parser: ClassVar[str] = DEFAULT_PARSER

    def __init__(self, collator: Collator, labels: list[str]) -> None:
        self.collator, self.labels = collator, labels

    def settings_from(self, documents: Sequence[Document]) -> dict[str, Json]:
        """The settings that suit these training documents. It changes nothing."""
        return {}

    def adapt(self, documents: Sequence[Document]) -> None:
        """Settle what was left to follow from the training documents."""
        settings = self.settings_from(documents)
        # Later data must not take away what the model has learnt to find.
        self._reach = {k: max(settings[k], self._reach.get(k, 0)) for k in _REACH & settings.keys()}
        self.adopt(settings | self._reach)

    def adopt(self, settings: Mapping[str, Json]) -> None:
        """Take those of the settings that were `left_open`, as from a checkpoint."""
        for name in self.left_open & settings.keys():
            setattr(self, name, settings[name])

    def prepare(self, documents: list[Document], parser: Parser) -> list[Document]:
        """Parsed documents as `examples` needs them for prediction."""
        return documents

    def prepare_gold(self, document: Document) -> Document:
        """A labelled document as `evaluate` takes it, before it is parsed."""
        return document

    def examples(self, documents: Iterable[Document], purpose: Purpose = "train") -> list[Example]:
        """What there is to ``train`` on, ``evaluate`` or ``predict`` in the documents."""
        raise self._lacks("examples")

    def sample(self, examples: list[Example], count: int, rng: random.Random) -> list[Example]:
        """``count`` of the training examples, for a DataModule's ``limit``."""
        return rng.sample(examples, count) if count < len(examples) else examples

    def collate(self, examples: Sequence[Example]) -> ArrayBatch:
        """The collator's batch, with what the head needs and the ``gold`` of each target."""
        raise self._lacks("collate")

    def augmentation(self, examples: Sequence[Example]) -> Augmentation | None:
        """What a DataModule varies each batch of these training examples with, if anything."""
        return None

    def decode(self, logits: Arrays, batch: ArrayBatch, threshold: float) -> list[Answer]:
        """A prediction for each target of the batch, or a `Stage` that will give it.

        Args:
            logits: What the task's `forward` returned, in numpy.
            batch: The batch, in numpy.
            threshold: See `Task.decision_threshold`.
        """
        raise self._lacks("decode")

    def annotate(self, document: Document, answers: Answers) -> Document:
        """The document with its ``(target, prediction)`` pairs filled in."""
        raise self._lacks("annotate")

    def to_score(self, predictions: list[Answer], gold: list[Answer]) -> tuple[Answer, Answer]:
        """A batch's predictions and ``gold``, for a metric that is not given whole documents."""
        return predictions, gold

    def counted_gold(self, document: Document) -> Document:
        """A labelled document with its annotations as a score counts them."""
        return document

    def compared(self, document: Document, answers: Answers) -> tuple[Document, Document]:
        """The gold, and the prediction that the answers to its ``evaluate`` examples make."""
        return self.counted_gold(document), self.annotate(document, answers)

    def settings(self) -> dict[str, Json]:
        """Its constructor's arguments as they are now, but for the collator and the labels."""
        names = [name for name in arguments_of(type(self)) if name not in ("collator", "labels")]
        return {name: getattr(self, name) for name in names if hasattr(self, name)}

    def with_options(self, **options: Any) -> Self:
        """The processor for one call of ``predict``, given the options that only it knows."""
        if options:
            raise InputError(f"this model's prediction has no option {min(options)}; leave it out")
        return self

    @property
    def has_threshold(self) -> bool:
        return False

    @property
    def least_batch(self) -> int:
        """The examples that a default batch needs, if the optimiser is not to take most time."""
        return 1

    def set_threshold(self, threshold: float) -> None:
        """Check a decision threshold, and decode with it from now on."""
        if handicap(threshold) and not self.has_threshold:
            raise InputError("this model has no negative class, and so no threshold")
        self.threshold = threshold

    def known_types(self, trained_on: Collection[str]) -> set[str]:
        """The entity types that the model can use; none if it ignores types."""
        return set()

    def workload(self, document: Document) -> int:
        """About how many examples a document gives, so that prediction can bound its memory."""
        return 1

    def count_rows(self, example: Example) -> int:
        """The passes of the backbone that an example takes, so that a batch can bound their sum."""
        return 1

    def cost(self, example: Example) -> int:
        """An example's work in pieces, if its targets add much to that; a step bounds their sum."""
        return 0

    def trial(self, documents: list[Document]) -> ArrayBatch:
        """A batch that reaches every part of the model, for an export to trace and to check."""
        return self.collate(self.examples(documents, "predict"))

    def trials(self, documents: list[Document]) -> list[ArrayBatch]:
        """That batch; and one with ``earlier_states``, if such a stage needs no backbone."""
        return [self.trial(documents)]

    def for_export(self, batch: ArrayBatch) -> ArrayBatch:
        """The batch with all the keys of a `trial`, since an export needs its every input."""
        return batch

    def check_known(self, labels: Iterable[str | None], document: Document) -> None:
        """Raise for a training label that the head has no output for."""
        for label in labels:
            if label not in self.labels:
                problem = f"the task lacks the label {label!r}; build it with this data's labels"
                raise InputError(problem, document.where)

    def piece_counts(self, document: Document, context: Span) -> list[int]:
        """The number of pieces of each word in ``context``."""
        return self.collator.aligner.sizes(document.words[context.start : context.end])

    def label_ids(self, labels: Iterable[str | None]) -> list[int]:
        """Each label's place among the logits; for an unknown one -100, which losses skip."""
        ids = {label: i for i, label in enumerate(self.labels)}
        return [IGNORED if label is None else ids.get(str(label), IGNORED) for label in labels]

    def _lacks(self, hook: str) -> NotImplementedError:
        return NotImplementedError(f"the task needs a processor that defines {hook}")
