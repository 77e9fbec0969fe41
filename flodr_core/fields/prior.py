"""What the map alone says about a label: class frequencies around a position, at several scales."""

import numpy as np
import torch
from torch import Tensor

from flodr_core.flow.neighbourhood import MapIndex
from flodr_core.linalg import take_rows

SCALES = (1, 3, 8, 32)
"""Numbers of neighbours. The row's grid cell and the whole map are two further scales."""


class Prior:
    """A mixture of the scales, fitted for each replica of the labels.

    A training row consults only the rows of other folds, so it sees neither itself nor its group, just
    as a held-out row does. `fold` is -1 for rows outside the training part.
    """

    def __init__(
        self, Y: np.ndarray, cells: np.ndarray, fold: np.ndarray, labels: Tensor, n_classes: int
    ) -> None:
        device, n_folds, n_cells = labels.device, fold.max() + 1, cells.max() + 1
        self._labels = labels
        self._neighbours = torch.empty(len(Y), SCALES[-1], dtype=torch.int32, device=device)
        for own in range(-1, n_folds):
            known, asking = np.flatnonzero((fold >= 0) & (fold != own)), np.flatnonzero(fold == own)
            index, numbers = MapIndex(Y[known], device), torch.from_numpy(known).to(device, torch.int32)
            for rows in index.batches(Y[asking], SCALES[-1]):
                found = index.query(Y[asking[rows]], min(SCALES[-1], len(known)))[1]
                self._neighbours[asking[rows]] = numbers[found[:, np.arange(SCALES[-1]) % found.shape[1]]]

        # The last fold holds no training row, so the others sum to the counts that held-out rows consult.
        self._place = torch.from_numpy(fold % (n_folds + 1) * n_cells + cells).to(device)
        training = torch.from_numpy(np.flatnonzero(fold >= 0)).to(device)
        slots, size = self._place[training] * n_classes, (n_folds + 1) * n_cells * n_classes
        counts = torch.stack(
            [torch.bincount(slots + own, minlength=size).float() for own in labels[training].T]
        )
        counts = counts.view(-1, n_folds + 1, n_cells, n_classes)
        counts = counts.sum(1, keepdim=True) - counts
        overall = counts.sum(2, keepdim=True) + 0.5
        overall /= overall.sum(3, keepdim=True)
        in_cell = (counts + overall) / (counts.sum(3, keepdim=True) + 1)

        self._boxes = torch.stack([(torch.arange(SCALES[-1], device=device) < k) / k for k in SCALES])
        wide = [in_cell.flatten(1, 2), overall.expand_as(in_cell).flatten(1, 2)]
        mix = self._fit_mixture(training[:4000], wide)
        self._weights = mix[:, : len(SCALES)] @ self._boxes
        self._wide = wide[0] * mix[:, -2, None, None] + wide[1] * mix[:, -1, None, None]

    def _fit_mixture(self, rows: Tensor, wide: list[Tensor]) -> Tensor:
        own = self._labels[rows].T
        agrees = take_rows(self._labels, self._neighbours[rows]).permute(2, 0, 1) == own[..., None]
        broad = [table[:, self._place[rows]].gather(2, own[..., None].long()) for table in wide]
        likelihood = torch.cat([agrees.float() @ self._boxes.T, *broad], 2)
        mix = torch.full_like(likelihood[:, :1], 1 / likelihood.shape[2])
        for _ in range(60):  # expectation maximisation
            mix = mix * ((mix @ likelihood.mT).reciprocal() @ likelihood) / len(rows)
            mix[..., -1].clamp_(min=1e-4)  # no class may be impossible
            mix.clamp_(min=1e-12)
        return mix[:, 0]

    def log_probabilities(self, rows: Tensor, replicas: Tensor) -> Tensor:
        """Of shape (replicas, classes, rows)."""
        near = self._neighbours[rows].T
        seen = (
            take_rows(self._labels, near)[..., replicas]
            if len(replicas) > 4
            else self._labels[near[..., None], replicas]
        )
        frequencies = self._wide[replicas[:, None], self._place[rows]].mT.contiguous()
        weights = self._weights[replicas, :, None].expand(-1, -1, len(rows))
        return frequencies.scatter_add_(1, seen.permute(2, 0, 1).long(), weights).log_()
