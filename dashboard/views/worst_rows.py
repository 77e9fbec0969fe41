"""The rows with the highest loss, each beside examples of its own class and of the one it was taken for."""

from typing import Any

import numpy as np

from dashboard.state import State
from dashboard.views.judged import Choice, JudgedSection
from dashboard.views.widgets import Text
from flodr_core.errors import InputError

PAGE_SIZE = 5
EXAMPLES = 2


class WorstRows(JudgedSection):
    def __init__(self, state: State, choice: Choice) -> None:
        super().__init__(state, choice)
        self._page = 0
        self._only_selected = False
        self._switch = Text(self.act)
        self._switch.show("only_selected", on=False)
        choice.param.watch(self._start_again, ["label", "classifier"])
        state.param.watch(lambda *_: self._only_selected and self._start_again(), "selection")
        self._list = Text(self.act)
        self.controls.append(self._switch)
        self.body.append(self._list)

    def compute(self) -> dict[str, Any]:
        judged = self.judgement()
        found, page = judged.mistakes, self._page
        among = self.state.selection if self._only_selected else None
        total = int((found.codes[slice(None) if among is None else among] >= 0).sum())
        if not total:
            raise InputError("No selected row has both a label and a prediction.")
        rows = found.worst_rows((page + 1) * PAGE_SIZE, among)[page * PAGE_SIZE :]
        entries = []
        for row, tile in zip(rows, self.tiles(judged, rows), strict=True):
            chances = judged.probabilities[row].astype(np.float64)
            chances /= chances.sum()
            # For a row that was classified rightly, the other class is the runner-up.
            own = found.codes[row]
            other = np.where(np.arange(len(chances)) == own, -1, chances).argmax()
            sides = [
                (
                    judged.classes[code],
                    chances[code],
                    self.tiles(judged, found.examples(code, EXAMPLES, row, row)),
                )
                for code in (own, other)
            ]
            entries.append((tile, sides))
        last = (total - 1) // PAGE_SIZE
        return {
            "entries": entries,
            "page": page,
            "last": last,
            "first_row": page * PAGE_SIZE + 1,
            "total": total,
        }

    def draw(self, result: dict[str, Any]) -> None:
        self._list.show("worst_rows", **result)

    def act(self, action: str, value: str) -> None:
        if action == "page":
            self._page = max(int(value), 0)
            self.refresh()
        elif action == "only-selected":
            self._only_selected = not self._only_selected
            self._switch.show("only_selected", on=self._only_selected)
            self._start_again()
        else:
            super().act(action, value)

    def _start_again(self, *_: Any) -> None:
        self.act("page", "0")
