"""Positions that keep neighbours together and long distances in order."""

import torch
from torch import Tensor

from flodr_core.layout.attraction import Attraction, affinities
from flodr_core.layout.neighbours import neighbour_graph
from flodr_core.layout.ordinal import ordinal_force
from flodr_core.layout.repulsion import Repulsion
from flodr_core.linalg import principal_axes, take_rows
from flodr_core.progress import Progress, silent, stage

STEPS = 500
NEIGHBOURS = 20
PERPLEXITY = 10.0


def lay_out(
    X: Tensor, dims: int, *, w: float, steps: int, jaccard: bool, seed: int, progress: Progress = silent
) -> Tensor:
    """Positions of shape (n, dims) for distinct rows in random order."""
    k = min(NEIGHBOURS, len(X) - 1)
    squares, neighbours, cell = neighbour_graph(X, k, jaccard, stage(progress, 0, 0.2))
    weights = affinities(squares, min(PERPLEXITY, k / 2))
    order = cell.argsort(stable=True)  # rows of one cell side by side: the sparse products stay in cache
    place = order.argsort()
    attraction = Attraction(place[neighbours[order]], weights[order])
    X = take_rows(X, order)
    generator = torch.Generator().manual_seed(seed)
    Y = _start(X, dims, generator)
    repulsion, velocity = Repulsion(), torch.zeros_like(Y)
    for step in range(steps):
        done = step / steps
        progress(0.2 + 0.8 * done)
        exaggeration = max(1.0, 6 - 5 * done / 0.3)
        if step % 4 == 0:
            attraction.refresh(Y)
            ordinal = ordinal_force(X, Y, jaccard, generator) * (w * 0.5)
        force = repulsion(Y).add_(attraction(Y), alpha=exaggeration).add_(ordinal)
        velocity.mul_(0.9).addcdiv_(force, exaggeration * attraction.stiffness + 0.1).clamp_(-3, 3)
        Y += velocity
    return (Y - Y.mean(1, keepdim=True)).T[place].contiguous()


def _start(X: Tensor, dims: int, generator: torch.Generator) -> Tensor:
    centre = X.mean(0)
    axes = principal_axes(X - centre, dims)[0].float()
    Y = 1e-3 * torch.randn(dims, len(X), generator=generator).to(X.device)
    leading = (X @ axes - centre @ axes).T
    Y[: len(leading)] += (leading / leading[0].std()).clamp(-5, 5)
    return Y
