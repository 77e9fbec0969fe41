"""The selected rows, a page at a time. Sorting happens on the server, so only that page is sent."""

from typing import Any

import numpy as np

from dashboard.columns import ATYPICALITY, Column, field_titles
from dashboard.state import State
from dashboard.views.comparison import selected_rows
from dashboard.views.pictures import row_pictures, smiles_column
from dashboard.views.section import Section
from dashboard.views.widgets import Text

PAGE_SIZE = 15
MAX_COLUMNS = 40  # colouring the map by any other brings it in


class RowTable(Section):
    follows = ("row", "colour", "labels", "extra_columns")

    def __init__(self, state: State) -> None:
        super().__init__(state)
        self._sort, self._descending, self._page = "", False, 0
        self._sorted: tuple[np.ndarray, Column | None, bool, np.ndarray] | None = None
        self._table = Text(self._act)
        self.body.append(self._table)
        state.param.watch(self._back_to_first_page, "selection")

    def compute(self) -> dict[str, Any]:
        state = self.state
        keys = [*filter(None, [state.colour]), *field_titles(self.project), *state.titles(fields=False)]
        columns = {key: state.column(key) for key in list(dict.fromkeys(keys))[:MAX_COLUMNS]}
        order = self._order(selected_rows(state), columns.get(self._sort), self._descending)
        last = (len(order) - 1) // PAGE_SIZE
        page = min(self._page, last)
        rows = order[page * PAGE_SIZE : (page + 1) * PAGE_SIZE]
        images, molecules = self.project.image_shape, smiles_column(self.project)
        return {
            "columns": list(columns.values()),
            "rows": rows.tolist(),
            "names": list(self.project.row_names[rows]),
            "pictures": row_pictures(self.project, rows) if images or molecules else None,
            "molecules": molecules and not images,
            "inspected": state.row,
            "sort": self._sort if self._sort in columns else "",
            "descending": self._descending,
            "page": page,
            "last": last,
            "first_row": page * PAGE_SIZE + 1,
            "total": len(order),
        }

    def draw(self, result: dict[str, Any]) -> None:
        self._table.write("row_table", **result)

    def _order(self, rows: np.ndarray, column: Column | None, descending: bool) -> np.ndarray:
        """Missing values come last both ways."""
        if (known := self._sorted) and known[0] is rows and known[1:3] == (column, descending):
            return known[3]
        values = rows if column is None else column.values[rows]
        if column and column.categories is not None:
            values = np.where(values < 0, np.nan, values)
        keys = [values]
        if column and column.key == ATYPICALITY:  # many rows share the top value
            keys.insert(0, self.project.atypicality_distance[rows])
        order = rows[np.lexsort([-key for key in keys] if descending else keys)]
        self._sorted = rows, column, descending, order
        return order

    def _back_to_first_page(self, *_: Any) -> None:
        self._page = 0
        self.refresh()

    def _act(self, action: str, value: str) -> None:
        if action == "row":
            self.state.go_to(int(value))
            return
        if action == "page":
            self._page = max(int(value), 0)
        elif action == "sort":
            is_number = bool(value) and self.state.column(value).categories is None
            self._descending = not self._descending if value == self._sort else is_number
            self._sort, self._page = value, 0
        self.refresh()
