"""The encoder g: where a new row belongs on the map, judged by where its input neighbours are."""

import numpy as np
import torch
from torch import Tensor

from flodr_core.flow.neighbourhood import MapIndex
from flodr_core.layout.neighbours import nearest
from flodr_core.progress import Progress, chunks, silent

NEIGHBOURS = 20
_SEARCH_RADII = (0.6, 0.3, 0.15)
"""In units of the distance to the 15th map neighbour."""


def place(
    queries: Tensor, X: Tensor, index: MapIndex, jaccard: bool, optimise: bool, progress: Progress = silent
) -> np.ndarray:
    """Put each row where most of its input neighbours are. Their average could lie between islands."""
    k = min(NEIGHBOURS, len(X))
    positions = torch.from_numpy(index.Y).to(X.device)
    p = 1 / torch.arange(4, k + 4, device=X.device)
    placed = np.empty((len(queries), positions.shape[1]))
    for part in chunks(len(queries), 8 * k * k, progress):
        rows = nearest(queries[part], X, k, jaccard)
        targets, reach = positions[rows], index.reach[rows]
        # One ascent of sum_j p_j / (1 + |y - y_j|² / reach_j²) from each neighbour's position.
        closeness = 1 / (1 + ((targets[:, :, None] - targets[:, None]).square().sum(3)) / reach[:, None] ** 2)
        pull = p * (closeness / reach[:, None]).square()
        candidates = pull @ targets / pull.sum(2, keepdim=True)
        best = (_kept(candidates, rows, p, index) if optimise else (p * closeness).sum(2)).argmax(1)
        each = torch.arange(len(best), device=X.device)
        Y = candidates[each, best]
        for radius in _SEARCH_RADII if optimise else ():
            moves = torch.cartesian_prod(*[Y.new_tensor([0, -1, 1])] * Y.shape[1]).view(-1, Y.shape[1])
            candidates = Y[:, None] + radius * reach[each, best, None, None] * moves
            Y = candidates[each, _kept(candidates, rows, p, index).argmax(1)]
        placed[part] = Y.cpu().numpy()
    return placed


def _kept(candidates: Tensor, rows: Tensor, p: Tensor, index: MapIndex) -> Tensor:
    """For each candidate position, the weight of the input neighbours that would be its map neighbours."""
    near = index.query(candidates.flatten(0, 1).cpu().numpy(), min(15, len(index) // 2))[1]
    kept = (near.view(*candidates.shape[:2], -1, 1) == rows[:, None, None]).float() @ p
    return kept @ torch.linspace(1, 0.4, kept.shape[2], device=kept.device)  # the nearest count most
