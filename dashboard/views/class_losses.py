"""Each class's log loss against the rest, beside that of always guessing the class frequencies."""

from dataclasses import dataclass

import numpy as np

from dashboard import theme
from dashboard.columns import number
from dashboard.state import State
from dashboard.views.charts import Bars
from dashboard.views.classifiers import Judgement
from dashboard.views.judged import Choice, JudgedSection, Tile
from dashboard.views.widgets import Text, counted

EXAMPLES = 6


@dataclass(frozen=True)
class Ranked:
    judged: Judgement
    order: np.ndarray  # the classes that have rows, worst first
    focus: int
    tiles: list[Tile]


class ClassLosses(JudgedSection):
    def __init__(self, state: State, choice: Choice) -> None:
        super().__init__(state, choice)
        self._focus: str | None = None
        self._shown: Ranked | None = None
        self._summary = Text(self.act)
        self._bars = Bars(state, "class-losses", self._focus_on)
        self.body.extend([self._summary, self._bars])

    def compute(self) -> Ranked:
        judged = self.judgement()
        found = judged.mistakes
        order = found.ranking
        focus = next((code for code in order if judged.classes[code] == self._focus), order[0])
        wrong = np.flatnonzero((found.codes == focus) & (found.predicted != focus))
        return Ranked(judged, order, int(focus), self.tiles(judged, found.worst_rows(EXAMPLES, wrong)))

    def draw(self, result: Ranked) -> None:
        self._shown, order, found = result, result.order, result.judged.mistakes
        self._summary.write(
            "class_summary",
            found=found,
            held_out=self.choice.classifier != "yours",
            grouped=self.project.groups is not None,
            focus=result.focus,
            name=result.judged.classes[result.focus],
            tiles=result.tiles,
        )
        colour = theme.tokens(self.state.dark)
        loss, prior, gain = found.class_loss[order], found.prior_loss[order], found.improvement[order]
        worst = found.worst_class
        self._bars.plot_bars(
            [result.judged.classes[code] for code in order],
            loss,
            [colour["fail" if code == worst else "accent"] for code in order],
            ["–" if np.isnan(share) else f"{share:z.0%}" for share in found.improvement_share[order]],
            [
                f"{counted(rows)}: loss {number(a)}, prior {number(b)}, improvement {number(c)} nats"
                for rows, a, b, c in zip(found.support[order], loss, prior, gain, strict=True)
            ],
            prior,
        )

    def _focus_on(self, place: int) -> None:
        if self._shown:
            self._focus = self._shown.judged.classes[self._shown.order[place]]
            self.refresh()
