"""Everything that has one value per row, under one kind of key.

    meta:<name>   feature:<position>   field:spread   field:atypicality   hidden:<label>
    loss:<classifier>:<label>          extra:<name>  (a tab's own, such as named selections)

The prefix keeps a user's column called "spread" apart from ours, and repeated feature names apart.
"""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cache, cached_property, lru_cache
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from dashboard import theme
from flodr_core.errors import InputError

if TYPE_CHECKING:
    from flodr_core.data.project import Project

SPREAD = "field:spread"
ATYPICALITY = "field:atypicality"
MISSING = "(missing)"
MAX_COLOURS = 127  # further categories repeat colours; a frame has seven bits for them


@dataclass(frozen=True, eq=False)
class Column:
    """Numbers with NaN for missing or, given `categories`, their codes with -1 for missing."""

    key: str
    title: str
    values: np.ndarray
    categories: list[str] | None = None
    units: str = ""
    certificate: Mapping[str, Any] | None = None
    stored_colours: Mapping[str, str] = field(default_factory=dict)

    @classmethod
    def of(cls, key: str, title: str, values: Any, **details: Any) -> "Column":
        series = pd.Series(values)
        if pd.api.types.is_any_real_numeric_dtype(series):
            kind = np.float32 if series.dtype == np.float32 else np.float64
            return cls(key, title, series.to_numpy(kind, na_value=np.nan), **details)
        classes = pd.Categorical(series)
        return cls(key, title, classes.codes, [str(name) for name in classes.categories], **details)

    @property
    def readable(self) -> bool:
        """False for a field that did not pass its test."""
        return self.certificate is None or self.certificate["passed"] is True

    @property
    def label(self) -> str:
        return f"{self.title} ({self.units})" if self.units else self.title

    @cached_property
    def counts(self) -> np.ndarray:
        """Rows per category, then the missing ones, so that a code indexes it."""
        counts = np.bincount(self.values.astype(np.intp) + 1, minlength=len(self.categories or ()) + 1)
        return np.roll(counts, -1)

    @cached_property
    def n_missing(self) -> int:
        """Rows without a category or a finite number."""
        return int(self.counts[-1] if self.categories is not None else (~np.isfinite(self.values)).sum())

    @cached_property
    def extremes(self) -> tuple[float, float] | None:
        """The least and the largest finite value, if there is any."""
        finite = self.values[np.isfinite(self.values)]
        return (float(finite.min()), float(finite.max())) if len(finite) else None

    @cached_property
    def limits(self) -> tuple[float, float] | None:
        """The default colour range, which a few outliers do not stretch."""
        if self.extremes is None:
            return None
        low, high = np.quantile(
            self.values[np.isfinite(self.values)], [0.01, 0.99], method="nearest"
        ).tolist()
        return (low, high) if low < high else self.extremes  # a gene that few cells express

    def colours(self, palette: str | None = None) -> list[str]:
        """The colours that the categories cycle through; stored ones are used unless a palette is chosen."""
        names = (self.categories or [])[:MAX_COLOURS]
        stored = {} if palette in theme.CATEGORY_PALETTES else self.stored_colours
        default = theme.category_palette(len(names), palette)
        return [stored.get(name, colour) for name, colour in zip(names, default, strict=True)]

    def text(self, row: int) -> str:
        value = self.values[row]
        if self.categories is not None:
            return self.categories[value] if value >= 0 else MISSING
        return MISSING if np.isnan(value) else number(value)


def number(value: float) -> str:
    """Three significant digits, but every digit of a whole part: row ids and times stay exact."""
    return f"{value:,.0f}" if 1000 <= abs(value) < 1e15 else f"{value + 0.0:.3g}"


def field_titles(project: "Project") -> dict[str, str]:
    contrasts = {f"hidden:{label}": f"Hidden contrast: {label}" for label in project.labels}
    return {SPREAD: "Spread", ATYPICALITY: "Atypicality", **contrasts}


def metadata_titles(project: "Project") -> dict[str, str]:
    return {f"meta:{name}": str(name) for name in project.metadata.columns}


def certificate_of(project: "Project", key: str) -> Mapping[str, Any]:
    kind, _, name = key.partition(":")
    return project.certificates["hidden_contrast"][name] if kind == "hidden" else project.certificates[name]


def project_column(project: "Project", key: str) -> Column:
    """The column of this key, shared by all tabs."""
    kind, _, name = key.partition(":")
    if kind == "feature" and name.isdecimal() and len(name) < 12 and int(name) < len(project.shown_features):
        return _feature(project, int(name))
    return _loss(project, key) if kind == "loss" else _stored(project, key)


@lru_cache(maxsize=32)
def _feature(project: "Project", position: int) -> Column:
    values = project.feature_values(position).astype(np.float32, copy=False)
    return Column(f"feature:{position}", str(project.shown_features[position]), values)


@cache
def _stored(project: "Project", key: str) -> Column:
    kind, _, name = key.partition(":")
    if kind == "meta" and name in project.metadata.columns:
        return Column.of(key, name, project.metadata[name], stored_colours=project.colours.get(name, {}))
    if not (title := field_titles(project).get(key)):
        raise InputError(f"This project has no column {key[:80]!r}.")
    if kind == "hidden":
        values, units = project.contrast(name).painted, "nats"
    else:
        values, units = (project.spread, project.spread_units) if key == SPREAD else (project.atypicality, "")
    return Column(key, title, np.asarray(values), units=units, certificate=certificate_of(project, key))


_losses: dict[tuple["Project", str], Column] = {}


def _loss(project: "Project", key: str) -> Column:
    from dashboard.views.classifiers import row_loss

    classifier, _, label = key.removeprefix("loss:").partition(":")
    values, known = row_loss(project, label, classifier), _losses.get((project, key))
    if known is None or known.values is not values:  # a user can replace their probabilities
        _losses[project, key] = Column(key, f"Loss: {label} ({classifier})", values, units="nats")
    return _losses[project, key]
