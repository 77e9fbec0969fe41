"""What the selected rows are made of, how their fields compare, and which features set them apart."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from dashboard import theme
from dashboard.columns import ATYPICALITY, MISSING, Column, field_titles, number
from dashboard.state import State
from dashboard.views.charts import Bars, Chart, boxes, shortened, ticks
from dashboard.views.comparison import COMPARED, Comparison, label_titles, selected_rows
from dashboard.views.downloads import Download
from dashboard.views.ranked_features import RankedFeatures
from dashboard.views.section import Section
from dashboard.views.widgets import Menu, Text, counted, percent
from flodr_core.analysis import Differences, Distributions, distributions, make_up

LISTED_CLASSES = 7
FIELD_HEIGHT = 46


@dataclass(frozen=True)
class Explained:
    comparison: Comparison
    label: Column | None
    counts: tuple[np.ndarray, np.ndarray] | None
    fields: list[tuple[str, Distributions, str]]  # title, histograms, summary
    withheld: list[str]
    differences: Differences | None


class Explanation(Section):
    follows = (*COMPARED, "labels", "palette", "threshold")

    def __init__(self, state: State) -> None:
        super().__init__(state)
        self._show_anyway = False
        self._label = Menu(state, "Make-up by", label_titles(state), state.colour)
        self._label.param.watch(self.refresh, "value")
        state.param.watch(self._offer_labels, "extra_columns")
        self._key, self._fields_title, self._features_title = Text(), Text(self._act), Text()
        self._make_up = Bars(state, "make-up")
        self._fields = Chart(state, "fields")
        self._features = RankedFeatures(state, "differences")
        self._download = Download(state, "Every feature (CSV)", "differences", "csv", self._ranked_features)
        self.body.extend([self._label, self._key, self._make_up, self._features_title, self._features])
        self.body.extend([self._download, self._fields_title, self._fields])

    def compute(self) -> Explained:
        selected_rows(self.state)
        both = Comparison.of(self.state)
        label = self.state.column(self._label.value) if self._label.value else None
        counts = (
            make_up(label.values, len(label.categories or ()), both.rows, both.against) if label else None
        )
        columns = [self.state.column(key) for key in field_titles(self.project)]
        fields = [self._field(column, both) for column in columns if column.readable or self._show_anyway]
        withheld = [column.title for column in columns if not column.readable]
        differences = both.differences() if both.n_other else None
        return Explained(both, label, counts, [field for field in fields if field], withheld, differences)

    def draw(self, result: Explained) -> None:
        other = result.comparison.other
        self._label.visible = self._make_up.layout.visible = result.label is not None
        self._key.visible = result.label is not None
        if result.label and result.counts:
            self._key.write("make_up", other=other)
            self._draw_make_up(result.label, *result.counts, other)
        self._features_title.write("differences", other=other, possible=result.differences is not None)
        self._features.layout.visible = self._download.layout.visible = result.differences is not None
        if result.differences:
            self._draw_differences(result.differences, other)
        self._fields_title.write("fields", other=other, withheld=result.withheld, anyway=self._show_anyway)
        self._fields.layout.visible = bool(result.fields)
        if result.fields:
            self._draw_fields(result.fields)

    def _field(self, column: Column, both: Comparison) -> tuple[str, Distributions, str] | None:
        found = distributions(column.values, both.rows, both.against)
        if found is None:
            return None
        if column.key == ATYPICALITY:  # its mean is a half everywhere, so the strange rows are counted
            strange = np.where(np.isnan(column.values), np.nan, column.values > self.state.threshold)
            shares = distributions(strange, both.rows, both.against) or found
            measure, mine, theirs = f"above {self.state.threshold:g}", shares.mean, shares.other_mean
        else:
            measure, mine, theirs = "mean", found.mean, found.other_mean
        figures = [percent(x) if column.key == ATYPICALITY else number(x) for x in (mine, theirs) if x == x]
        title = "\n".join(shortened(part, 18) for part in column.title.split(": ", 1))
        title += "" if column.readable else "\n(did not pass)"
        return title, found, f"{measure}\n{' vs '.join(figures)}"

    def _draw_make_up(self, label: Column, inside: np.ndarray, outside: np.ndarray, other: str) -> None:
        names, cycle = [*(label.categories or ()), MISSING], label.colours(self.state.palette)
        grey = theme.tokens(self.state.dark)["missing"]
        largest = np.argsort(-inside, kind="stable")[: np.count_nonzero(inside)]
        listed = largest if len(largest) <= LISTED_CLASSES + 1 else largest[:LISTED_CLASSES]
        rows = [
            (
                names[code],
                grey if code == len(names) - 1 else cycle[code % len(cycle)],
                inside[code],
                outside[code],
            )
            for code in listed
        ]
        if len(unlisted := largest[len(listed) :]):
            rows.append((f"({len(unlisted):,} more)", grey, inside[unlisted].sum(), outside[unlisted].sum()))
        titles, colours, mine, theirs = zip(*rows, strict=True)
        shares, other_shares = np.array(mine) / inside.sum(), np.array(theirs) / max(outside.sum(), 1)
        notes = [f"{percent(a)} vs {percent(b)}" for a, b in zip(shares, other_shares, strict=True)]
        details = [f"{counted(a)} selected, {b:,} in the {other}" for a, b in zip(mine, theirs, strict=True)]
        self._make_up.plot_bars(titles, shares, colours, notes, details, other_shares)

    def _draw_differences(self, found: Differences, other: str) -> None:
        def describe(j: int) -> str:
            means = f"mean {number(found.mean[j])} selected, {number(found.other_mean[j])} in the {other}"
            shares = found.nonzero_share[j], found.other_nonzero_share[j]
            return means + (f"; non-zero in {' vs '.join(map(percent, shares))}" if min(shares) < 0.9 else "")

        self._features.plot(found.effect, describe)

    def _draw_fields(self, fields: list[tuple[str, Distributions, str]]) -> None:
        titles, found, summaries = zip(*fields, strict=True)
        colour, shares = theme.tokens(self.state.dark), np.array([[f.other_shares, f.shares] for f in found])
        field, side, place = np.indices(shares.shape).reshape(3, -1)
        heights, bins = (shares / shares.max(axis=(1, 2), keepdims=True)).ravel(), shares.shape[2]
        columns = {
            "x0": place / bins,
            "y0": field + 0.4,
            "x1": (place + 0.9) / bins,
            "y1": field + 0.4 - 0.8 * heights,
            "colour": np.where(side, colour["accent"], colour["missing"]),
            "opacity": np.full(len(side), 0.65),
            "name": [
                " to ".join(map(number, found[f].edges[p : p + 2])) for f, p in zip(field, place, strict=True)
            ],
            "details": [
                " vs ".join(map(percent, shares[f, ::-1, p])) for f, p in zip(field, place, strict=True)
            ],
        }
        limits: dict[str, Any] = {"xlim": (0, 1), "ylim": (-0.5, len(fields) - 0.5), "invert_yaxis": True}
        self._fields.plot(
            boxes(columns),
            FIELD_HEIGHT * len(fields),
            notes=summaries,
            yticks=ticks(titles, 60),
            xaxis=None,
            **limits,
        )

    def _ranked_features(self) -> pd.DataFrame:
        return Comparison.of(self.state).ranked_features()

    def _offer_labels(self, *_: Any) -> None:
        self._label.offer(label_titles(self.state))
        self.refresh()

    def _act(self, action: str, value: str) -> None:
        self._show_anyway = not self._show_anyway
        self.refresh()
