"""Edge products and sums for the CPU that read rows in place. Each is the other's gradient."""

import warnings
from functools import cached_property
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


class EdgeIndex:
    """Edges as the cells of a sparse matrix of this ``shape``. ``rows`` is in rising order."""

    def __init__(self, rows: Tensor, columns: Tensor, shape: tuple[int, int]) -> None:
        self.rows, self.columns, self.shape = rows, columns, shape
        self.starts = torch.searchsorted(rows, torch.arange(shape[0] + 1))

    @cached_property
    def transposed(self) -> tuple["EdgeIndex", Tensor]:
        """The edges turned round, and where each of them is among these."""
        columns, order = self.columns.sort(stable=True)
        return EdgeIndex(columns, self.rows[order], self.shape[::-1]), order


class EdgeDot(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, queries: Tensor, keys: Tensor, index: EdgeIndex) -> Tensor:
        ctx.save_for_backward(queries, keys)
        ctx.index = index
        if len(index.rows) > len(queries) * len(keys):  # repeated edges outnumber a matrix's cells
            return (queries[index.rows] * keys[index.columns]).sum(-1)
        zeros = queries.new_zeros(len(index.rows))
        with warnings.catch_warnings(action="ignore"):  # torch calls its CSR layout a beta
            pattern = torch.sparse_csr_tensor(
                index.starts, index.columns, zeros, index.shape, check_invariants=False
            )
        return torch.sparse.sampled_addmm(pattern, queries, keys.T, beta=0).values()

    @staticmethod
    def backward(ctx: Any, *grads: Tensor) -> tuple[Tensor | None, ...]:
        queries, keys = ctx.saved_tensors
        to_queries = EdgeSum.apply(grads[0], keys, ctx.index)
        return to_queries, _sum_backwards(grads[0], queries, ctx.index), None


class EdgeSum(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, weights: Tensor, values: Tensor, index: EdgeIndex) -> Tensor:
        ctx.save_for_backward(weights, values)
        ctx.index = index
        return functional.embedding_bag(
            index.columns,
            values.detach().contiguous(),
            index.starts,
            mode="sum",
            per_sample_weights=weights.detach().contiguous(),
            include_last_offset=True,
        )

    @staticmethod
    def backward(ctx: Any, *grads: Tensor) -> tuple[Tensor | None, ...]:
        weights, values = ctx.saved_tensors
        grad = grads[0].contiguous()
        to_weights = EdgeDot.apply(grad, values, ctx.index) if ctx.needs_input_grad[0] else None
        return to_weights, _sum_backwards(weights, grad, ctx.index), None


def _sum_backwards(weights: Tensor, values: Tensor, index: EdgeIndex) -> Tensor:
    transposed, order = index.transposed
    return EdgeSum.apply(weights[order], values, transposed)
