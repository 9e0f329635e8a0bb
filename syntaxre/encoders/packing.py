"""The mask and the positions that a stock backbone needs for appended markers."""

from typing import Any

import torch
from torch import Tensor

from syntaxre.encoders.attention import additive
from syntaxre.encoders.backbone import skipped_positions
from syntaxre.processing.batch import TEXT


def packed_inputs(backbone: Any, groups: Tensor, positions: Tensor) -> dict[str, Any]:
    """``attention_mask`` and ``position_ids``, from a batch's ``groups`` and ``positions``."""
    seen = (groups[:, None] == TEXT) | (groups[:, None] == groups[:, :, None])
    full = additive(seen[:, None], backbone.dtype)  # eager attention would add booleans as they are
    mask: Tensor | dict[str, Tensor] = full
    if "sliding_attention" in (getattr(backbone.config, "layer_types", None) or ()):
        near = (positions[:, None] - positions[:, :, None]).abs() <= backbone.config.sliding_window
        sliding = additive((seen & near)[:, None], backbone.dtype)
        mask = {"full_attention": full, "sliding_attention": sliding}
    return {"attention_mask": mask, "position_ids": positions + skipped_positions(backbone)}


def places_by_position(backbone: Any, ids: list[int]) -> bool:
    """Whether the backbone gives the same states to a text that is shuffled with its positions.

    Those with relative attention, such as DeBERTa, go by the order of the pieces instead.
    """
    order = torch.arange(len(ids), device=backbone.device)[None].roll(3)
    embeddings = backbone.get_input_embeddings()(order.new_tensor([ids]))
    usual = backbone(inputs_embeds=embeddings, attention_mask=torch.ones_like(order))[0]
    try:
        inputs = packed_inputs(backbone, torch.full_like(order, TEXT), order)
        shuffled = backbone(inputs_embeds=embeddings[:, order[0]], **inputs)[0]
    except (TypeError, ValueError, RuntimeError, IndexError):
        return False
    margin = 1e-4 if usual.dtype == torch.float32 else 0.05
    return torch.allclose(shuffled, usual[:, order[0]], 0, margin * float(usual.abs().max()))
