"""Positions that keep neighbours together and long distances in order."""

import numpy as np
import torch
from torch import Tensor

from flodr_core.layout.attraction import NEAR, Attraction, bands
from flodr_core.layout.neighbours import neighbour_graph
from flodr_core.layout.ordinal import Ordinal
from flodr_core.layout.repulsion import Repulsion
from flodr_core.linalg import principal_axes, spaced, take_rows
from flodr_core.progress import Progress, silent, stage

STEPS = 640
_SHARP_SHARE = 0.065
_REFRESH = 6

# Each schedule is (share of the broad phase that is done, value).
_EXAGGERATION = ((0, 0.3, 1), (1.2, 0.7, 1.05))
_ORDINAL = ((0, 0.2, 0.5), (4.0, 4.0, 1.9))
_SHAKE = ((0, 0.85), (0.8, 0.0))


def lay_out(
    X: Tensor, dims: int, *, w: float, steps: int, jaccard: bool, seed: int, progress: Progress = silent
) -> Tensor:
    """Positions of shape (n, dims) for distinct rows in random order.

    A long, broad phase arranges the map while random shakes die down. A short, sharp one then orders
    the nearest neighbours, too briefly to disturb anything larger.
    """
    ranks = [band[(len(band) - 1) // 2] for band in bands(len(X))]
    neighbours, cell = neighbour_graph(
        X, len(ranks[:NEAR]), tuple(ranks[NEAR:]), jaccard, stage(progress, 0, 0.2)
    )
    order = cell.argsort(stable=True)  # rows of one cell side by side: the sparse products stay in cache
    place = order.argsort()
    attraction = Attraction(take_rows(place.int(), take_rows(neighbours, order)))
    ordinal, generator = Ordinal(X, order, jaccard), torch.Generator().manual_seed(seed)
    Y = _start(X, dims, generator)[:, order].contiguous()
    repulsion, velocity, ordering = Repulsion(cell=1.0), torch.zeros_like(Y), torch.zeros_like(Y)

    size = min(1.0, len(X) / 70_000)  # a small map is shaken less and drawn tighter, or it would dissolve
    broad = steps - int(steps * _SHARP_SHARE)
    for step in range(broad):
        progress(0.2 + 0.8 * step / steps)
        done = step / broad
        if step % _REFRESH == 0:
            exaggeration, weight, shake = (
                float(np.interp(done, *s)) for s in (_EXAGGERATION, _ORDINAL, _SHAKE)
            )
            exaggeration /= size**0.075
            Y += shake * size**0.5 * torch.randn(Y.shape, generator=generator).to(Y.device)
            attraction.refresh(Y, horizon=6.5 if done > 0.4 else 1e4, sharp=False)
            ordering.lerp_(ordinal(Y) * (w * weight), 0.5 if done < 0.8 else 0.2)
            stiffness = exaggeration * attraction.stiffness + 0.02
        force = repulsion(Y).add_(attraction(Y), alpha=exaggeration).add_(ordering)
        Y += velocity.mul_(0.9).addcdiv_(force, stiffness).clamp_(-3, 3)

    repulsion, velocity = Repulsion(cell=0.6), torch.zeros_like(Y)
    for step in range(broad, steps):
        progress(0.2 + 0.8 * step / steps)
        if (step - broad) % 2 == 0:
            attraction.refresh(Y, horizon=5.0, sharp=True)
        force = repulsion(Y).add_(attraction(Y)).add_(ordering)
        Y += velocity.mul_(0.8).addcdiv_(force, attraction.stiffness + 0.1)
    Y = ordinal.bend(Y, min(w / 6, 0.5))
    return (Y - Y.mean(1, keepdim=True)).T[place].contiguous()


def _start(X: Tensor, dims: int, generator: torch.Generator) -> Tensor:
    centre = X.mean(0)
    axes = principal_axes(spaced(X, 20_000) - centre, dims)[0].float()
    Y = 1e-3 * torch.randn(dims, len(X), generator=generator).to(X.device)
    leading = (X @ axes - centre @ axes).T
    Y[: len(leading)] += (leading / leading[0].std()).clamp(-5, 5)
    return Y
