"""The keys beside the map, and the strip over it that says what is selected, filtered or withheld."""

from collections.abc import Callable
from typing import TYPE_CHECKING, Any

import numpy as np
from markupsafe import Markup

from dashboard.columns import MISSING
from dashboard.map.cloud import all_rows, atypical_rows
from dashboard.map.scales import PAIR_STEPS, Categories, Numbers, Pair, Scale, scene, verdicts
from dashboard.state import NO_ROWS
from dashboard.views.markup import View, macros

if TYPE_CHECKING:
    from dashboard.state import State

LISTED = 50
SEARCHABLE = 20  # categories, past which the legend has a search box
STYLED_BY = ("colour", "palette", "reverse", "colour_range", "overlay", "paired", "show_anyway", "dark")


def atypical_count(state: "State") -> str:
    n = len(all_rows(state.project))
    found = len(atypical_rows(state.project, state.threshold))
    return (
        f"{found:,} rows above {state.threshold:g}; {round(n * (1 - state.threshold)):,} expected by chance"
    )


def _key(scale: Scale | None) -> Markup:
    if isinstance(scale, Pair):
        return macros("legend.html").pair(scale, PAIR_STEPS)
    return macros("legend.html").bar(scale) if isinstance(scale, Numbers) else Markup()


class FieldKey(View):
    _follows = (*STYLED_BY, "threshold")

    def __init__(self, state: "State", open_sheet: Callable[[str], None]) -> None:
        super().__init__(state)
        self.on_open = open_sheet

    def draw(self) -> str:
        drawn = scene(self._state)
        return macros("legend.html").field(
            _key(drawn.field),
            drawn.atypical and atypical_count(self._state),
            isinstance(drawn.overlay, Numbers),
        )


class Legend(View):
    _follows = (*STYLED_BY, "hidden", "extra_columns")

    def __init__(self, state: "State") -> None:
        self._search: tuple[str | None, str] = (None, "")  # it belongs to one column
        super().__init__(state)

    def on_search(self, text: str) -> None:
        self._search = self._state.colour, text[:200]
        self.refresh()

    def on_select(self, choice: list[str]) -> None:
        """A second click on the one selected category lets go of it."""
        state, code, mode = self._state, int(choice[0]), choice[1]
        column, before = state.column(state.colour or ""), state.selection
        state.select(
            column.values == code if column.categories is not None else ~np.isfinite(column.values), mode
        )
        if mode == "replace" and np.array_equal(before, state.selection):
            state.selection = NO_ROWS

    def on_hide(self, code: str) -> None:
        column = self._state.column(self._state.colour or "")
        self._state.toggle_category(column.key, [*(column.categories or ()), None][int(code)])

    def draw(self) -> str:
        state, scale, parts = self._state, scene(self._state).base, macros("legend.html")
        if not state.colour:
            return ""
        column, hidden = state.column(state.colour), state.hidden.get(state.colour, [])
        missing = [(-1, None, "var(--flodr-missing)", column.n_missing)] if column.n_missing else []
        if not isinstance(scale, Categories):
            return _key(scale) + parts.entries(missing, None, MISSING)
        search = self._search[1] if self._search[0] == state.colour else ""
        entries, more = scale.entries(LISTED, search)
        searchable = len(column.categories or ()) > SEARCHABLE
        return parts.categories(
            column, searchable, bool(entries), more, parts.entries([*entries, *missing], hidden, MISSING)
        )


class Status(View):
    _follows = ("selection", "hidden", "kept", "overlay", "paired", "colour", "show_anyway", "extra_columns")

    def on_explain(self, _: Any) -> None:
        self._state.panel = "Selection"

    def on_filter(self, which: str) -> None:
        self._state.filter_selection(keep=which == "keep")

    def on_deselect(self, _: Any) -> None:
        self._state.selection = NO_ROWS

    def on_unfilter(self, _: Any) -> None:
        self._state.param.update(hidden={}, kept=None)

    def on_anyway(self, _: Any) -> None:
        self._state.show_anyway = not self._state.show_anyway

    def draw(self) -> str:
        state, drawn, n_rows = self._state, scene(self._state), self._state.project.n_rows
        return macros("legend.html").status(
            selected=len(state.selection),
            shown=None if state.visible is None else np.count_nonzero(state.visible),
            n_rows=n_rows,
            unplaced=n_rows - len(all_rows(state.project)),
            withheld=verdicts(drawn.withheld),
            doubted=bool(drawn.doubted),
        )
