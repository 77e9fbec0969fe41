"""The rows with the highest loss, each beside examples of its own class and of the one it was taken for."""

from typing import Any

import numpy as np

from dashboard.state import State
from dashboard.views.classifiers import Judgement
from dashboard.views.judged import Choice, JudgedSection, Tile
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
        self._switch.write("only_selected", on=False)
        choice.param.watch(self._start_again, ["label", "classifier"])
        state.param.watch(self._selection_changed, "selection")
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
        entries = [self._entry(judged, row) for row in rows]
        last = (total - 1) // PAGE_SIZE
        return {
            "entries": entries,
            "page": page,
            "last": last,
            "first_row": page * PAGE_SIZE + 1,
            "total": total,
        }

    def _entry(self, judged: Judgement, row: int) -> tuple[Tile, list[tuple[str, float, list[Tile]]]]:
        """The row, then its own class and the likeliest other, each with its probability and examples."""
        chances = judged.probabilities[row] / judged.probabilities[row].sum(dtype=np.float64)
        own = judged.mistakes.codes[row]
        codes = int(own), int(np.where(np.arange(len(chances)) == own, -1, chances).argmax())
        first, second = (judged.mistakes.examples(code, EXAMPLES, without=row, seed=row) for code in codes)
        tile, *examples = self.tiles(judged, [row, *first, *second])  # together, so profiles share a scale
        shown = examples[: len(first)], examples[len(first) :]
        return tile, [
            (judged.classes[code], chances[code], some) for code, some in zip(codes, shown, strict=True)
        ]

    def draw(self, result: dict[str, Any]) -> None:
        self._list.write("worst_rows", **result)

    def act(self, action: str, value: str) -> None:
        if action == "page":
            self._page = max(int(value), 0)
            self.refresh()
        elif action == "only-selected":
            self._only_selected = not self._only_selected
            self._switch.write("only_selected", on=self._only_selected)
            self._start_again()
        else:
            super().act(action, value)

    def _selection_changed(self, *_: Any) -> None:
        if self._only_selected:
            self._start_again()

    def _start_again(self, *_: Any) -> None:
        self.act("page", "0")
