"""Reaching into a stock backbone's attention, through transformers' attention interface."""

from collections.abc import Callable, Sequence
from typing import Any

import torch
from torch import Tensor, nn
from transformers import AttentionInterface, AttentionMaskInterface
from transformers.integrations.sdpa_attention import sdpa_attention_forward
from transformers.masking_utils import sdpa_mask

from syntaxre.errors import InputError

ATTENTION = "syntaxre"


def _attend(
    module: nn.Module,
    query: Tensor,
    key: Tensor,
    value: Tensor,
    attention_mask: Tensor | None,
    *args: Any,
    fuse: Callable[[nn.Module, Tensor, Tensor], tuple[Tensor, Tensor]] | None = None,
    watch: Callable[[nn.Module, Tensor, Tensor], None] | None = None,
    biases: Sequence[Tensor] = (),
    **options: Any,
) -> tuple[Tensor, None]:
    """Stock attention. Our three options arrive as keywords of the backbone's forward."""
    if fuse is not None:
        key, value = fuse(module, key, value)
    if watch is not None:
        watch(module, query, key)
        options["dropout"] = 0.0  # on whole documents, its mask is 40% of a CPU's step
    for bias in biases:
        attention_mask = _biased(attention_mask, bias, query, getattr(module, "is_causal", False))
    return sdpa_attention_forward(module, query, key, value, attention_mask, *args, **options)


def _biased(mask: Tensor | None, bias: Tensor, query: Tensor, is_causal: bool) -> Tensor:
    """The backbone's mask, with a further mask or a bias, as one term of the scores."""
    bias = bias[:, None] if bias.dim() == 3 else bias
    bias = bias.to(query.dtype) if bias.is_floating_point() else additive(bias, query.dtype)
    if mask is None:
        mask = bias.new_ones(query.shape[2], query.shape[2], dtype=torch.bool)
        mask = mask.tril() if is_causal else mask
    return bias + mask if mask.is_floating_point() else bias.where(mask, -torch.inf)


def additive(allowed: Tensor, dtype: torch.dtype) -> Tensor:
    """A boolean mask as a term of the scores."""
    return torch.zeros_like(allowed, dtype=dtype).masked_fill(~allowed, torch.finfo(dtype).min)


def _mask(**options: Any) -> Tensor | None:
    """Stock masking, but without waiting for a device to learn whether there is any padding."""
    if (real := options.get("attention_mask")) is not None and not real.is_cpu:
        options |= {"allow_is_causal_skip": False, "allow_is_bidirectional_skip": False}
    return sdpa_mask(**options)


AttentionInterface.register(ATTENTION, _attend)
AttentionMaskInterface.register(ATTENTION, _mask)


def _use_our_attention(backbone: Any) -> None:
    """Switch to it, if the backbone takes its attention from transformers' interface."""
    if getattr(backbone, "_supports_sdpa", False) and backbone._can_set_attn_implementation():
        backbone.set_attn_implementation(ATTENTION)


def mask_without_waiting(backbone: Any) -> None:
    """Put our attention in place of the stock kind that it computes the same as."""
    if backbone.config._attn_implementation == "sdpa":
        _use_our_attention(backbone)


def reach_attention(backbone: Any) -> list[tuple[nn.Module, int]]:
    """Switch to our attention. Returns the modules that a trial reaches, with their keys' width."""
    found: list[tuple[nn.Module, int]] = []

    def record(module: nn.Module, _: Tensor, key: Tensor) -> None:
        found.append((module, key.shape[1] * key.shape[3]))

    _use_our_attention(backbone)
    if backbone.config._attn_implementation == ATTENTION:
        pieces = torch.zeros(1, 3, dtype=torch.long, device=backbone.device)
        with torch.no_grad():
            backbone(input_ids=pieces, attention_mask=torch.ones_like(pieces), watch=record)
    return found


def check_reached(backbone: Any, user: str) -> None:
    """Raise if the backbone would now lose the keywords of our attention, or their gradients."""
    if backbone.config._attn_implementation != ATTENTION:
        raise InputError(
            f"the backbone's attention implementation was changed, which switches {user} off; "
            "leave it as syntaxre set it"
        )
    for module in backbone.modules():
        if getattr(module, "gradient_checkpointing", False):
            checkpoint = getattr(module, "_gradient_checkpointing_func", None)
            if getattr(checkpoint, "keywords", {}).get("use_reentrant", True):
                raise InputError(f"{user} needs checkpointing with use_reentrant=False")
