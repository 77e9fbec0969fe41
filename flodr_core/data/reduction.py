"""Principal components for data that is too wide to fit, and the way back from components to columns."""

from typing import Any

import numpy as np
from scipy import sparse

from flodr_core.data.limits import COMPONENTS

CHUNK_VALUES = 1 << 22


def by_content(matrix: Any) -> Any:
    """Sparse if mostly zero, else dense: how a matrix was saved must not change the arithmetic."""
    stored = matrix.nnz if sparse.issparse(matrix) else np.count_nonzero(matrix)
    if 3 * stored < matrix.shape[0] * matrix.shape[1]:
        return sparse.csr_array(matrix)
    return matrix.toarray() if sparse.issparse(matrix) else matrix


def principal_components(matrix: Any, standardize: bool) -> np.ndarray:
    from sklearn.decomposition import PCA
    from sklearn.preprocessing import StandardScaler

    if standardize:
        matrix = StandardScaler(with_mean=False).fit_transform(matrix)
    solver = "arpack" if sparse.issparse(matrix) else "randomized"
    pca = PCA(min(COMPONENTS, matrix.shape[0] - 1), svd_solver=solver, random_state=0).fit(matrix)
    # Not fit_transform, whose rounding differs between copies of one row.
    return np.ascontiguousarray(pca.transform(matrix), np.float32)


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
