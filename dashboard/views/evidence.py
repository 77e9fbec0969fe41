"""What a badge opens to: the figures of a field's test, its cells, and its null.

The charts are inline SVG, so the same markup serves the page and the report, and opens at once.
"""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

import numpy as np
from markupsafe import Markup

from dashboard.columns import ATYPICALITY, SPREAD, certificate_of, field_titles, number
from dashboard.map.cloud import all_rows, fit
from dashboard.views.badges import badge
from dashboard.views.markup import macros
from dashboard.views.pictures import png_address

if TYPE_CHECKING:
    from flodr_core.data.project import Project

SIDE = 200  # of a chart's plotting area, as in evidence.html
MEANINGS = {
    SPREAD: "How different the inputs are that the map puts at one position.",
    ATYPICALITY: "How unusual a row is for the position that it was given.",
    "hidden": "How much the input says about the label that the position on the map does not.",
}
FIGURES = {
    "ratio": "Predicted over measured variance, median",
    "slope": "Slope of measured on predicted",
    "r2": "R² of that line",
    "variation": "Largest over least measured variance",
    "ks": "Distance from uniform (Kolmogorov–Smirnov)",
    "cell_share": "Share of the cells within the band",
    "p_level": "p against the shuffled labels",
    "gap": "Mean hidden information (nats)",
}


@dataclass(frozen=True)
class Axis:
    title: str
    low: float
    high: float
    log: bool = False

    @classmethod
    def around(cls, title: str, values: Any, log: bool = False) -> "Axis":
        values = np.asarray(values, float)
        values = np.log(values[values > 0]) if log else values[np.isfinite(values)]
        low, high = (values.min(), values.max()) if len(values) else (0.0, 1.0)
        pad = 0.07 * (high - low) or 0.5
        low, high = np.exp([low - pad, high + pad]) if log else (low - pad, high + pad)
        return cls(title, low, high, log)

    def place(self, values: Any) -> np.ndarray:
        values, ends = np.asarray(values, float), np.array([self.low, self.high])
        if self.log:
            values, ends = np.log(np.maximum(values, self.low / 1e3)), np.log(ends)
        return np.round(SIDE * (values - ends[0]) / (ends[1] - ends[0]), 1)

    def ticks(self) -> list[tuple[float, str]]:
        if self.log and self.high > 5 * self.low:
            decades = 10.0 ** np.arange(np.floor(np.log10(self.low)), np.log10(self.high))
            values = np.outer(decades, [1, 2, 5] if len(decades) < 4 else [1]).ravel()[
                :: len(decades) // 7 + 1
            ]
        else:
            steps = 10 ** np.floor(np.log10((self.high - self.low) / 4)) * np.array([1, 2, 5, 10])
            step = steps[steps >= (self.high - self.low) / 5][0]
            values = step * np.arange(np.ceil(self.low / step), self.high / step)
        values = values[(values >= self.low) & (values <= self.high)]
        return list(zip(self.place(values).tolist(), map(_brief, values), strict=True))


def _brief(value: float) -> str:
    for size, suffix in ((1e9, "G"), (1e6, "M"), (1e3, "k")):
        if size <= abs(value) < 1e12:
            return f"{value / size:.3g}{suffix}"
    return number(value)


@dataclass
class Chart:
    """Shapes are lists of (x, y) in the chart's pixels."""

    title: str
    caption: str
    x: Axis
    y: Axis
    shapes: list[tuple[str, list[list[float]]]] = field(default_factory=list)

    def add(self, kind: str, x: Any, y: Any) -> None:
        points = np.column_stack([self.x.place(x), SIDE - self.y.place(y)])
        self.shapes.append((kind, points[np.isfinite(points).all(axis=1)].tolist()))

    def add_bars(self, edges: np.ndarray, heights: Any) -> None:
        self.add("bars", np.repeat(edges, 2), [0, *np.repeat(heights, 2), 0])


def evidence_html(project: "Project", key: str) -> Markup:
    """Needs evidence.css and the theme's CSS variables."""
    certificate = certificate_of(project, key)
    cells = certificate.get("cells") or {}
    charts = [_cells_chart(key, certificate)] if cells.get("rows") else []
    return macros("evidence.html").evidence(
        title=field_titles(project)[key],
        meaning=MEANINGS.get(key, MEANINGS["hidden"]),
        certificate=certificate,
        badge=badge(certificate),
        figures=figures(certificate),
        charts=charts + _null_charts(certificate),
        cover=_cover(project, cells.get("bounds") or []),
    )


