"""A graph layer inside every attention layer of a stock backbone."""

from collections.abc import Mapping
from functools import partial
from typing import Any

from torch import Tensor, nn

from syntaxre.encoders.attention import check_reached, reach_attention
from syntaxre.encoders.backbone import Backbone, skipped_positions
from syntaxre.encoders.base import Encoder, EncoderOutput, segments
from syntaxre.encoders.tensors import TensorBatch
from syntaxre.errors import InputError
from syntaxre.processing.batch import TEXT


class JointFusion(Encoder):
    """Joint Fusion (Sachan et al. 2021). Once, and then in every layer of the backbone::

        h = gnn(wordpiece + position embeddings)
        z = normalize(h - mean of h over the sentence) * 2 / sqrt(dim)
        K += P_K z,  V += P_V z

    The second line is not the paper's. Without it, training makes ``h`` one vector for the whole
    sentence, which says nothing of the tree, and that vector can drown what the backbone knew.

    It attaches to BERT, RoBERTa, XLM-R, DistilBERT, ELECTRA, ModernBERT and other backbones that
    use transformers' attention interface, and raises for the rest.

    Args:
        zero_init: Start ``P_K`` and ``P_V`` at zero, and so from the pretrained function.

    Other arguments are `Encoder`'s; a word's state is by default the sum of its pieces.

    Shape:
        - Input: a batch from `collate` or a `GraphCollator`, of ``[batch, pieces]`` tensors.
        - Output: ``words`` is ``[batch, words, dim]``, and ``pieces`` is ``[batch, pieces, dim]``.

    Examples:
        >>> backbone = "sentence-transformers/all-MiniLM-L6-v2"
        >>> encoder = JointFusion(backbone, SyntaxGNN(384))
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
        zero_init: bool = True,
        pooling: str | None = None,
        **options: Any,
    ) -> None:
        super().__init__(backbone, gnn, pooling=pooling, **options)
        self.options["zero_init"] = zero_init
        self.projections = attach_projections(self.backbone, zero_init)

    def forward(self, batch: TensorBatch) -> EncoderOutput:
        graph = self.piece_graph(batch)
        embeddings = self.embed(batch)
        real, placed = batch["attention_mask"], segments(batch)
        if "groups" in batch:  # appended markers must not change the text, or each other
            real = batch["groups"] == TEXT
            if hasattr(getattr(self.backbone, "embeddings", None), "position_embeddings"):
                placed["position_ids"] = batch["positions"] + skipped_positions(self.backbone)
        h = self.gnn(placed_embeddings(self.backbone, embeddings, placed), graph)
        fuse = into_attention(self.backbone, self.projections, h, real)
        pieces = self.run_backbone(embeddings, batch, fuse=fuse)
        return EncoderOutput(self.pool(pieces, batch), pieces)


def attach_projections(backbone: Any, zero_init: bool) -> nn.ModuleList:
    """``P_K`` and ``P_V`` for each attention layer of the backbone, which a trial run finds."""
    found, config = reach_attention(backbone), backbone.config
    distinct = len({id(module) for module, _ in found})
    if not distinct == len(found) == config.num_hidden_layers:
        raise InputError(
            f"Joint Fusion reaches {distinct} of the {config.num_hidden_layers} attention layers "
            f'of this {config.model_type} backbone; use LateFusion, how="late" or --model late, or '
            "a backbone of the BERT, RoBERTa, XLM-R, DistilBERT, ELECTRA or ModernBERT family"
        )
    projections = nn.ModuleList()
    for index, (module, width) in enumerate(found):
        vars(module)["fusion_index"] = index
        projection = nn.Linear(config.hidden_size, 2 * width, bias=False)
        if zero_init:
            nn.init.zeros_(projection.weight)
        projections.append(projection)
    return projections


def placed_embeddings(backbone: Any, embeddings: Tensor, places: Mapping[str, Tensor]) -> Tensor:
    """What the backbone's first layer reads: the embeddings with their positions and segments."""
    if hasattr(backbone, "embeddings"):
        embeddings = backbone.embeddings(input_ids=None, inputs_embeds=embeddings, **places)
    if hasattr(backbone, "embeddings_project"):  # ELECTRA's embeddings can be narrower
        embeddings = backbone.embeddings_project(embeddings)
    return embeddings


def into_attention(
    backbone: Any, projections: nn.ModuleList, h: Tensor, real: Tensor, length: float = 2
) -> partial:
    """The backbone's keyword ``fuse``, which adds the layer's states ``h`` to keys and values.

    ``length`` is that of each piece's ``z``.
    """
    check_reached(backbone, "Joint Fusion")
    dim, real = h.shape[-1], real[..., None]
    centred = h - (h * real).sum(1, keepdim=True) / real.sum(1, keepdim=True)
    z = nn.functional.layer_norm(centred, [dim]) * length / dim**0.5
    # `z` travels with the call, so a checkpointed layer recomputes with the right one.
    return partial(_fused, projections, z)


def _fused(
    projections: nn.ModuleList, z: Tensor, module: Any, key: Tensor, value: Tensor
) -> tuple[Tensor, Tensor]:
    added = projections[module.fusion_index](z).unflatten(-1, (2, key.shape[1], -1))
    to_key, to_value = added.permute(2, 0, 3, 1, 4)  # [batch, heads, pieces, width] each
    return key + to_key.to(key.dtype), value + to_value.to(value.dtype)
