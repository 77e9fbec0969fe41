"""Rows that are not images, drawn over their features."""

from dataclasses import dataclass
from functools import cache
from typing import TYPE_CHECKING, Any

import numpy as np
from markupsafe import Markup

from dashboard.columns import number
from dashboard.views.markup import macros

if TYPE_CHECKING:
    from flodr_core.data.project import Project

MAX_CURVE = 512  # features; more are genes or bits, whose order means nothing
FEW = 12  # features that can all be listed by name
SPARK_POINTS = 96
MIXED_UNITS = 10  # the ratio of standard deviations past which one axis cannot serve all features


@dataclass(frozen=True)
class Typical:
    """Per feature, over a sample of the rows."""

    mean: np.ndarray
    sd: np.ndarray
    low: np.ndarray
    high: np.ndarray

    @property
    def mixed_units(self) -> bool:
        varying = self.sd[self.sd > 0]
        return bool(len(varying) and np.quantile(varying, 0.9) > MIXED_UNITS * np.quantile(varying, 0.1))

    def on_one_axis(self, values: np.ndarray) -> np.ndarray:
        return (values - self.mean) / np.where(self.sd > 0, self.sd, 1) if self.mixed_units else values


@cache
def typical(project: "Project", shown: bool) -> Typical:
    """Of the fitted features, or of what they decode to."""
    rows = np.random.default_rng(0).choice(project.n_rows, min(project.n_rows, 512), replace=False)
    values = project.X[np.sort(rows)]
    values = project.to_shown(values) if shown else values
    return Typical(values.mean(axis=0), values.std(axis=0), values.min(axis=0), values.max(axis=0))


def sparklines(project: "Project", values: np.ndarray) -> list[Markup]:
    """Rows of fitted features as tiny curves, all on one scale."""
    if not len(values):
        return []
    values, width = typical(project, False).on_one_axis(values), values.shape[1]
    starts = np.linspace(0, width, min(width, SPARK_POINTS), endpoint=False).astype(int)
    values = np.add.reduceat(values, starts, axis=1) / np.diff(starts, append=width)
    return [macros("profiles.html").sparkline(line) for line in _lines(values, 100, 100)]


def decoded_profile(project: "Project", mean: np.ndarray, samples: np.ndarray, row: int) -> Markup:
    """The mean, the samples and a real row: as curves, and by name for the features that stand out most."""
    decoded = project.to_shown(np.vstack([mean, samples]))
    usual, names = typical(project, True), _names(project)
    rows = project.shown_matrix if project.decodes_to_shown else project.X
    has_curves = FEW < len(names) <= MAX_CURVE
    listed = _standing_out(usual, decoded[0] - usual.mean, 5 if has_curves else FEW)
    wanted = np.arange(len(names)) if has_curves else listed
    real = np.zeros(len(names), np.float32)
    real[wanted] = _dense(rows[np.full(len(wanted), row), wanted])
    values = np.vstack([decoded[1:], real, decoded[0]])
    kinds = [*["sample"] * len(samples), "real", "mean"]
    curves = _curves(project, values, [{"class": kind} for kind in kinds]) if has_curves else None
    return macros("profiles.html").profile(curves, _strips(usual, names, values, listed), kinds, len(names))


def path_profile(project: "Project", means: np.ndarray, colours: list[str]) -> Markup:
    """Decoded steps as curves, and as a table of the features that change most along the way."""
    decoded, usual, names = project.to_shown(means), typical(project, True), _names(project)
    has_curves = FEW < len(names) <= MAX_CURVE
    listed = _standing_out(usual, np.ptp(decoded, axis=0), 6 if has_curves else FEW)
    curves = _curves(project, decoded, [{"stroke": colour} for colour in colours]) if has_curves else None
    changes = [
        (names[j], number(decoded[0, j]), _lines(decoded[None, :, j], 100, 100)[0], number(decoded[-1, j]))
        for j in listed
    ]
    return macros("profiles.html").changes(curves, changes, len(names))


def _names(project: "Project") -> list[str]:
    return project.shown_features if project.decodes_to_shown else project.features


def _dense(values: Any) -> np.ndarray:
    return np.ravel(values.toarray() if hasattr(values, "toarray") else values)


def _standing_out(usual: Typical, departures: np.ndarray, n: int) -> np.ndarray:
    if len(departures) <= n:
        return np.arange(len(departures))
    # Among features of one unit, a floor keeps those that hardly vary from winning on noise.
    floor = 0 if usual.mixed_units and len(departures) <= MAX_CURVE else usual.sd.max()
    return np.argsort(-np.abs(departures) / (usual.sd + floor + 1e-30))[:n]


def _lines(values: np.ndarray, width: int, height: int) -> list[str]:
    """SVG points for each row of `values`, which together fill the box."""
    heights = np.rint(height * (values.max() - values) / (np.ptp(values) or 1)).astype(int)
    pattern = " ".join(f"{x:.4g},%d" for x in np.linspace(0, width, values.shape[1]))
    return [pattern % tuple(line) for line in heights.tolist()]


def _curves(project: "Project", values: np.ndarray, styles: list[dict[str, str]]) -> dict[str, Any]:
    usual, names = typical(project, True), _names(project)
    values = usual.on_one_axis(values)
    return {
        "lines": list(zip(_lines(values, 1000, 1000), styles, strict=True)),
        "limits": (number(values.min()), number(values.max())),
        "ends": (names[0], names[-1]),
        "units": "standard deviations from each feature's mean" if usual.mixed_units else "",
    }


def _strips(usual: Typical, names: list[str], values: np.ndarray, listed: np.ndarray) -> list[dict[str, Any]]:
    """For each listed feature, where the values lie in its range, in percent. The last value is the mean."""
    strips = []
    for j in listed:
        low, high = min(usual.low[j], values[:, j].min()), max(usual.high[j], values[:, j].max())
        places = np.rint(100 * (np.append(values[:, j], usual.mean[j]) - low) / (high - low or 1)).astype(int)
        strips.append(
            {"name": names[j], "mean": number(values[-1, j]), "places": places[:-1], "usual": places[-1]}
        )
    return strips
