"""Spaghetti: the curves that positions decode to, under the inspected row's real values."""

import math
from dataclasses import dataclass
from functools import partial

import holoviews as hv
import numpy as np

from dashboard import theme
from dashboard.state import State
from dashboard.views.charts import Chart, styled, ticks
from dashboard.views.decoder import decoder_of, inspected_row
from dashboard.views.section import Section
from dashboard.views.widgets import Text
from flodr_core.analysis import spaghetti

FAR_CURVES, NEAR_CURVES, NEIGHBOURHOOD = 60, 15, 300
MAX_FEATURES = 256  # past this a curve is a blur, so a few features are chosen
NAMED_FEATURES = 30


@dataclass(frozen=True)
class Strands:
    row: int
    names: list[str]
    far: np.ndarray
    near: np.ndarray
    own: np.ndarray
    observed: np.ndarray


class Curves(Section):
    follows = ("row",)

    def __init__(self, state: State) -> None:
        super().__init__(state)
        self._chart, self._caption = Chart(state, "spaghetti"), Text()
        self.body.extend([self._chart, self._caption])

    def compute(self) -> Strands:
        (row, position), decoder = inspected_row(self.state), decoder_of(self.project)
        outputs = np.arange(len(decoder.names))
        if len(outputs) > MAX_FEATURES and decoder.scan_line is not None:
            outputs = decoder.scan_line
        elif len(outputs) > MAX_FEATURES:
            outputs = decoder.most_varied[:NAMED_FEATURES]
            outputs = outputs[np.argsort(-decoder.decode(position[None], outputs, row)[0], kind="stable")]
        around = self.project.model.map_neighbours(
            position[None], min(NEIGHBOURHOOD, len(decoder.placed) // 10 + 1)
        )[0]
        rows = decoder.placed[:FAR_CURVES], around[:: math.ceil(len(around) / NEAR_CURVES)], [row]
        model = partial(decoder.decode, outputs=outputs, without=row)
        far, near, own = (spaghetti(model, self.project.embedding[some]) for some in rows)
        return Strands(
            row, [decoder.names[j] for j in outputs], far, near, own, decoder.observed(row, outputs)
        )

    def draw(self, result: Strands) -> None:
        colour, decoder = theme.tokens(self.state.dark), decoder_of(self.project)
        n = len(result.names)

        def lines(curves: np.ndarray, token: str, alpha: float, width: float) -> hv.Path:
            broken = np.column_stack([curves, np.full(len(curves), np.nan)]).ravel()
            path = hv.Path([(np.tile(np.r_[:n, np.nan], len(curves)), broken)])
            return styled(path, color=colour[token], alpha=alpha, line_width=width)

        dots = hv.Scatter((np.arange(n), result.observed, result.names), vdims=["value", "feature"])
        layers = (
            lines(result.far, "missing", 0.45, 1)
            * lines(result.near, "accent", 0.35, 1)
            * lines(result.own, "accent", 1, 2.5)
            * styled(
                dots, color=colour["text"], size=6 if n <= 50 else 4, hover_tooltips="<b>@feature</b> @value"
            )
        )
        values = np.vstack([result.far, result.near, result.own, result.observed])
        margin = 0.04 * np.ptp(values) or 1
        self._chart.plot(
            layers,
            380,
            xticks=ticks(result.names, 14)[:: math.ceil(n / NAMED_FEATURES)],
            xrotation=90,
            xlim=(-0.5, n - 0.5),
            ylim=(values.min() - margin, values.max() + margin),
            ylabel="standard deviations from the mean" if decoder.standardized else "",
        )
        self._caption.write(
            "curves",
            name=self.project.row_names[result.row],
            shown=n,
            total=len(decoder.names),
            pixels=decoder.scan_line is not None,
        )
