"""Select rows by a range of any number, or by searching their text."""

from typing import Any

import numpy as np
import pandas as pd
import panel as pn

from dashboard.columns import Column
from dashboard.state import State
from dashboard.views.widgets import WIDE, Menu, Text
from flodr_core.errors import InputError

ANY_TEXT, ROW_NAMES = "text:any", "text:rows"


class SelectByValue(pn.viewable.Viewer):
    def __init__(self, state: State) -> None:
        super().__init__()
        self._state = state
        self._typed: dict[str, str] = {}
        self._whole = False
        self._column = Menu(state, "Column", self._titles())
        self._form = Text(self._act)
        self._column.param.watch(self._start_again, "value")
        state.param.watch(lambda *_: self._column.offer(self._titles()), ["labels", "extra_columns"])
        state.param.watch(self._draw, ["hidden", "kept"])
        self._draw()

    def __panel__(self) -> pn.Column:
        return pn.Column(self._column, self._form, **WIDE)

    def _titles(self) -> dict[str, str]:
        features = {f"feature:{j}": name for j, name in enumerate(self._state.project.shown_features)}
        return {ANY_TEXT: "Any text", ROW_NAMES: "Row name"} | self._state.titles() | features

    def _chosen(self) -> Column | None:
        return None if self._column.value in (ANY_TEXT, ROW_NAMES) else self._state.column(self._column.value)

    def _matching(self, numbers: np.ndarray | None) -> np.ndarray:
        state = self._state
        if numbers is not None:
            found = in_range(numbers, self._typed.get("low", ""), self._typed.get("high", ""))
        else:
            found = search(state, self._column.value, self._typed.get("text", ""), self._whole)
        return found if state.visible is None else found & state.visible

    def _draw(self, *_: Any) -> None:
        column, count, problem = self._chosen(), 0, ""
        numbers = as_numbers(column)
        try:
            count = int(self._matching(numbers).sum())
        except InputError as error:
            problem = str(error)
        finite = None if numbers is None else numbers[np.isfinite(numbers)]
        self._form.write(
            "by_value",
            key=self._column.value,
            is_range=finite is not None,
            limits=(finite.min(), finite.max()) if finite is not None and len(finite) else None,
            whole=self._whole,
            readable=column is None or column.readable,
            count=count,
            problem=problem,
        )

    def _start_again(self, *_: Any) -> None:
        self._typed = {}
        self._draw()

    def _act(self, action: str, value: str) -> None:
        state = self._state
        if action == "select":
            rows = self._matching(as_numbers(self._chosen()))
            state.select(
                rows & state.mask(state.selection) if value == "narrow" else rows,
                value.replace("narrow", "replace"),
            )
            return
        if action == "whole":
            self._whole = not self._whole
        else:
            self._typed[action] = value[:1000]
        self._draw()


def as_numbers(column: Column | None) -> np.ndarray | None:
    """A column's numbers, also where its few values are kept as classes; None if it is text."""
    if column is None:
        return None
    if column.categories is None:
        return column.values
    if not column.categories or np.isnan(pd.to_numeric(column.categories[0], errors="coerce")):
        return None
    numbers = pd.to_numeric(pd.Series(column.categories), errors="coerce")
    return None if numbers.isna().any() else np.append(numbers, np.nan)[column.values]


def in_range(numbers: np.ndarray, low: str, high: str) -> np.ndarray:
    """Both ends count, and an empty one is open."""
    if not (low + high).strip():
        raise InputError("Give one end, or both.")
    try:
        ends = float(low.strip() or "-inf"), float(high.strip() or "inf")
    except ValueError:
        raise InputError("Write numbers like 1250.5.") from None
    if not ends[0] <= ends[1]:
        raise InputError("From must not be above to.")
    # Python's floats take the column's precision, so 0.1 finds a float32 0.1.
    with np.errstate(over="ignore"):
        return (numbers >= ends[0]) & (numbers <= ends[1])


def search(state: State, key: str, text: str, whole: bool) -> np.ndarray:
    """The rows whose value is or contains `text`, in any case. The text is never a pattern."""
    if not (text := text.strip().lower()):
        raise InputError("Type something to find.")

    def among(names: pd.Index) -> np.ndarray:
        lower = names.astype("string[pyarrow]").str.lower()
        return np.asarray(lower == text if whole else lower.str.contains(text, regex=False), bool)

    project = state.project
    found = among(project.row_names) if key in (ANY_TEXT, ROW_NAMES) else np.zeros(project.n_rows, bool)
    columns = {
        f"meta:{name}": values.array for name, values in project.metadata.select_dtypes("category").items()
    }
    columns |= {
        name: pd.Categorical.from_codes(column.values, column.categories)
        for name, column in state.extra_columns.items()
        if column.categories
    }
    for name, classes in columns.items():
        if key in (ANY_TEXT, name):
            found = found | np.append(among(classes.categories), False)[classes.codes]
    return found
