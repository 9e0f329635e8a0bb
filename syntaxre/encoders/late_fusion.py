"""A graph layer on top of the backbone, behind a gate."""

from typing import Any

from torch import Tensor, nn

from syntaxre.encoders.backbone import Backbone
from syntaxre.encoders.base import Encoder, EncoderOutput
from syntaxre.encoders.tensors import TensorBatch


class LateFusion(Encoder):
    """Late Fusion (Sachan et al. 2021). With ``v`` the backbone's wordpiece states::

        g = sigmoid(W v + b)
        out = g * v + (1 - g) * gnn(v)

    Args:
        zero_init: Start from the pretrained function, with ``out = v + (1 - g) * P gnn(v)`` and
            ``P`` at zero.

    Other arguments are `Encoder`'s; a word's state is by default the sum of its pieces, or in a
    decoder the last.

    Shape:
        - Input: a batch from `collate` or a `GraphCollator`, of ``[batch, pieces]`` tensors.
        - Output: ``words`` is ``[batch, words, dim]``, and ``pieces`` is ``[batch, pieces, dim]``.

    Examples:
        >>> backbone = "sentence-transformers/all-MiniLM-L6-v2"
        >>> encoder = LateFusion(backbone, SyntaxGNN(384))
        >>> encoder(encoder.collate([Document(["Mia", "runs", "Zorbo"], [1, None, 1])])).words.shape
        torch.Size([1, 3, 384])
    """

    gnn: nn.Module
    default_pooling = "sum"

    def __init__(
        self,
        backbone: Backbone,
        gnn: nn.Module,
        *,
        zero_init: bool = False,
        pooling: str | None = None,
        **options: Any,
    ) -> None:
        super().__init__(backbone, gnn, pooling=pooling, **options)
        self.gate = nn.Linear(self.dim, self.dim)
        self.projection = zero_projection(self.dim) if zero_init else None
        if zero_init:
            self.options["zero_init"] = True

    def forward(self, batch: TensorBatch) -> EncoderOutput:
        graph = self.piece_graph(batch)
        v = self.run_backbone(self.embed(batch), batch)
        pieces = gated(self.gate, self.projection, v, self.gnn(v, graph))
        return EncoderOutput(self.pool(pieces, batch), pieces)


def gated(gate: nn.Module, projection: nn.Module | None, v: Tensor, h: Tensor) -> Tensor:
    """The highway gate between the backbone's states ``v`` and the layer's ``h``."""
    g = gate(v).sigmoid()
    return g * v + (1 - g) * h if projection is None else v + (1 - g) * projection(h)


def zero_projection(dim: int) -> nn.Linear:
    projection = nn.Linear(dim, dim, bias=False)
    nn.init.zeros_(projection.weight)
    return projection
