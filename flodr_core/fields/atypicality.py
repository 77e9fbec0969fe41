"""Atypicality: how unusual a row is for the position that it was given."""

import numpy as np
from scipy.special import ndtr
from scipy.stats import ks_1samp, uniform

from flodr_core.fields.certificate import Tolerances, certify, failures, within
from flodr_core.fields.grid import CellPairs, Grid
from flodr_core.fields.results import Certificate

MIN_CELL_ROWS = 100
HIGH = 0.9
CELL_BAND = (0.05, 0.2)
TOLERANCES: Tolerances = {"ks": (None, 0.1), "cell_share": (0.8, None)}


def atypicality(scores: np.ndarray, n_samples: int | None, luck: np.ndarray) -> np.ndarray:
    """The share of draws nearer to the mean than a row with this normal score; its limit for None.

    With one draw from each of `n_samples` equally likely slices, only the row's own slice is in doubt,
    and the uniform number `luck` decides it.
    """
    exact = ndtr(scores)
    return exact if n_samples is None else np.floor(exact * n_samples + luck) / n_samples


def certify_atypicality(grid: Grid, Y: np.ndarray, values: np.ndarray) -> Certificate:
    """Held-out `values` must be uniform overall, and high ones as common as they should be in most cells."""
    pairs = CellPairs(grid, Y, np.full(len(Y), 1 - HIGH), values > HIGH, MIN_CELL_ROWS)
    ks = float(ks_1samp(values, uniform.cdf, method="asymp").statistic)
    in_band = within(pairs.measured, CELL_BAND)

    def figures(cells: np.ndarray) -> dict[str, np.ndarray]:
        return {"ks": np.full(len(cells), ks), "cell_share": in_band[cells].mean(1)}

    found = {"ks": ks, "cell_share": None} | certify(pairs, figures, TOLERANCES, "uniformity")
    found["cell_band"] = list(CELL_BAND)
    found["histogram"] = (np.histogram(values, 20, (0, 1))[0] / len(values)).tolist()
    cells = f"{in_band.sum()} of {len(pairs)} cells"
    if found["passed"]:
        found["reason"] = f"Held-out rows were atypical as often as chance predicts, overall and in {cells}."
    elif "ks" in failures(found):
        found["reason"] = f"Held-out atypicality is not uniform: it is {ks:.2f} away, and 0.1 is allowed."
    elif found["passed"] is False:
        found["reason"] = (
            f"Held-out rows were atypical as often as chance predicts in only {cells} (needs 80%)."
        )
    return found
