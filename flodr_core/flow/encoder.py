"""The encoder g: where a new row belongs on the map, judged by where its input neighbours are."""

import numpy as np
import torch
from torch import Tensor

from flodr_core.flow.neighbourhood import MapIndex
from flodr_core.layout.neighbours import nearest
from flodr_core.progress import Progress, chunks, silent

NEIGHBOURS = 20


def place(
    queries: Tensor, X: Tensor, index: MapIndex, jaccard: bool, steps: int, progress: Progress = silent
) -> np.ndarray:
    """Maximise sum_j p_j / (1 + |y - y_j|² / reach_j²) over y, by `steps` ascents from each neighbour.

    The weight p_j falls with the neighbour's rank in the input.
    A plain average of the neighbours' positions would land in the void between two islands.
    """
    k = min(NEIGHBOURS, len(X))
    positions = torch.from_numpy(index.Y).to(X.device)
    p = 1 / torch.arange(2, k + 2, device=X.device)
    placed = np.empty((len(queries), positions.shape[1]))
    for part in chunks(len(queries), 4 * k * k, progress):
        rows = nearest(queries[part], X, k, jaccard)
        targets, sharpness = positions[rows], index.reach[rows][:, None] ** -2
        Y = targets
        for _ in range(steps):
            closeness = 1 / (1 + (Y[:, :, None] - targets[:, None]).square().sum(3) * sharpness)
            pull = p * closeness.square() * sharpness
            Y = pull @ targets / pull.sum(2, keepdim=True)
        best = (p * closeness).sum(2).argmax(1)
        placed[part] = Y[torch.arange(len(Y)), best].cpu().numpy()
    return placed
