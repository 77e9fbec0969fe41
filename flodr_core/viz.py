"""Matplotlib figures of a map."""

from typing import Any

import colorcet
import matplotlib.pyplot as plt
import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import to_rgba_array
from matplotlib.lines import Line2D

from flodr_core.errors import InputError
from flodr_core.fields.labels import as_column, encode

MISSING = "#b0b0b0"
LEGEND_ENTRIES = 20


def plot_field(Y: Any, values: Any, *, ax: Axes | None = None, label: str = "", **scatter: Any) -> Axes:
    """Colour the map by a number per row. A field with both signs diverges about zero."""
    values = as_column(values, len(Y), "values").to_numpy(float, na_value=np.nan)
    finite = values[np.isfinite(values)]
    low, high = np.quantile(finite, [0.01, 0.99]) if len(finite) else (0, 1)
    limit = max(-low, high)
    cmap, low, high = ("coolwarm", -limit, limit) if low < 0 < high else ("viridis", low, high)
    style = {
        "cmap": plt.get_cmap(cmap).with_extremes(bad=MISSING),
        "vmin": low,
        "vmax": high,
        "plotnonfinite": True,
    }
    ax = _scatter(Y, values, ax, style | scatter)
    ax.figure.colorbar(ax.collections[-1], ax=ax, label=label, shrink=0.7).ax.yaxis.label.set_parse_math(
        False
    )
    return ax


def plot_embedding(Y: Any, labels: Any = None, *, ax: Axes | None = None, **scatter: Any) -> Axes:
    """Colour the map by class. The legend lists the largest classes; missing labels are grey."""
    codes, classes, _ = encode(as_column(np.zeros(len(Y)) if labels is None else labels, len(Y), "labels"))
    palette = np.array([*np.resize(colorcet.b_glasbey_category10, len(classes)), MISSING])
    ax = _scatter(Y, to_rgba_array(palette)[codes], ax, scatter)
    if labels is not None:
        sizes = np.bincount(codes[codes >= 0], minlength=len(classes))
        listed = [*np.sort(np.argsort(-sizes)[:LEGEND_ENTRIES]), *([-1] if (codes < 0).any() else [])]
        marks = [Line2D([], [], marker="o", linestyle="", color=palette[code]) for code in listed]
        names = [classes[code] if code >= 0 else "(missing)" for code in listed]
        for text in ax.legend(
            marks, names, loc="center left", bbox_to_anchor=(1, 0.5), frameon=False
        ).get_texts():
            text.set_parse_math(False)  # a dollar sign in a name is not a formula
    return ax


def _scatter(Y: Any, colours: np.ndarray, ax: Axes | None, style: dict[str, Any]) -> Axes:
    Y = np.asarray(Y)
    if Y.ndim != 2 or Y.shape[1] < 2:
        raise InputError(f"Positions need at least 2 columns, not the shape {Y.shape}.")
    ax = ax or plt.subplots(figsize=(8, 6.5), layout="constrained")[1]
    order = np.random.default_rng(0).permutation(len(Y))  # rows sorted by class would hide the early classes
    defaults: dict[str, Any] = {
        "s": float(np.clip(40_000 / max(1, len(Y)), 0.3, 20)),
        "linewidths": 0,
        "rasterized": True,
    }
    ax.scatter(Y[order, 0], Y[order, 1], c=colours[order], **defaults | style)
    ax.set_aspect("equal")
    ax.set_axis_off()
    return ax
