"""Attraction along the edges of the neighbour graph."""

import warnings
from itertools import pairwise

import numpy as np
import scipy.sparse
import torch
from torch import Tensor

from flodr_core.progress import chunks

NEAR = 15
_BANDS = (*range(NEAR + 1), 18, 23, 29, 36, 44, 53, 63, 74, 86, 98)
"""One edge stands for each band of neighbour ranks, so 25 edges do the work of a hundred."""
_FAR_SHARE_WHEN_SHARP = 0.2
_LEAST_PULL = 0.25


def bands(n_rows: int) -> list[range]:
    return [range(a, b) for a, b in pairwise(_BANDS) if b <= max(4, n_rows // 3)]


class Attraction:
    """The force sum_j p_ij q_ij (y_j - y_i) on positions of shape (dimensions, n), with q = 1 / (1 + d²).

    p falls with a neighbour's rank. It has a broad form, which arranges neighbourhoods of a hundred
    rows, and a sharp one for the nearest few. With q held fixed the force is a sparse product whose
    energy bounds the true one from above, so `refresh` is needed only every few steps.
    """

    def __init__(self, neighbours: Tensor) -> None:
        (n, k), targets = neighbours.shape, neighbours.cpu().numpy()
        broad = np.array([sum((rank + 2) ** -0.85 for rank in band) for band in bands(n)], np.float32)
        sharp = broad * (_FAR_SHARE_WHEN_SHARP / max(broad[NEAR:].sum(), 1e-9))
        near = (np.arange(min(k, NEAR)) + 2) ** -0.3
        sharp[:NEAR] = near * (1 - _FAR_SHARE_WHEN_SHARP) / near.sum()
        # A hub is everybody's neighbour, and would drag unrelated rows together.
        popularity = np.bincount(targets.ravel(), np.tile(broad / broad.sum(), n), n)
        shyness = ((popularity + 0.5) ** -0.35).astype(np.float32)[targets]
        weights = np.empty((n, k), np.complex64)  # both forms in one matrix, so that they share their edges
        weights.real, weights.imag = (
            shyness * form / (2 * shyness @ form)[:, None] for form in (broad, sharp)
        )
        starts = np.arange(0, n * k + 1, k, dtype=np.int32)
        directed = scipy.sparse.csr_array((weights.ravel(), targets.flatten(), starts), shape=(n, n))
        directed.sort_indices()
        graph = directed + directed.T
        rows = np.repeat(np.arange(n, dtype=np.int32), np.diff(graph.indptr))
        parts = (graph.indptr, graph.indices, rows, graph.data.real, graph.data.imag)
        self._starts, self._columns, self._rows, self._broad, self._sharp = (
            torch.from_numpy(np.ascontiguousarray(part)).to(neighbours.device) for part in parts
        )
        self._pq = torch.empty_like(self._broad)

    def refresh(self, Y: Tensor, horizon: float, sharp: bool) -> None:
        """Edges longer than `horizon` pull less, or a torn one would hold its row between two places."""
        p = self._sharp if sharp else self._broad
        for part in chunks(len(p), 8):
            rows, columns = self._rows[part], self._columns[part]
            squares = Y.new_ones(len(rows))
            for axis in Y:
                offset = axis.index_select(0, columns).sub_(axis.index_select(0, rows))
                squares.addcmul_(offset, offset)
            pq = torch.div(p[part], squares, out=self._pq[part])
            pq.mul_(_LEAST_PULL).addcdiv_(
                pq, squares.add_(horizon**2), value=(1 / _LEAST_PULL - 1) * horizon**2
            )
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", "Sparse CSR tensor support is in beta")
            shape = (Y.shape[1], Y.shape[1])
            self._matrix = torch.sparse_csr_tensor(
                self._starts, self._columns, self._pq, shape, check_invariants=False
            )
        self.stiffness = self._matrix @ torch.ones_like(Y[0])

    def __call__(self, Y: Tensor) -> Tensor:
        return torch.stack([self._matrix @ axis for axis in Y]).addcmul_(Y, self.stiffness, value=-1)