def figures(certificate: Mapping[str, Any]) -> list[tuple[str, str, str, bool | None]]:
    """For each figure of a test: its name, value and tolerance, and whether that is met, if tested."""
    tolerances, rows = certificate.get("tolerances") or {}, []
    for name in dict.fromkeys(
        [*tolerances, *(name for name in FIGURES if certificate.get(name) is not None)]
    ):
        value, (low, high) = certificate.get(name), tolerances.get(name, (None, None))
        met = None
        if value is not None and name in tolerances:
            met = (low is None or value >= low) and (high is None or value <= high)
        rows.append(
            (FIGURES.get(name, name), "–" if value is None else number(value), _range(low, high), met)
        )
    return rows


def _range(low: float | None, high: float | None) -> str:
    if low is None:
        return "not tested" if high is None else f"at most {high:g}"
    return f"at least {low:g}" if high is None else f"{low:g} to {high:g}"


def _cells_chart(key: str, certificate: Mapping[str, Any]) -> Chart:
    cells = certificate["cells"]
    predicted, measured = (np.array(cells[name], float) for name in ("predicted", "measured"))
    if key == ATYPICALITY:
        low, high = certificate["cell_band"]
        x = Axis.around("held-out rows in the cell", cells["rows"], log=True)
        y = Axis.around("measured share above 0.9", [0, 1.3 * high, *measured])
        chart = Chart(
            "Predicted against measured",
            "A dot is a cell. Line: the prediction. Band: the tolerance.",
            x,
            y,
        )
        chart.add("band", [x.low, x.high, x.high, x.low], [low, low, high, high])
        chart.add("guide", [x.low, x.high], predicted[[0, 0]])
        chart.add("dots", cells["rows"], measured)
        return chart
    what, log = ("variance", True) if key == SPREAD else ("nats", False)
    x, y = (Axis.around(f"{side} {what}", [*predicted, *measured], log) for side in ("predicted", "measured"))
    ends, caption = np.array([x.low, x.high]), "A dot is a cell. On the line, the prediction is exact."
    chart = Chart("Predicted against measured", caption, x, y)
    if key == SPREAD:
        low, high = certificate["tolerances"]["ratio"]
        chart.add("band", [*ends, *ends[::-1]], [*ends / low, *ends[::-1] / high])
        chart.caption += " The median cell must lie in the band."
    chart.add("guide", ends, ends)
    chart.add("dots", predicted, measured)
    return chart


def _null_charts(certificate: Mapping[str, Any]) -> list[Chart]:
    if shares := certificate.get("histogram"):
        x, y = Axis("held-out atypicality", -0.02, 1.02), Axis("share of the rows", 0, 1.4 * max(shares))
        chart = Chart("Against the null", "If the model is right, the bars are level with the line.", x, y)
        chart.add_bars(np.linspace(0, 1, len(shares) + 1), shares)
        chart.add("guide", [0, 1], [1 / len(shares)] * 2)
        return [chart]
    if (null := certificate.get("null")) and (gap := certificate.get("gap")) is not None:
        x = Axis.around("mean gap (nats)", [*null, gap])
        counts, edges = np.histogram(null, 40, (x.low, x.high))
        caption = f"Bars: {len(null)} shuffles of the label, which hide nothing. Line: the real label."
        chart = Chart("Against the null", caption, x, Axis("shuffles", 0, 1.15 * counts.max()))
        chart.add_bars(edges, counts)
        chart.add("found", [gap, gap], [0, chart.y.high])
        return [chart]
    return []


def _cover(project: "Project", bounds: list[list[float]]) -> dict[str, Any]:
    """A small picture of the map, and the tested cells on it."""
    cloud = all_rows(project)
    x0, y0, x1, y1 = box = fit(cloud.extent, (SIDE, SIDE))
    counts = cloud.aggregate(box, (SIDE, SIDE))[0].reshape(SIDE, SIDE)[::-1]
    opacity = np.where(counts > 0, 110 + 145 * np.log1p(counts) / np.log1p(counts.max()), 0)
    picture = np.dstack([np.full_like(opacity, 128), opacity]).astype(np.uint8)
    across, down = Axis("", x0, x1), Axis("", y1, y0)
    cells = [
        (*across.place([left, right]), *down.place([top, bottom])) for left, bottom, right, top in bounds
    ]
    return {"picture": png_address(picture), "cells": cells}
