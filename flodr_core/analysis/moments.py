"""Column statistics of chosen rows, a chunk at a time. A sparse matrix is never made dense."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import sparse

Matrix = Any  # a numpy array, a memory map or a scipy sparse matrix

CHUNK_VALUES = 250_000  # as float64 this stays in the processor's cache


@dataclass(frozen=True)
class Moments:
    """Sums over a set of rows. They subtract, so "the rest" costs nothing once the whole is known."""

    count: int
    origin: np.ndarray  # sums are taken about it, or a large offset would swallow the variance
    total: np.ndarray
    squares: np.ndarray
    nonzero: np.ndarray

    @classmethod
    def of(cls, matrix: Matrix, rows: np.ndarray | None = None) -> "Moments":
        """The moments of `rows` (default: all) of a dense or sparse matrix."""
        n, width = matrix.shape
        rows = np.arange(n) if rows is None else rows
        origin = np.zeros(width) if sparse.issparse(matrix) else np.asarray(matrix[0], np.float64)
        total, squares, nonzero = np.zeros((3, width))
        for chunk in _chunks(matrix, rows):
            if sparse.issparse(chunk):
                values = chunk.data.astype(np.float64)
                total += np.bincount(chunk.indices, values, width)
                squares += np.bincount(chunk.indices, values**2, width)
                nonzero += np.bincount(chunk.indices, values != 0, width)
            else:
                shifted = chunk - origin
                total += np.ones(len(chunk)) @ shifted
                squares += np.einsum("ij,ij->j", shifted, shifted)
                nonzero += (chunk != 0).sum(axis=0, dtype=np.int32)
        return cls(len(rows), origin, total, squares, nonzero)

    def __sub__(self, part: "Moments") -> "Moments":
        return Moments(
            self.count - part.count,
            self.origin,
            self.total - part.total,
            self.squares - part.squares,
            self.nonzero - part.nonzero,
        )

    @property
    def mean(self) -> np.ndarray:
        return self.origin + self.total / self.count

    @property
    def variance(self) -> np.ndarray:
        """With n - 1 in the denominator; zero for a single row."""
        return np.maximum(self.squares - self.total**2 / self.count, 0) / max(self.count - 1, 1)


def correlations(matrix: Matrix, rows: np.ndarray, scores: np.ndarray) -> np.ndarray:
    """Pearson correlation (columns, k) of each column with each of k scores of `rows`; 0 if constant."""
    centred = scores - scores.mean(axis=0, dtype=np.float64)
    covariance = np.asarray(matrix[rows].T @ centred) / (len(rows) - 1)
    scale = np.outer(np.sqrt(Moments.of(matrix, rows).variance), centred.std(axis=0, ddof=1))
    return np.clip(np.divide(covariance, scale, out=np.zeros_like(scale), where=scale > 0), -1, 1)


def _chunks(matrix: Matrix, rows: np.ndarray) -> Iterator[Matrix]:
    if sparse.issparse(matrix):
        matrix = matrix.tocsr()
        per_row = matrix.nnz / matrix.shape[0]
    else:
        matrix = np.asarray(matrix)  # indexing a memmap subclass is slower
        per_row = matrix.shape[1]
    step = max(1, int(CHUNK_VALUES / max(per_row, 1)))
    for start in range(0, len(rows), step):
        yield matrix[rows[start : start + step]]
