"""A graph layer inside every attention layer of a stock backbone."""

from functools import partial
from typing import Any

from torch import Tensor, nn

from syntaxre.encoders.attention import ATTENTION, reach_attention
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
        self.projections = nn.ModuleList()
        for index, (module, width) in enumerate(self._attention_modules()):
            vars(module)["fusion_index"] = index
            projection = nn.Linear(self.dim, 2 * width, bias=False)  # P_K and P_V
            if zero_init:
                nn.init.zeros_(projection.weight)
            self.projections.append(projection)

    def forward(self, batch: TensorBatch) -> EncoderOutput:
        self._check_attached()
        graph = self.piece_graph(batch)
        embeddings = self.embed(batch)
        real, placed = batch["attention_mask"][..., None], segments(batch)
        if "groups" in batch:  # appended markers must not change the text, or each other
            real = (batch["groups"] == TEXT)[..., None]
            if hasattr(self.backbone.embeddings, "position_embeddings"):
                placed["position_ids"] = batch["positions"] + skipped_positions(self.backbone)
        x = self.backbone.embeddings(input_ids=None, inputs_embeds=embeddings, **placed)
        if hasattr(self.backbone, "embeddings_project"):  # ELECTRA's embeddings can be narrower
            x = self.backbone.embeddings_project(x)
        h = self.gnn(x, graph)
        centred = h - (h * real).sum(1, keepdim=True) / real.sum(1, keepdim=True)
        z = nn.functional.layer_norm(centred, [self.dim]) * 2 / self.dim**0.5
        # `z` travels with this call, so a checkpointed layer recomputes with the right one.
        pieces = self.run_backbone(embeddings, batch, fuse=partial(self._fuse, z))
        return EncoderOutput(self.pool(pieces, batch), pieces)

    def _fuse(
        self, z: Tensor, module: nn.Module, key: Tensor, value: Tensor
    ) -> tuple[Tensor, Tensor]:
        added = self.projections[vars(module)["fusion_index"]](z).unflatten(
            -1, (2, key.shape[1], -1)
        )
        to_key, to_value = added.permute(2, 0, 3, 1, 4)  # [batch, heads, pieces, width] each
        return key + to_key.to(key.dtype), value + to_value.to(value.dtype)

    def _attention_modules(self) -> list[tuple[nn.Module, int]]:
        """Attach, and find by a trial run each layer's attention module and its keys' width."""
        found = reach_attention(self.backbone, self.aligner.align(["a"]).ids)
        config = self.backbone.config
        distinct = len({id(module) for module, _ in found})
        if not distinct == len(found) == config.num_hidden_layers:
            raise InputError(
                f"Joint Fusion reaches {distinct} of the {config.num_hidden_layers} attention "
                f"layers of this {config.model_type} backbone; use LateFusion, or a backbone of "
                "the BERT, RoBERTa, XLM-R, DistilBERT, ELECTRA or ModernBERT family"
            )
        return found

    def _check_attached(self) -> None:
        if self.backbone.config._attn_implementation != ATTENTION:
            raise InputError(
                "the backbone's attention implementation was changed, which switches Joint Fusion "
                "off; leave it as JointFusion set it"
            )
        for module in self.backbone.modules():
            if not vars(module).get("gradient_checkpointing"):
                continue
            checkpoint = getattr(module, "_gradient_checkpointing_func", None)
            if getattr(checkpoint, "keywords", {}).get("use_reentrant", True):
                raise InputError("Joint Fusion needs checkpointing with use_reentrant=False")
