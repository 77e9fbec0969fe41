"""Attraction along the edges of the neighbour graph."""

import math
import warnings

import numpy as np
import scipy.sparse
import torch
from torch import Tensor

from flodr_core.layout.repulsion import similarity
from flodr_core.progress import chunks


def affinities(squares: Tensor, perplexity: float) -> Tensor:
    """Gaussian weights over each row's neighbours, as wide as gives this perplexity. Rows sum to one."""
    weights = torch.empty_like(squares)
    for part in chunks(len(squares), 8 * squares.shape[1]):
        excess = squares[part] - squares[part, :1]
        excess /= excess.mean(1, keepdim=True).clamp_min(1e-30)
        log_precision = torch.zeros_like(excess[:, :1])
        for step in range(10):
            log_p = (excess * -log_precision.exp()).log_softmax(1).clamp_min_(-60)
            entropy = -(log_p.exp() * log_p).sum(1, keepdim=True)
            log_precision += (entropy - math.log(perplexity)).sign() * 4 / 2**step
        weights[part] = log_p.exp()
    return weights


class Attraction:
    """The force sum_j p_ij q_ij (y_j - y_i) on positions of shape (dimensions, n).

    With q held fixed the force is a sparse product, and its energy bounds the true one from above. So
    `refresh`, which costs several products, is needed only every few steps.
    """

    def __init__(self, neighbours: Tensor, weights: Tensor) -> None:
        n, k = neighbours.shape
        parts = (
            weights.flatten().cpu().numpy() / 2,
            neighbours.flatten().cpu().numpy(),
            np.arange(n + 1) * k,
        )
        directed = scipy.sparse.csr_array(parts, shape=(n, n))
        directed.sort_indices()
        graph = directed + directed.T
        self._starts, self._columns, self._rows = (
            torch.from_numpy(index.astype(np.int32)).to(weights.device)
            for index in (graph.indptr, graph.indices, np.repeat(np.arange(n), np.diff(graph.indptr)))
        )
        self._p = torch.from_numpy(graph.data).to(weights.device)
        self._pq = torch.empty_like(self._p)

    def refresh(self, Y: Tensor) -> None:
        for part in chunks(len(self._p), 4):
            rows, columns = self._rows[part], self._columns[part]
            squares = Y.new_zeros(len(rows))
            for axis in Y:
                offset = axis.index_select(0, columns).sub_(axis.index_select(0, rows))
                squares.addcmul_(offset, offset)
            torch.mul(self._p[part], similarity(squares), out=self._pq[part])
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", "Sparse CSR tensor support is in beta")
            shape = (Y.shape[1], Y.shape[1])
            self._matrix = torch.sparse_csr_tensor(
                self._starts, self._columns, self._pq, shape, check_invariants=False
            )
        self.stiffness = self._matrix @ torch.ones_like(Y[0])

    def __call__(self, Y: Tensor) -> Tensor:
        return torch.stack([self._matrix @ axis for axis in Y]).addcmul_(Y, self.stiffness, value=-1)
