"""The user's rows as the model sees them: distinct, in random order, and on one numeric scale."""

from dataclasses import dataclass

import numpy as np

from flodr_core.errors import InputError
from flodr_core.progress import chunks

MIN_ROWS = 10


def _keys(X: np.ndarray) -> np.ndarray:
    return np.ascontiguousarray(X).view(f"V{X.shape[1] * X.itemsize}")[:, 0]


@dataclass(frozen=True)
class Copies:
    """Which rows are equal. The numbering depends on the rows' contents and the seed, not on their order."""

    first: np.ndarray
    """For each distinct row, the user's first row with that content."""
    of_row: np.ndarray
    """For each of the user's rows, its distinct row, or -1 if it is off the map."""
    by_content: np.ndarray
    """The user's rows, sorted by content; among equal ones, those on the map come first."""

    @classmethod
    def find(cls, X: np.ndarray, on_map: np.ndarray, seed: int) -> "Copies":
        keys = _keys(X)
        if on_map.all():
            by_content = keys.argsort(kind="stable")
        else:
            start = np.argsort(~on_map, kind="stable")
            by_content = start[keys[start].argsort(kind="stable")]
        rows = by_content[on_map[by_content]]
        is_new = np.ones(len(rows), bool)
        for part in chunks(len(rows) - 1, X.shape[1]):
            is_new[1:][part] = keys[rows[1:][part]] != keys[rows[:-1][part]]
        n = int(is_new.sum())
        if n == 1 and len(rows) > 1:
            raise InputError("All rows are the same, so there is nothing to map.")
        if n < MIN_ROWS:
            raise InputError(
                f"A map needs at least {MIN_ROWS} distinct rows; these {len(rows)} samples have {n}."
            )
        number = np.random.default_rng(seed).permutation(n)
        first, of_row = np.empty(n, np.int64), np.full(len(X), -1)
        first[number], of_row[rows] = rows[is_new], number[is_new.cumsum() - 1]
        return cls(first, of_row, by_content)

    def look_up(self, X: np.ndarray, queries: np.ndarray) -> np.ndarray:
        """The distinct row that equals each query, or -1. `X` is the table that was fitted."""
        keys, wanted = _keys(X), _keys(queries)
        rows = self.by_content[np.searchsorted(keys, wanted, sorter=self.by_content).clip(max=len(X) - 1)]
        return np.where(keys[rows] == wanted, self.of_row[rows], -1)


@dataclass(frozen=True)
class Scaling:
    """From the user's units to the model's. Constant columns are left out."""

    centre: np.ndarray
    scale: np.ndarray
    """Zero for a constant column."""

    @classmethod
    def fit(cls, X: np.ndarray, rows: np.ndarray, standardize: bool, bits: bool) -> "Scaling":
        centre = np.median(X[rows[:2001]], axis=0).astype(np.float64)  # a far outlier would drag a mean away
        moments = np.zeros((2, X.shape[1]))
        for part in chunks(len(rows), X.shape[1]):
            offsets = X[rows[part]] - centre
            moments += offsets.sum(0), np.einsum("ij,ij->j", offsets, offsets)
        varies = moments[1] > 0
        deviation = np.sqrt(moments[1] / len(rows) - (moments[0] / len(rows)) ** 2)
        if bits:
            return cls(np.where(varies, 0.0, centre), varies * 1.0)
        # One power of two for all columns changes no distance's order, and keeps squares within float32.
        return cls(centre, deviation if standardize else varies * 2.0 ** np.round(np.log2(deviation.max())))

    @property
    def varies(self) -> np.ndarray:
        return self.scale > 0

    def apply(self, X: np.ndarray) -> np.ndarray:
        return (X - self.centre).compress(self.varies, axis=-1) / self.scale[self.varies]

    def table(self, X: np.ndarray, rows: np.ndarray) -> np.ndarray:
        """These rows of `X` in the model's units, as float32."""
        scaled = np.empty((len(rows), self.varies.sum()), np.float32)
        for part in chunks(len(rows), 8 * X.shape[1]):
            scaled[part] = self.apply(X[rows[part]])
        return scaled

    def undo(self, scaled: np.ndarray) -> np.ndarray:
        X = np.zeros((*scaled.shape[:-1], len(self.scale)))
        X[..., self.varies] = scaled
        return X * self.scale + self.centre


def is_binary(X: np.ndarray) -> bool:
    """Whether every column that varies holds only 0 and 1."""
    varies = X.min(0) < X.max(0)
    parts = (X[part].compress(varies, axis=1) for part in chunks(len(X), X.shape[1]))
    return all(((part == 0) | (part == 1)).all() for part in parts)
