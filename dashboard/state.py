"""What one tab is looking at. Views read and set it; a link restores it."""

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any
from weakref import WeakKeyDictionary, WeakSet

import numpy as np
import param
from bokeh.io import curdoc

from dashboard import snapshot, theme
from dashboard.columns import Column, field_titles, metadata_titles, project_column
from flodr_core.errors import InputError

if TYPE_CHECKING:
    from flodr_core.data.project import Project

NO_ROWS = np.empty(0, np.int32)
_TABS: "WeakKeyDictionary[Project, WeakSet[State]]" = WeakKeyDictionary()


class State(param.Parameterized):
    """Columns are named by the keys of `dashboard.columns`, rows by their position in the user's data."""

    viewport: Any = param.NumericTuple(
        None, length=4, doc="x0, y0, x1, y1 kept in view; None is the whole map"
    )
    colour = param.String(None, doc="Key of the column that colours the points")
    palette: Any = param.Selector(default=None, objects=[None, *theme.CATEGORY_PALETTES, *theme.RAMPS])
    reverse = param.Boolean(False)
    colour_range = param.NumericTuple(None, length=2, doc="Ends of the colour bar; None is automatic")
    names = param.Boolean(False, doc="Write the names of categories on the map")

    overlay = param.String(None, doc="Key of the field that is painted")
    paired = param.String(None, doc="Key of a second field or number, shown in a two-way key")
    opacity = param.Number(0.9, bounds=(0, 1))
    threshold = param.Number(0.99, bounds=(0.8, 1), doc="Rows more atypical than this are drawn on top")
    show_anyway = param.Boolean(False, doc="Draw a field that did not pass, under a mark")

    selection = param.Array(NO_ROWS, doc="Sorted rows; set it through `select`")
    second_selection = param.Array(NO_ROWS, doc="Sorted rows that the selection is compared with")
    hidden = param.Dict({}, doc="Filter: column key -> the categories left out, None for missing")
    kept = param.Array(None, doc="Filter: sorted rows, the only ones shown; None keeps all")

    point: Any = param.NumericTuple(None, length=2, doc="The inspected position")
    row = param.Integer(None, bounds=(0, None), doc="The inspected row; None away from the data")
    sample_seed = param.Integer(0, bounds=(0, 2**31))
    neighbours = param.Boolean(False, doc="Draw the inspected row's input neighbours")
    path = param.List(
        [], item_type=list, bounds=(0, snapshot.MAX_PATH), doc="[x, y] pairs of a line to decode"
    )

    # These belong to the tab and not to the view: no link carries them.
    dark = param.Boolean(False)
    panel = param.String("Inspector", doc="Title of the open side panel")
    labels = param.List([], doc="Labels that have a hidden contrast")
    extra_columns = param.Dict({}, doc="Key -> Column; set it through `add_column`")
    pins = param.List([], doc="Marks of notes: dicts of id, x, y, label and, for a tooltip, text")
    opened_pin = param.Parameter(None, doc="Triggered with the id of a pin that was clicked")
    notice = param.String("", doc="Set by `notify`; watch it with onlychanged=False")

    #: The parameters that `snapshot` holds; watch these to follow a view.
    VIEW = snapshot.VIEW

    def __init__(self, project: "Project", **params: Any) -> None:
        super().__init__(labels=list(project.labels), **params)
        self.project = project
        self._document = curdoc()
        self._visible: np.ndarray | None = None
        if "colour" not in params:
            self.colour = self._first_colour()
        self.param.watch(self._forget_visible, ["hidden", "kept", "extra_columns"])
        _TABS.setdefault(project, WeakSet()).add(self)

    def notify(self, text: str) -> None:
        """Show a short plain-text message in this tab."""
        self.notice = text

    # Columns

    def column(self, key: str) -> Column:
        """Raises InputError for a key that names nothing."""
        return self.extra_columns.get(key) or project_column(self.project, key)

    def titles(self, fields: bool = True) -> dict[str, str]:
        """Key -> title of metadata, extra columns and fields. Features are `feature:<position>`."""
        extra = {key: column.title for key, column in self.extra_columns.items()}
        return metadata_titles(self.project) | extra | (field_titles(self.project) if fields else {})

    def add_column(self, name: str, values: Any) -> str:
        """Add or replace a column of this tab, and return its key. Add it before restoring a view of it."""
        key = f"extra:{name}"
        self.extra_columns = self.extra_columns | {key: Column.of(key, name, values)}
        return key

    def remove_column(self, name: str) -> None:
        gone = f"extra:{name}"
        self.param.update(
            extra_columns={key: column for key, column in self.extra_columns.items() if key != gone},
            hidden={key: names for key, names in self.hidden.items() if key != gone},
            **{user: None for user in ("colour", "paired") if getattr(self, user) == gone},
        )

    def category_colours(self, key: str) -> dict[str, str]:
        """Category -> colour, as in the map's legend."""
        column = self.column(key)
        cycle = column.colours(self.palette)
        return {name: cycle[code % len(cycle)] for code, name in enumerate(column.categories or ())}

    def colour_by(self, key: str | None) -> None:
        """Recolour. The old colour range goes, since it was in another column's units."""
        self.restore({"colour": key, "colour_range": self.colour_range if self.overlay else None})

    def show_overlay(self, key: str | None) -> None:
        """Paint a field. Consent to see one that did not pass never carries over to the next."""
        self.param.update(overlay=key, paired=key and self.paired, show_anyway=False, colour_range=None)

    def announce_label(self) -> None:
        """Tell every tab of this project that a hidden contrast was added. Safe from any thread."""
        for tab in list(_TABS[self.project]):
            if tab._document.session_context is None:
                tab._reread_labels()
            else:
                tab._document.add_next_tick_callback(tab._reread_labels)

    # Rows

    @property
    def visible(self) -> np.ndarray | None:
        """Which rows pass the filters; None when there is no filter."""
        if self._visible is None and (self.hidden or self.kept is not None):
            visible = np.ones(self.project.n_rows, bool) if self.kept is None else self.mask(self.kept)
            for key, names in self.hidden.items():
                column, left_out = self.column(key), set(names)
                shown = np.array([name not in left_out for name in [*(column.categories or ()), None]])
                visible &= shown[column.values]
            self._visible = visible
        return self._visible

    def mask(self, rows: np.ndarray) -> np.ndarray:
        mask = np.zeros(self.project.n_rows, bool)
        mask[rows] = True
        return mask

    def select(self, rows: Any, mode: str = "replace") -> None:
        """Replace, add or subtract those of `rows` (numbers or a mask) that pass the filters."""
        chosen = self.mask(np.asarray(rows) if len(rows) else NO_ROWS)
        if self.visible is not None:
            chosen &= self.visible
        before = self.mask(self.selection)
        after = {"replace": chosen, "add": before | chosen, "subtract": before & ~chosen}[mode]
        self.selection = np.flatnonzero(after).astype(np.int32)

    def toggle_category(self, key: str, name: str | None) -> None:
        """Filter a category out, or bring it back."""
        names = self.hidden.get(key, [])
        names = [other for other in names if other != name] if name in names else [*names, name]
        self.hidden = {key: names for key, names in (self.hidden | {key: names}).items() if names}

    def filter_selection(self, keep: bool) -> None:
        """Show only the selected rows, or all but them."""
        kept = self.mask(self.selection) == keep
        if self.kept is not None:
            kept &= self.mask(self.kept)
        self.param.update(kept=np.flatnonzero(kept).astype(np.int32), selection=NO_ROWS)

    def inspect_row(self, row: int) -> None:
        x, y = self.project.embedding[row].tolist()
        self.param.update(row=int(row), point=(x, y) if np.isfinite([x, y]).all() else None, path=[])

    def go_to(self, row: int) -> None:
        """Inspect a row, and move the map to it if it is out of view."""
        with param.parameterized.batch_call_watchers(self):
            self.inspect_row(row)
            if self.viewport and self.point:
                (x0, y0, x1, y1), (x, y) = self.viewport, self.point
                if not (x0 < x < x1 and y0 < y < y1):
                    dx, dy = (x1 - x0) / 2, (y1 - y0) / 2
                    self.viewport = (x - dx, y - dy, x + dx, y + dy)

    # Links

    def snapshot(self) -> dict[str, Any]:
        """The view, ready for JSON. A set of rows takes at most a sixth of a byte per row of the project."""
        return snapshot.write(self)

    def restore(self, view: Mapping[str, Any]) -> None:
        """Show a snapshot; what it omits stays. A bad one raises InputError and changes nothing."""
        try:
            changes = snapshot.read(self, view)
        except InputError:
            raise
        except (TypeError, ValueError, KeyError, AttributeError, OverflowError):
            raise InputError("This link does not describe a view of this project.") from None
        self.param.update(changes)

    def _first_colour(self) -> str | None:
        keys = metadata_titles(self.project)
        for key in [f"meta:{label}" for label in self.project.labels] + list(keys):
            if key in keys and 1 < len(self.column(key).categories or ()) <= 256:
                return key
        return None

    def _reread_labels(self) -> None:
        self.labels = list(self.project.labels)

    def _forget_visible(self, *_: Any) -> None:
        self._visible = None
