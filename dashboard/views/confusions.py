"""The confusion matrix as a Hinton diagram, its largest entries, and the rows behind one of them."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from bokeh.models import NoOverlap

from dashboard import theme
from dashboard.state import State
from dashboard.views.charts import Chart, boxes, ticks
from dashboard.views.classifiers import Judgement
from dashboard.views.judged import Choice, JudgedSection, Tile
from dashboard.views.widgets import Text, counted, percent
from flodr_core.analysis import interleave

NAMED_CLASSES = 24  # as many names as fit along an axis
EXAMPLES = 6


@dataclass(frozen=True)
class Confused:
    judged: Judgement
    classes: np.ndarray  # those drawn, in order
    shares: np.ndarray  # among them
    pair: tuple[int, int] | None
    mistaken: list[Tile]
    interleaved: list[Tile]


class Confusions(JudgedSection):
    def __init__(self, state: State, choice: Choice) -> None:
        super().__init__(state, choice)
        self._pair: tuple[str, str] | None = None
        self._shown: Confused | None = None
        self._on = {"diagonal": True, "few": False}
        self._switches = Text(self.act)
        self._diagram = Chart(state, "hinton", self._click)
        self._details = Text(self.act)
        self.body.extend([self._switches, self._diagram, self._details])

    def compute(self) -> Confused:
        judged = self.judgement()
        found, names = judged.mistakes, judged.classes
        classes = found.most_confused(NAMED_CLASSES) if self._on["few"] else np.arange(len(names))
        shares = found.confusion_shares(self._on["diagonal"])[np.ix_(classes, classes)]
        if self._pair and {*self._pair} <= {*names}:
            true, predicted = map(names.index, self._pair)
        elif largest := found.largest_confusions(1):
            true, predicted = largest[0][:2]
        else:
            return Confused(judged, classes, shares, None, [], [])
        mistaken = found.worst_rows(EXAMPLES, found.rows_of(true, predicted))
        examples = interleave(*(found.examples(code, EXAMPLES) for code in (true, predicted)))
        tiles, split = self.tiles(judged, np.r_[mistaken, examples]), len(mistaken)
        return Confused(judged, classes, shares, (true, predicted), tiles[:split], tiles[split:])

    def draw(self, result: Confused) -> None:
        self._shown, judged = result, result.judged
        self._switches.write("hinton_switches", on=self._on, few=NAMED_CLASSES, total=len(judged.classes))
        self._draw_diagram(result)
        self._details.write(
            "confusions",
            found=judged.mistakes,
            names=judged.classes,
            full=result.shares.max(),
            zoomable=len(result.classes) > NAMED_CLASSES,
            pair=result.pair,
            mistaken=result.mistaken,
            interleaved=result.interleaved,
        )

    def _draw_diagram(self, result: Confused) -> None:
        colour, n = theme.tokens(self.state.dark), len(result.classes)
        names = np.array(result.judged.classes, object)[result.classes]
        y, x = np.nonzero(result.shares)
        shares, true, predicted = result.shares[y, x], result.classes[y], result.classes[x]
        counts = result.judged.mistakes.confusion[true, predicted]
        chosen = [pair == result.pair for pair in zip(true, predicted, strict=True)]
        # Each square lies on its whole cell, which the pointer can find and which outlines the chosen one.
        half = np.r_[np.full(len(x), 0.49), 0.45 * np.sqrt(shares / shares.max(initial=1e-12))]
        across, down = np.tile(x, 2), np.tile(y, 2)
        columns = {
            **{"x0": across - half, "y0": down - half, "x1": across + half, "y1": down + half},
            "colour": np.where(across == down, colour["accent"], colour["fail"]),
            "opacity": np.repeat([0.0, 1.0], len(x)),
            "edge": np.r_[chosen, np.ones(len(x))],
            "name": [f"{a} taken for {b}" for a, b in zip(names[y], names[x], strict=True)] * 2,
            "details": [
                f"{counted(k)}, {percent(share)} of the class"
                for k, share in zip(counts, shares, strict=True)
            ]
            * 2,
        }
        side, zoom = (420 if n > 6 else 300), (["wheel_zoom", "pan"] if n > NAMED_CLASSES else [])
        # Not framewise, so that a click keeps the zoom.
        layers = boxes(
            columns,
            line_color="colour",
            line_alpha="edge",
            line_width=0.7,
            default_tools=zoom,
            framewise=False,
        )
        named = ticks(list(names), 14)
        longest = max(len(name) for _, name in named)
        self._diagram.plot(
            layers,
            side,
            shape=tuple(names),
            adjust=lambda figure: _steady(figure, n, 28 + round(6.5 * longest)),
            xticks=named,
            yticks=named,
            xlim=(-0.5, n - 0.5),
            ylim=(-0.5, n - 0.5),
            xlabel="taken for",
            ylabel="true class",
            xrotation=90 if n * longest > 36 else 0,
            max_width=side,
            invert_yaxis=True,
            active_tools=zoom,
        )

    def _click(self, x: float, y: float) -> None:
        place = np.rint([y, x]).astype(int)
        if (shown := self._shown) and ((place >= 0) & (place < len(shown.classes))).all():
            true, predicted = shown.classes[place]
            if shown.shares[*place]:
                self.act("pair", f"{true} {predicted}")

    def act(self, action: str, value: str) -> None:
        if action == "pair" and self._shown:
            judged, (true, predicted) = self._shown.judged, map(int, value.split())
            self._pair = judged.classes[true], judged.classes[predicted]
            self.state.select(judged.mistakes.rows_of(true, predicted))
            self.refresh()
        elif action in self._on:
            self._on[action] = not self._on[action]
            self.refresh()
        else:
            super().act(action, value)


def _steady(figure: Any, n: int, border: int) -> None:
    """Names that would overlap are left out until the diagram is zoomed; the frame stays put."""
    figure.update(min_border_left=border, min_border_bottom=border)
    for axis in figure.axis:
        axis.major_label_policy = NoOverlap(min_distance=1)
    for span in figure.x_range, figure.y_range:
        span.update(bounds=(-0.5, n - 0.5), min_interval=min(n, 6))
