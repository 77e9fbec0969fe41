"""Linear algebra that the layout, the flow and the classifiers share."""

import torch
from torch import Tensor

SAMPLE_ROWS = 20_000


def spaced(rows: Tensor, at_most: int) -> Tensor:
    """At most this many of `rows`, evenly spaced."""
    return rows[:: -(-len(rows) // at_most)]


def principal_axes(X: Tensor, n_axes: int) -> tuple[Tensor, Tensor]:
    """The leading axes (columns) of the second moment of `X`, and the mean square along each."""
    X = spaced(X, SAMPLE_ROWS)
    if X.shape[1] <= 256:
        basis = torch.eye(X.shape[1], dtype=torch.float64, device=X.device)
    else:  # subspace iteration: a full decomposition grows with the cube of the width
        start = torch.randn(X.shape[1], n_axes + 16, generator=torch.Generator().manual_seed(0))
        basis = start.to(X.device, torch.float64)
        for _ in range(4):
            basis = torch.linalg.qr((X.T @ (X @ basis.to(X.dtype))).double()).Q
    projected = (X @ basis.to(X.dtype)).double()
    squares, axes = torch.linalg.eigh(projected.T @ projected / len(X))
    axes = basis @ axes.flip(1)[:, :n_axes]
    signs = axes.gather(0, axes.abs().argmax(0, keepdim=True)).sign()
    return axes * signs, squares.flip(0)[:n_axes].clamp_min(0)


def take_rows(table: Tensor, rows: Tensor) -> Tensor:
    """`table[rows]`, by the kernel that is several times quicker on a CPU."""
    return table.index_select(0, rows.reshape(-1)).view(*rows.shape, *table.shape[1:])


def weighted_rows(table: Tensor, rows: Tensor, weights: Tensor) -> Tensor:
    """sum_j weights[i, j] * table[rows[i, j]], without gathering the rows."""
    return torch.nn.functional.embedding_bag(
        rows, table, per_sample_weights=weights.to(table.dtype), mode="sum"
    )
