"""A graph layer over the backbone's word states."""

from syntaxre.encoders.base import Encoder, EncoderOutput, require
from syntaxre.encoders.tensors import TensorBatch


class WordEncoder(Encoder):
    """Pools pieces into words, then applies ``gnn`` to the word graph (Tian et al. 2021).

    Without a ``gnn`` it is the plain baseline, and needs no trees. Arguments are `Encoder`'s.

    Shape:
        - Input: a batch from `collate` or a `GraphCollator`, of ``[batch, pieces]`` tensors.
        - Output: ``words`` is ``[batch, words, dim]``, and ``pieces`` is ``[batch, pieces, dim]``.

    Examples:
        >>> backbone = "sentence-transformers/all-MiniLM-L6-v2"
        >>> document = Document(["Mia", "runs", "Zorbo"], [1, None, 1], ["nsubj", "root", "obj"])
        >>> encoder = WordEncoder(backbone, AGCN(384, ["nsubj", "obj"]))
        >>> encoder(encoder.collate([document])).words.shape
        torch.Size([1, 3, 384])
    """

    def forward(self, batch: TensorBatch) -> EncoderOutput:
        pieces = self.run_backbone(self.embed(batch), batch)
        words = self.pool(pieces, batch)
        if self.gnn is not None:
            require(batch, "graph")
            words = self.gnn(words, batch["graph"])
        return EncoderOutput(words, pieces)
