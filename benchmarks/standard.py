"""The standard data sets, and the scores of a layout."""

import gzip
from pathlib import Path

import numpy as np
from scipy.stats import spearmanr
from sklearn.decomposition import PCA
from sklearn.neighbors import NearestNeighbors

FASHION = Path("/usr/share/datasets/fashion-mnist")  # Debian's dataset-fashion-mnist


def fashion_pixels(n: int = 70_000) -> tuple[np.ndarray, np.ndarray]:
    def read(kind: str, header: int) -> np.ndarray:
        parts = [
            gzip.decompress((FASHION / f"{part}-{kind}-ubyte.gz").read_bytes()) for part in ("train", "t10k")
        ]
        return np.concatenate([np.frombuffer(part, np.uint8, offset=header) for part in parts])

    rows = np.random.default_rng(0).permutation(70_000)[:n]
    return read("images-idx3", 16).reshape(-1, 784)[rows].astype(np.float32), read("labels-idx1", 8)[rows]


def fashion(n: int) -> tuple[np.ndarray, np.ndarray]:
    pixels, labels = fashion_pixels(n)
    return standardised(PCA(50, svd_solver="covariance_eigh").fit_transform(pixels)), labels


def sports(path: Path, n: int = 250_000, label: str = "subject") -> tuple[np.ndarray, np.ndarray]:
    with np.load(path) as file:
        rows = np.random.default_rng(0).permutation(285_000)[:n]
        return standardised(file["X"][rows]), file[label][rows]


def standardised(X: np.ndarray) -> np.ndarray:
    X = X.astype(np.float64)
    return ((X - X.mean(0)) / X.std(0)).astype(np.float32)


class Scorer:
    """Recall@k over 5,000 rows with exact neighbours, and CPD over 200,000 pairs."""

    def __init__(self, X: np.ndarray) -> None:
        rng = np.random.default_rng(0)
        self.rows = rng.choice(len(X), min(5000, len(X)), replace=False)
        self.pairs = rng.integers(len(X), size=(2, 200_000))
        self.neighbours, self.distances = self._measure(X)

    def _measure(self, points: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        found = (
            NearestNeighbors(n_neighbors=101).fit(points).kneighbors(points[self.rows], return_distance=False)
        )
        others = np.array([near[near != row][:100] for row, near in zip(self.rows, found, strict=True)])
        return others, np.linalg.norm(points[self.pairs[0]] - points[self.pairs[1]], axis=1)

    def __call__(self, Y: np.ndarray) -> dict[str, float]:
        neighbours, distances = self._measure(np.asarray(Y))
        scores = {
            f"recall@{k}": float((neighbours[:, :k, None] == self.neighbours[:, None, :k]).any(2).mean())
            for k in (15, 100)
        }
        return scores | {"CPD": float(spearmanr(distances, self.distances).statistic)}
