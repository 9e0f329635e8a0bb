"""Edge products and sums for the CPU that read rows in place. Each is the other's gradient."""

import warnings
from typing import Any

import torch
from torch import Tensor
from torch.nn import functional


def can_run(*matrices: Tensor) -> bool:
    """Whether the kernels exist for these tensors. The compiler fuses the plain form itself."""
    return (
        not torch.compiler.is_compiling()
        and not torch.is_autocast_enabled("cpu")
        and all(m.is_cpu and m.dim() == 2 and m.element_size() >= 4 and m.numel() for m in matrices)
    )


class EdgeDot(torch.autograd.Function):
    @staticmethod
    def forward(
        ctx: Any, queries: Tensor, keys: Tensor, targets: Tensor, sources: Tensor
    ) -> Tensor:
        ctx.save_for_backward(queries, keys, targets, sources)
        if len(targets) > len(queries) * len(keys):  # repeated edges outnumber a matrix's cells
            return (queries[targets] * keys[sources]).sum(-1)
        with warnings.catch_warnings(action="ignore"):  # torch calls its CSR layout a beta
            pattern = torch.sparse_csr_tensor(
                _starts(targets, len(queries)),
                sources,
                queries.new_zeros(len(sources)),
                (len(queries), len(keys)),
                check_invariants=False,
            )
        return torch.sparse.sampled_addmm(pattern, queries, keys.T, beta=0).values()

    @staticmethod
    def backward(ctx: Any, *grads: Tensor) -> tuple[Tensor | None, ...]:
        queries, keys, targets, sources = ctx.saved_tensors
        to_queries = EdgeSum.apply(grads[0], keys, targets, sources, len(queries))
        return (
            to_queries,
            _sum_backwards(grads[0], queries, targets, sources, len(keys)),
            None,
            None,
        )


class EdgeSum(torch.autograd.Function):
    @staticmethod
    def forward(
        ctx: Any, weights: Tensor, values: Tensor, targets: Tensor, sources: Tensor, nodes: int
    ) -> Tensor:
        ctx.save_for_backward(weights, values, targets, sources)
        return functional.embedding_bag(
            sources,
            values.detach().contiguous(),
            _starts(targets, nodes),
            mode="sum",
            per_sample_weights=weights.detach().contiguous(),
            include_last_offset=True,
        )

    @staticmethod
    def backward(ctx: Any, *grads: Tensor) -> tuple[Tensor | None, ...]:
        weights, values, targets, sources = ctx.saved_tensors
        grad = grads[0].contiguous()
        to_weights = None
        if ctx.needs_input_grad[0]:
            to_weights = EdgeDot.apply(grad, values, targets, sources)
        to_values = _sum_backwards(weights, grad, targets, sources, len(values))
        return to_weights, to_values, None, None, None


def _starts(targets: Tensor, nodes: int) -> Tensor:
    return torch.searchsorted(targets, torch.arange(nodes + 1))


def _sum_backwards(
    weights: Tensor, values: Tensor, targets: Tensor, sources: Tensor, nodes: int
) -> Tensor:
    sources, order = sources.sort(stable=True)
    return EdgeSum.apply(weights[order], values, sources, targets[order], nodes)
