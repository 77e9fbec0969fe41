"""The rule that all three tests share: figures, their tolerances, and a bootstrap over the cells."""

from collections.abc import Callable
from typing import Any

import numpy as np

from flodr_core.fields.grid import CellPairs
from flodr_core.fields.results import Certificate

RESAMPLES = 2000
MIN_CELLS = 3

Tolerances = dict[str, tuple[float | None, float | None]]
Figures = Callable[[np.ndarray], dict[str, np.ndarray]]
"""From cell numbers of shape (resamples, cells) to one value of each figure per resample."""

SHAPE: Tolerances = {"slope": (0.7, 1.3), "r2": (0.6, None)}
_NAMES = {"r2": "R²", "ratio": "the ratio of predicted to measured variance", "slope": "the slope"}


def regression(x: np.ndarray, y: np.ndarray, weights: np.ndarray | None = None) -> dict[str, np.ndarray]:
    """Slope and R² of y on x along the last axis; NaN where either is constant."""
    x, y = (v - np.average(v, axis=-1, weights=weights, keepdims=True) for v in (x, y))
    xx, xy, yy = (np.average(v, axis=-1, weights=weights) for v in (x * x, x * y, y * y))
    xx = np.where((xx > 1e-20) & (yy > 1e-20), xx, np.nan)
    return {"slope": xy / xx, "r2": xy**2 / (xx * yy)}


def within(value: Any, limits: tuple[float | None, float | None]) -> np.ndarray:
    low, high = limits
    return np.logical_and(
        value >= (-np.inf if low is None else low), value <= (np.inf if high is None else high)
    )


def undecided(reason: str, pairs: CellPairs | None = None) -> Certificate:
    parts = ("predicted", "measured", "rows", "bounds")
    return {
        "passed": None,
        "confidence": None,
        "certifies": "undecided",
        "reason": reason,
        "notes": [],
        "coverage": 0.0 if pairs is None else pairs.coverage,
        "cells": {part: [] if pairs is None else getattr(pairs, part).tolist() for part in parts},
        "tolerances": {},
    }


def certify(pairs: CellPairs, figures: Figures, tolerances: Tolerances, certifies: str) -> Certificate:
    """Pass if every figure is within its tolerance. The caller words the `reason` of a pass or a failure."""
    if len(pairs) < MIN_CELLS:
        cells = f"{len(pairs)} grid cell{'' if len(pairs) == 1 else 's'}"
        return undecided(
            f"Too few rows: {cells} held {pairs.min_rows} held-out rows, and the test needs {MIN_CELLS}.",
            pairs,
        )
    measured = {name: float(value[0]) for name, value in figures(np.arange(len(pairs))[None]).items()}
    known = {name: value if np.isfinite(value) else None for name, value in measured.items()}
    certificate = (
        undecided("", pairs) | known | {"tolerances": {name: list(t) for name, t in tolerances.items()}}
    )
    if not failures(certificate) and (missing := [name for name in tolerances if known[name] is None]):
        names = " and ".join(_NAMES.get(name, name) for name in missing)
        return certificate | {"reason": f"The cells leave {names} undefined."}
    resampled = figures(np.random.default_rng(0).integers(len(pairs), size=(RESAMPLES, len(pairs))))
    passed = not failures(certificate)
    return certificate | {
        "passed": passed,
        "confidence": min(
            float(within(resampled[name], limits).mean()) for name, limits in tolerances.items()
        ),
        "certifies": certifies if passed else "nothing",
    }


def failures(certificate: Certificate) -> list[str]:
    """The figures that lie outside their tolerances."""
    limits = certificate["tolerances"]
    return [
        name
        for name in limits
        if certificate[name] is not None and not within(certificate[name], limits[name])
    ]


def shortfall(certificate: Certificate) -> str:
    """The failed figures in words, such as "the slope is 0.41 (needs 0.7 to 1.3)"."""

    def words(name: str) -> str:
        low, high = certificate["tolerances"][name]
        needs = f"at least {low:g}" if high is None else f"{low:g} to {high:g}"
        return f"{_NAMES[name]} is {certificate[name]:.2f} (needs {needs})"

    return " and ".join(map(words, failures(certificate)))


def independence_note(groups: np.ndarray | None) -> str:
    if groups is None:
        return "No groups were given, so the rows were taken as independent."
    return f"Each of the {len(np.unique(groups)):,} groups was kept whole in every split."
