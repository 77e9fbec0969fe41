"""A project's notes and named selections at one moment, placed on the fit that is being shown."""

import json
from dataclasses import asdict
from typing import TYPE_CHECKING, Any

import numpy as np

from dashboard.columns import Column
from dashboard.review.store import Note, Selection, Store
from flodr_core.errors import InputError

if TYPE_CHECKING:
    from dashboard.state import State

MEMBERSHIP = {"Inside": "#e0454b", "Outside": "#8fb4f5"}


class Board:
    """Read once for all tabs. `off` says why nothing can be written, or is empty."""

    def __init__(self, store: Store, previous: "Board | None" = None) -> None:
        self.project = project = store.project
        self.revision = -1
        self.notes: dict[int, Note] = {}
        self.selections: dict[int, Selection] = {}
        self.positions: dict[int, tuple[float, float] | None] = {}
        self.columns: dict[int, Column] = {}
        self.off = (
            "" if store.writable else f"Notes are off: this project is read-only ({project.review_dir})."
        )
        try:
            self._read(store, previous.positions if previous else {}, previous.columns if previous else {})
        except InputError as error:
            self.off = f"Notes are off. {error}"
        is_open = [note for note in self.notes.values() if not note.resolved_by and not note.deleted_by]
        self.pins = list(filter(None, map(self.pin, is_open)))
        self.json = json.dumps(
            {
                "off": self.off,
                "notes": [
                    self._described(note) | {"place": self.place(note)} for note in self.notes.values()
                ],
                "selections": [self._described(selection) for selection in self.selections.values()],
            }
        )

    def attached(self, item: Note | Selection) -> bool:
        """Whether the rows that `item` was made on are the project's rows."""
        return item.data_id == self.project.data_id

    def place(self, note: Note) -> str:
        place = "On a point" if note.x is not None else f"On {note.n_rows:,} row{'s' * (note.n_rows != 1)}"
        if not self.attached(note):
            return f"{place} of an earlier fit, made from other data"
        return place if note.fit_id == self.project.fit_id else f"{place}, carried over from an earlier fit"

    def pin(self, note: Note) -> dict[str, Any] | None:
        """The mark of `note` on the map, if it has a place there."""
        if not (at := self.positions.get(note.id)):
            return None
        text = f"{note.messages[0].author}: {note.messages[0].text}"[:120]
        return {"id": note.id, "x": at[0], "y": at[1], "label": str(note.id), "text": text}

    def furnish(self, state: "State") -> None:
        """Give `state` the pins of the open notes, and the named selections as columns."""
        current = {column.key: column for column in self.columns.values()}
        for key, column in state.extra_columns.items():
            if column.stored_colours is MEMBERSHIP and key not in current:
                state.remove_column(column.title)
        if any(state.extra_columns.get(key) is not column for key, column in current.items()):
            state.extra_columns = state.extra_columns | current
        if state.pins != self.pins:
            state.pins = self.pins

    def _read(self, store: Store, positions: dict[int, Any], columns: dict[int, Column]) -> None:
        revision = store.revision()  # first, so that a change made while reading is noticed next time
        self.notes = {note.id: note for note in store.notes()}
        self.selections = {selection.id: selection for selection in store.selections()}
        for note in filter(self.attached, self.notes.values()):
            self.positions[note.id] = positions.get(note.id) or self._position(store, note)
        for one in filter(self.attached, self.selections.values()):
            if not one.deleted_by:
                known = columns.get(one.id)
                self.columns[one.id] = known if known and known.title == one.name else _column(store, one)
        self.revision = revision

    def _position(self, store: Store, note: Note) -> tuple[float, float] | None:
        if note.fit_id == self.project.fit_id and note.x is not None and note.y is not None:
            return note.x, note.y
        points = self.project.embedding[store.mask(note)]
        points = points[np.isfinite(points).all(axis=1)]
        if not len(points):
            return None
        # The middle of two islands is empty, so take the row nearest to it.
        x, y = points[np.square(points - np.median(points, axis=0)).sum(axis=1).argmin()]
        return float(x), float(y)

    def _described(self, item: Note | Selection) -> dict[str, Any]:
        return asdict(item) | {"attached": self.attached(item)}


def _column(store: Store, selection: Selection) -> Column:
    codes = (~store.mask(selection)).view(np.int8)
    return Column(
        f"extra:{selection.name}", selection.name, codes, list(MEMBERSHIP), stored_colours=MEMBERSHIP
    )
