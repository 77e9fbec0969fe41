"""The test of a hidden contrast: is anything hidden, and does the field say where?"""

from dataclasses import dataclass

import numpy as np
from scipy.special import stdtr

from flodr_core.errors import InputError
from flodr_core.fields.certificate import SHAPE, certify, regression, shortfall, undecided
from flodr_core.fields.grid import CellPairs, Grid
from flodr_core.fields.results import Certificate

MIN_CELL_ROWS = 16
MIN_GAP = 0.01
"""Two classifiers that know the same still differ by about this many nats, by the luck of their training."""


@dataclass(frozen=True)
class Gaps:
    """Log likelihood under the input's classifier minus that under the map's."""

    Y: np.ndarray
    predicted: np.ndarray
    """The second part's field at the third part's positions `Y`."""
    measured: np.ndarray
    replicas: np.ndarray
    """The mean on the third part, for the real labels and then for each shuffle."""
    held_out: np.ndarray
    """For each row of the second and third part, before the null's mean is subtracted."""
    groups: np.ndarray


def check_level(n_perm: int, alpha: float) -> None:
    if not 0 < alpha < 1:
        raise InputError(f"alpha must lie between 0 and 1, not {alpha}.")
    if (n_perm + 1) * alpha < 1 - 1e-9:
        needed = int(np.ceil(1 / alpha - 1 - 1e-9))
        raise InputError(f"{n_perm} shuffles cannot reach alpha={alpha:g}: use n_perm={needed} or more.")


def cannot_run(reason: str) -> Certificate:
    figures = dict.fromkeys(("p_level", "gap", "slope", "r2"))
    return figures | undecided(reason) | {"null": [], "finding": "undecided"}


def certify_contrast(grid: Grid, gaps: Gaps, alpha: float) -> Certificate:
    real, null = gaps.replicas[0], gaps.replicas[1:].astype(float)
    # Beating the shuffles is not enough: they erase the map's detail within a cell, and a real label may not.
    p_level = max(
        (1 + int((null >= real).sum())) / (1 + len(null)), _p_not_positive(gaps.held_out, gaps.groups)
    )
    pairs = CellPairs(grid, gaps.Y, gaps.predicted, gaps.measured, MIN_CELL_ROWS)

    def figures(cells: np.ndarray) -> dict[str, np.ndarray]:
        # A cell's noise falls with its rows, so cells count by their rows.
        shape = regression(pairs.predicted[cells], pairs.measured[cells], pairs.rows[cells])
        return shape | {"p_level": np.full(len(cells), p_level)}

    gap = float(gaps.measured.mean())
    found = cannot_run("") | certify(pairs, figures, {"p_level": (None, alpha), **SHAPE}, "level-and-shape")
    found |= {"p_level": p_level, "gap": gap, "null": (null - null.mean()).tolist()}
    if found["passed"] is None:
        return found
    if p_level > alpha:
        finding, reason = (
            "nothing-found",
            f"Nothing hidden was found: the input did not beat the map beyond chance (p = {p_level:.2f}).",
        )
    elif found["passed"]:
        finding, reason = (
            "confirmed",
            f"The map hides {gap:.2f} nats about the label, and held-out rows confirm where.",
        )
    else:
        finding, reason = (
            "unlocated",
            f"Information is hidden ({gap:.2f} nats), but the test could not confirm where: "
            f"{shortfall(found)}.",
        )
    return found | {"finding": finding, "reason": reason}


def _p_not_positive(gaps: np.ndarray, groups: np.ndarray) -> float:
    """A one-sided t test that the mean gap exceeds `MIN_GAP`, with each group as one observation."""
    group = np.unique(groups, return_inverse=True)[1]
    sums = np.bincount(group, gaps - gaps.mean())
    error = np.sqrt((sums**2).sum() * len(sums) / (len(sums) - 1)) / len(gaps)
    return float(stdtr(len(sums) - 1, (MIN_GAP - gaps.mean()) / max(error, 1e-12)))
