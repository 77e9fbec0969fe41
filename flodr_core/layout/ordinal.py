"""The force that puts long distances on the map in the order that they have in the input."""

import torch
from torch import Tensor

from flodr_core.layout.neighbours import squared_distances
from flodr_core.linalg import spaced, take_rows
from flodr_core.progress import chunks

LANDMARKS = 32


def ordinal_force(X: Tensor, Y: Tensor, jaccard: bool, generator: torch.Generator) -> Tensor:
    """Push each row from a few random landmarks that are too near on the map, and pull it to the others.

    A hinge on the order of two pairs' distances, averaged over all second pairs, moves the first pair
    by its rank in the input minus its rank on the map. Both ranks are taken as the sigmoid of a
    standardised distance. All rows share the landmarks, so the noise moves neighbours together.
    """
    landmarks = torch.randint(len(X), (LANDMARKS,), generator=generator).to(X.device)
    rows, positions = take_rows(X, landmarks), Y[:, landmarks]

    def distances(X: Tensor, Y: Tensor) -> tuple[Tensor, Tensor]:
        in_input, on_map = squared_distances(rows, X, jaccard), squared_distances(positions.T, Y.T)
        return in_input.clamp_min_(0).sqrt_(), on_map.clamp_min_(1e-12).sqrt_()

    sample = spaced(torch.arange(len(X), device=X.device), 500)
    quartiles = [d.quantile(d.new_tensor([0.25, 0.5, 0.75])) for d in distances(X[sample], Y[:, sample])]
    force = torch.empty_like(Y)
    for part in chunks(len(X), 8 * LANDMARKS):
        both = distances(X[part], Y[:, part])
        wanted, shown = (
            (d - middle).mul_(2.2 / (upper - lower + 1e-6 * upper + 1e-30)).sigmoid_()
            for d, (lower, middle, upper) in zip(both, quartiles, strict=True)
        )
        push = wanted.sub_(shown).div_(both[1])
        force[:, part] = Y[:, part] * push.sum(0) - positions @ push
    return force / (LANDMARKS * quartiles[1][1].clamp_min(1))
