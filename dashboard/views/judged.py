"""What the views of the Mistakes panel share: the chosen classifier, and rows as captioned pictures."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
import param
from markupsafe import Markup

from dashboard.state import State
from dashboard.views.classifiers import Judgement, judgement
from dashboard.views.pictures import row_pictures
from dashboard.views.section import Section


class Choice(param.Parameterized):
    label = param.String("")
    classifier = param.String("")

    @property
    def loss_key(self) -> str:
        return f"loss:{self.classifier}:{self.label}"


class Tile(NamedTuple):
    row: int
    name: str
    picture: Markup
    true: str
    predicted: str
    loss: float


class JudgedSection(Section):
    def __init__(self, state: State, choice: Choice) -> None:
        super().__init__(state)
        self.choice = choice
        choice.param.watch(self.refresh, ["label", "classifier"])

    def judgement(self) -> Judgement:
        return judgement(self.project, self.choice.label, self.choice.classifier)

    def tiles(self, judged: Judgement, rows: Sequence[int] | np.ndarray) -> list[Tile]:
        rows, classes, found = np.asarray(rows, np.intp), judged.classes, judged.mistakes
        pictures = row_pictures(self.project, rows) if len(rows) else []
        return [
            Tile(
                row,
                name,
                picture,
                classes[found.codes[row]],
                classes[found.predicted[row]],
                found.row_loss[row],
            )
            for row, name, picture in zip(rows.tolist(), self.project.row_names[rows], pictures, strict=True)
        ]

    def act(self, action: str, value: Any) -> None:
        if action == "row":
            self.state.go_to(int(value))
        elif action == "colour":
            self.state.show_overlay(None)
            self.state.colour_by(self.choice.loss_key)
        elif action == "select-wrong":
            found = self.judgement().mistakes
            of_class = found.codes == int(value) if value else True
            self.state.select((found.codes != found.predicted) & of_class)
