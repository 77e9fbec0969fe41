"""Who is near a position on the map, and with what weight."""

import math
from collections.abc import Iterator
from functools import cached_property

import numpy as np
import torch
from scipy.spatial import KDTree
from torch import Tensor

from flodr_core.linalg import weighted_rows
from flodr_core.progress import Progress, chunks, silent


class MapIndex:
    """A search tree over positions. It answers with tensors on `device`."""

    def __init__(self, Y: np.ndarray, device: torch.device) -> None:
        self.Y, self.device = np.asarray(Y, np.float64), device
        self._tree = KDTree(self.Y, leafsize=32, balanced_tree=False)

    def __len__(self) -> int:
        return len(self.Y)

    def query(self, Y: np.ndarray, k: int, leave_out: np.ndarray | None = None) -> tuple[Tensor, Tensor]:
        """Distances to the k nearest rows and their numbers, without each query's `leave_out` row."""
        wanted = k + (leave_out is not None)
        workers = torch.get_num_threads() if len(Y) * k > 20_000 else 1
        distances, rows = (a.reshape(len(Y), wanted) for a in self._tree.query(Y, wanted, workers=workers))
        if leave_out is not None:
            keep = rows != leave_out[:, None]
            keep[keep.all(1), -1] = False
            distances, rows = distances[keep].reshape(-1, k), rows[keep].reshape(-1, k)
        return torch.from_numpy(distances).to(self.device), torch.from_numpy(rows).to(self.device)

    def batches(
        self, Y: np.ndarray, values_per_row: int, progress: Progress = silent
    ) -> Iterator[np.ndarray]:
        """The numbers of the positions `Y`, in batches that lie close together and so share neighbours."""
        order = self._tree.indices if Y is self.Y else KDTree(Y, leafsize=64, balanced_tree=False).indices
        return (order[part].copy() for part in chunks(len(Y), values_per_row, progress))

    @cached_property
    def reach(self) -> Tensor:
        """Each row's distance to its 15th neighbour: the map's own unit of length at that place."""
        reach = np.empty(len(self))
        for rows in self.batches(self.Y, 16):
            reach[rows] = self.query(self.Y[rows], min(16, len(self)))[0][:, -1].cpu().numpy()
        return torch.from_numpy(reach + 1e-9 * self.extent + 1e-30).to(self.device)

    @cached_property
    def extent(self) -> float:
        """The map's width, without its outliers."""
        return float(np.ptp(np.quantile(self.Y[:20_000], [0.01, 0.99], axis=0), axis=0).max())

    def covers(self, Y: np.ndarray) -> np.ndarray:
        """Whether each position has data: a row as near as that row's own neighbours are."""
        distance, row = (found[:, 0] for found in self.query(Y, 1))
        own = self.query(self.Y[row.cpu().numpy()], min(16, len(self)))[0][:, -1]
        # The limits: a gap too small to see is no hole, and a lone row does not claim the void around it.
        return (distance <= own.clamp(0.006 * self.extent, 0.04 * self.extent)).cpu().numpy()


def kernel(distances: Tensor, k: int) -> Tensor:
    """Weights for all but the last of sorted `distances`, which fall to zero at neighbour k + 1.

    So a row enters a neighbourhood without a jump, and averages are continuous over the map.
    """
    k = min(k, distances.shape[1] - 1)
    weights = distances.new_zeros(len(distances), distances.shape[1] - 1)
    near = (1 + 1e-9) - (distances[:, :k] / distances[:, k : k + 1].clamp_min(1e-300)).square()
    weights[:, :k] = near / near.sum(1, keepdim=True)
    return weights


class Regions:
    """Statistics of large neighbourhoods: taken around some anchor rows, and blended between them.

    The rows of `index` must be in random order, since the first ones serve as anchors.
    """

    def __init__(self, index: MapIndex, size: int) -> None:
        self._index, self.size = index, min(size, len(index))
        self.anchors = MapIndex(index.Y[: max(2, math.ceil(8 * len(index) / self.size))], index.device)

    def members(self) -> Iterator[Tensor]:
        """The rows around each anchor, for one batch of anchors after another."""
        for part in chunks(len(self.anchors), self.size):
            yield self._index.query(self.anchors.Y[part], self.size)[1]

    def blend(self, table: Tensor, Y: np.ndarray) -> Tensor:
        """A table with one row per anchor, read at positions."""
        distances, anchors = self.anchors.query(Y, min(5, len(self.anchors)))
        return weighted_rows(table, anchors[:, :-1], kernel(distances, 4))

    def smooth(self, values: Tensor, Y: np.ndarray) -> Tensor:
        """The regional mean of one value per row, at positions."""
        means = torch.cat([values[rows].mean(1, keepdim=True) for rows in self.members()])
        return torch.cat([self.blend(means, Y[part])[:, 0] for part in chunks(len(Y), 8)])
