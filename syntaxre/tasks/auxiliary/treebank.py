import random

from pytorch_lightning.utilities import move_data_to_device
from torch import Tensor

from syntaxre.encoders.base import Encoder
from syntaxre.encoders.tensors import TensorBatch, as_tensors
from syntaxre.errors import InputError
from syntaxre.formats import read
from syntaxre.formats.reading import Source
from syntaxre.nn.heads.biaffine import Biaffine
from syntaxre.nn.pooling import stitched
from syntaxre.processing.collator import Collator
from syntaxre.processing.parsing import ParsingProcessor
from syntaxre.tasks.auxiliary.base import Auxiliary
from syntaxre.tasks.tree_loss import tree_loss
from syntaxre.text.fingerprints import fingerprint
from syntaxre.text.labels import label_set


class Treebank(Auxiliary):
    """Trains the backbone to parse as well. Graph layers take no part, as they read the answer.

    Args:
        source: Documents with labelled trees, as `read` takes them.
        weight: As for `Auxiliary`.
        batch_size: Sentences at each step.

    Examples:
        >>> backbone = "sentence-transformers/all-MiniLM-L6-v2"
        >>> trees = [Document(["Ode", "left"], [1, None], ["nsubj", "root"])]
        >>> task = NERTask(WordEncoder(backbone), ["PER"], auxiliaries=[Treebank(trees, 0.3)])
        >>> task.step_loss(task.collate([Document(["Mia"], entities=[Span(0, 1, "PER")])]), 0).shape
        torch.Size([])
    """

    def __init__(self, source: Source, weight: float = 1.0, *, batch_size: int = 16) -> None:
        super().__init__(weight)
        self.documents, self.batch_size = read(source), batch_size
        if batch_size < 1 or not any(document.words for document in self.documents):
            raise InputError("a treebank needs sentences, and a batch_size of 1 or more")

    @property
    def name(self) -> str:
        return f"{super().name} on {fingerprint(self.documents)}, {self.batch_size} a step"

    def build(self, encoder: Encoder) -> None:
        collator = Collator(encoder.aligner, encoder.max_pieces, encoder.budget, False, ())
        self.processor = ParsingProcessor(collator, label_set(self.documents, "deprels"))
        self.examples = sorted(self.processor.examples(self.documents), key=lambda e: e.size)
        self.build_head(encoder)

    def build_head(self, encoder: Encoder) -> None:
        self.scorer = Biaffine(encoder.dim, len(self.processor.labels))

    def forward(self, encoder: Encoder, batch: TensorBatch, rng: random.Random) -> Tensor:
        start = rng.randrange(0, len(self.examples), self.batch_size)  # of like length
        own = as_tensors(self.processor.collate(self.examples[start : start + self.batch_size]))
        return self.loss(encoder, move_data_to_device(own, batch["input_ids"].device))

    def loss(self, encoder: Encoder, batch: TensorBatch) -> Tensor:
        """The loss on a batch of the treebank's own sentences."""
        words = encoder.pool(encoder.run_backbone(encoder.embed(batch), batch), batch)
        scores = self.scorer(stitched(words, batch["stitch"]), batch["sentence_mask"])
        return tree_loss(self.scorer, scores, batch)
