"""Principal components for data that is too wide to fit, and the way back from components to columns."""

import hashlib
import itertools
from typing import Any

import numpy as np
from scipy import sparse

from flodr_core.data.limits import COMPONENTS

CHUNK_VALUES = 1 << 22
SPARE_COMPONENTS = 14
ITERATIONS = 5


def by_content(matrix: Any) -> Any:
    """Sparse if mostly zero, else dense: how a matrix was saved must not change the arithmetic."""
    stored = matrix.nnz if sparse.issparse(matrix) else np.count_nonzero(matrix)
    if 3 * stored < matrix.shape[0] * matrix.shape[1]:
        return sparse.csr_array(matrix)
    return matrix.toarray() if sparse.issparse(matrix) else matrix


def principal_components(matrix: Any, standardize: bool) -> np.ndarray:
    """By randomised subspace iteration. scikit-learn has that for dense matrices only, and ARPACK is slow."""
    if standardize:
        from sklearn.preprocessing import StandardScaler

        matrix = StandardScaler(with_mean=False).fit_transform(matrix)
    mean = np.asarray(matrix.mean(axis=0, dtype=np.float64), np.float32)
    if not sparse.issparse(matrix):  # a sparse one is centred within each product
        matrix, mean = matrix - mean, np.zeros_like(mean)
    shape = (matrix.shape[1], COMPONENTS + SPARE_COMPONENTS)
    axes = np.random.default_rng(0).standard_normal(shape, np.float32)
    for _ in range(ITERATIONS):
        scores = matrix @ axes - mean @ axes
        axes = np.ascontiguousarray(np.linalg.qr(matrix.T @ scores - np.outer(mean, scores.sum(axis=0))).Q)
    scores = matrix @ axes - mean @ axes
    rotation = np.linalg.eigh(np.cov(scores.T)).eigenvectors[:, ::-1]
    components = scores @ rotation[:, : min(COMPONENTS, len(scores) - 1)].astype(np.float32)
    return components[_first_copies(matrix)]  # BLAS may round copies of one row differently


def _first_copies(matrix: Any) -> list[int]:
    if sparse.issparse(matrix):
        spans = itertools.starmap(slice, itertools.pairwise(matrix.indptr))
        rows = (matrix.data[span].tobytes() + matrix.indices[span].tobytes() for span in spans)
    else:
        rows = (row.tobytes() for row in matrix)
    first: dict[bytes, int] = {}
    return [first.setdefault(hashlib.sha256(row).digest(), number) for number, row in enumerate(rows)]


def linear_map(features: np.ndarray, shown: Any) -> tuple[np.ndarray, np.ndarray]:
    """Loadings and offset of the least-squares fit shown ≈ features @ loadings + offset.

    Where the features are principal components of `shown`, these are their loadings. Unlike stored
    loadings, they stay in the right units if `shown` was scaled or cut down before the components were taken.
    """
    mean = features.mean(axis=0, dtype=np.float64)
    gram = np.zeros((features.shape[1],) * 2)
    cross = np.zeros((shown.shape[1], features.shape[1]))
    total = np.zeros(shown.shape[1])
    step = max(1, CHUNK_VALUES * len(features) // max(shown.size, features.size))
    for start in range(0, len(features), step):
        centred, chunk = features[start : start + step] - mean, shown[start : start + step].astype(np.float64)
        gram += centred.T @ centred
        cross += chunk.T @ centred
        total += chunk.sum(axis=0)
    loadings = np.linalg.pinv(gram, rtol=1e-10, hermitian=True) @ np.nan_to_num(cross.T, posinf=0, neginf=0)
    offset = np.nan_to_num(total, posinf=0, neginf=0) / len(features) - mean @ loadings
    return loadings.astype(np.float32), offset.astype(np.float32)
