"""A graph layer over the backbone's word states."""

from torch import Tensor

from syntaxre.encoders.base import Batch, Encoder, EncoderOutput
from syntaxre.errors import InputError
from syntaxre.nn.layer import GraphLayer


class WordEncoder(Encoder):
    """Pools pieces into words, then applies ``gnn`` to the word graph (Tian et al. 2021).

    Without a ``gnn`` it is the plain baseline, and needs no trees. Arguments are `Encoder`'s.
    """

    def forward(self, batch: Batch) -> EncoderOutput:
        pieces = self.run_backbone(self.embed(batch), batch)
        words = self.pool(pieces, batch)
        return EncoderOutput(words if self.gnn is None else self.gnn(words, batch["graph"]), pieces)

    def attention_weights(self, batch: Batch) -> Tensor:
        """The layer's weights between words, ``[layers, batch, i, j]``."""
        if not isinstance(self.gnn, GraphLayer):
            raise InputError("attention weights need a GraphLayer, and this encoder has none")
        words = self.pool(self.run_backbone(self.embed(batch), batch), batch)
        return self.gnn.attention_weights(words, batch["graph"])
