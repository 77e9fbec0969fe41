"""The Selection panel: choose rows, and see what sets them apart."""

from functools import partial
from typing import Any

import numpy as np
import panel as pn
import param

from dashboard.state import NO_ROWS, State
from dashboard.views.comparison import COMPARED, Comparison
from dashboard.views.downloads import Download, selection_table
from dashboard.views.explanation import Explanation
from dashboard.views.hidden_here import HiddenHere
from dashboard.views.row_table import RowTable
from dashboard.views.section import Sections
from dashboard.views.select_by_value import SelectByValue
from dashboard.views.widgets import WIDE, Text, side_by_side

VIEWS = {"Explain": Explanation, "Hidden here": HiddenHere, "Rows": RowTable}


class SelectionPanel(pn.viewable.Viewer):
    active = param.Boolean(True)

    def __init__(self, state: State, **params: Any) -> None:
        super().__init__(**params)
        self.state = state
        self._summary = Text(self._act)
        self._by_value = pn.Column(visible=False, **WIDE)
        self.sections = Sections({title: partial(view, state) for title, view in VIEWS.items()})
        table = partial(selection_table, state)
        downloads = [
            Download(state, f"Rows ({kind})", "selection", kind.lower(), table) for kind in ("CSV", "Parquet")
        ]
        self._views = pn.Column(side_by_side(*downloads), self.sections, **WIDE)
        state.param.watch(self._update, list(COMPARED))
        self.param.watch(self._update, "active")
        self._update()

    def __panel__(self) -> pn.Column:
        return pn.Column(self._summary, self._by_value, self._views, **WIDE)

    def _update(self, *_: Any) -> None:
        state = self.state
        self.sections.active = self.active and len(state.selection) > 0
        if not self.active:
            return
        self._views.visible = len(state.selection) > 0
        self._summary.write(
            "selection_summary",
            comparison=Comparison.of(state),
            second=len(state.second_selection),
            shared=np.count_nonzero(state.mask(state.selection)[state.second_selection]),
            filtered=state.visible is not None,
            by_value=self._by_value.visible,
        )

    def _act(self, action: str, value: str) -> None:
        state = self.state
        if action == "by-value":
            if not len(self._by_value):
                self._by_value.append(SelectByValue(state))
            self._by_value.visible = not self._by_value.visible
            self._update()
        elif action == "swap":
            state.param.update(selection=state.second_selection, second_selection=state.selection)
        elif action == "drop":
            state.second_selection = NO_ROWS
        elif action == "invert":
            state.select(~state.mask(state.selection))
        elif action == "clear":
            state.selection = NO_ROWS
