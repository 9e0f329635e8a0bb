"""Reaching into a stock backbone's attention, through transformers' attention interface."""

from collections.abc import Callable
from typing import Any

import torch
from torch import Tensor, nn
from transformers import AttentionInterface, AttentionMaskInterface
from transformers.integrations.sdpa_attention import sdpa_attention_forward
from transformers.masking_utils import sdpa_mask

ATTENTION = "syntaxre"


def _attend(
    module: nn.Module,
    query: Tensor,
    key: Tensor,
    value: Tensor,
    *args: Any,
    fuse: Callable[[nn.Module, Tensor, Tensor], tuple[Tensor, Tensor]] | None = None,
    watch: Callable[[nn.Module, Tensor, Tensor], None] | None = None,
    **options: Any,
) -> tuple[Tensor, None]:
    """Stock attention. ``fuse`` and ``watch`` arrive as keywords of the backbone's forward."""
    if fuse is not None:
        key, value = fuse(module, key, value)
    if watch is not None:
        watch(module, query, key)
        options["dropout"] = 0.0  # on whole documents, its mask is 40% of a CPU's step
    return sdpa_attention_forward(module, query, key, value, *args, **options)


AttentionInterface.register(ATTENTION, _attend)
AttentionMaskInterface.register(ATTENTION, sdpa_mask)  # or padding would go unmasked


def reach_attention(backbone: Any, ids: list[int]) -> list[tuple[nn.Module, int]]:
    """Switch to our attention. Returns the modules that a trial reaches, with their keys' width."""
    found: list[tuple[nn.Module, int]] = []

    def record(module: nn.Module, _: Tensor, key: Tensor) -> None:
        found.append((module, key.shape[1] * key.shape[3]))

    if getattr(backbone, "_supports_sdpa", False) and hasattr(backbone, "embeddings"):
        backbone.set_attn_implementation(ATTENTION)
    if backbone.config._attn_implementation == ATTENTION:
        pieces = torch.tensor([ids], device=backbone.device)
        with torch.no_grad():
            backbone(input_ids=pieces, attention_mask=torch.ones_like(pieces), watch=record)
    return found
