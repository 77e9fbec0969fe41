"""The estimator's methods that go from the map back to the input."""

from contextlib import AbstractContextManager
from typing import Any

import numpy as np
from sklearn.utils.validation import check_is_fitted

from flodr_core import checks
from flodr_core.errors import InputError
from flodr_core.fitted import Fitted
from flodr_core.flow.conditional import KERNELS, ConditionalFlow
from flodr_core.layout.neighbours import nearest
from flodr_core.progress import Progress, progress_bar


class Decoder:
    density: bool
    verbose: bool
    _fitted: Fitted

    @property
    def _fit(self) -> Fitted:
        check_is_fitted(self)
        return self._fitted

    @property
    def _density(self) -> ConditionalFlow:
        if not self.density:
            raise InputError("This needs the density: fit with density=True.")
        return self._fit.flow

    def _progress(self, title: str) -> AbstractContextManager[Progress]:
        return progress_bar(title, self.verbose)

    def _positions(self, Y: Any) -> np.ndarray:
        return checks.matrix(Y, self._fit.embedding.shape[1], "Positions")

    def inverse_latent(self, Z: Any) -> np.ndarray:
        """The exact inverse of `transform_latent`."""
        fit, dims = self._fit, self._fit.embedding.shape[1]
        Z = checks.matrix(Z, dims + fit.X.shape[1], "Z")
        residuals, varies = Z[:, dims:], fit.scaling.varies
        X = np.empty(residuals.shape)
        with self._progress("Decoding") as progress:
            for rows, local in fit.flow.visit(Z[:, :dims], 2 * KERNELS[-1], progress=progress):
                decoded = local.inverse(fit.tensor(residuals[rows].compress(varies, axis=1))[:, None])
                X[rows] = fit.scaling.undo(decoded[:, 0].cpu().numpy()) + residuals[rows] * ~varies
        return X

    def inverse_transform(self, Y: Any, leave_out: int | None = None) -> np.ndarray:
        """The mean input at each position. `leave_out` is a training row to do without, with its copies."""
        fit, Y = self._fit, self._positions(Y)
        without = None if leave_out is None else np.full(len(Y), fit.copies.of_row[leave_out])
        X = np.empty((len(Y), fit.X.shape[1]), np.float32)
        for rows, local in fit.flow.visit(Y, leave_out=without):
            X[rows] = fit.scaling.undo(local.mean.cpu().numpy())
        return X.clip(0, 1, out=X, where=fit.scaling.varies) if fit.jaccard else X

    def sample(self, Y: Any, n_samples: int = 8, random_state: int | None = None) -> np.ndarray:
        """Inputs drawn at each position, with shape (len(Y), n_samples, n_features). A seed repeats them."""
        fit, Y, rng = self._fit, self._positions(Y), np.random.default_rng(random_state)
        X = np.empty((len(Y), checks.count(n_samples, "n_samples"), fit.X.shape[1]), np.float32)
        with self._progress("Sampling") as progress:
            for rows, local in self._density.visit(Y, 2 * (KERNELS[-1] + n_samples), progress=progress):
                X[rows] = fit.scaling.undo(local.sample(n_samples, rng).cpu().numpy())
        return X

    def decoding_loss(self, row: int, Y: Any) -> np.ndarray:
        """The squared error, in the spread's units, of decoding a row at each position without it."""
        fit, Y = self._fit, self._positions(Y)
        x, loss = fit.tensor(fit.scaling.apply(fit.X[row])), np.empty(len(Y))
        for rows, local in fit.flow.visit(Y, leave_out=np.full(len(Y), fit.copies.of_row[row])):
            loss[rows] = (local.mean - x).square().sum(1).cpu().numpy()
        return loss * fit.unit**2

    def on_data(self, Y: Any) -> np.ndarray:
        """Whether there are rows at each position. Elsewhere a decoding is a guess."""
        return self._fit.index.covers(self._positions(Y))

    def map_neighbours(self, Y: Any, k: int) -> np.ndarray:
        """The k training rows nearest to each position, nearest first."""
        fit = self._fit
        found = fit.row_index.query(self._positions(Y), min(checks.count(k, "k"), len(fit.on_map)))[1]
        return fit.on_map[found.cpu().numpy()]

    def input_neighbours(self, row: int, k: int) -> np.ndarray:
        """The k distinct rows nearest to a training row in the input, nearest first, without its copies."""
        fit = self._fit
        x = fit.tensor(fit.scaling.table(fit.X, np.array([row])))
        found = nearest(x, fit.table, min(k + 1, len(fit.table)), fit.jaccard)[0].cpu().numpy()
        return fit.copies.first[found[found != fit.copies.of_row[row]][:k]]
