"""The Review panel: carries out what its JavaScript asks for, and answers once the change is on disk."""

import asyncio
import json
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
import param

from dashboard.review.links import SavedView
from dashboard.review.store import Message, Note, Selection
from dashboard.review.tab import ReviewComponent, Tab, explain
from dashboard.shipped import shipped_text
from flodr_core.errors import InputError

KINDS: dict[str, type[Note | Message | Selection]] = {"note": Note, "reply": Message, "selection": Selection}


class ReviewPanel(ReviewComponent):
    board = param.String("{}")

    _esm = shipped_text("review_dom.js") + shipped_text("review_panel.js")

    def __init__(self, tab: Tab) -> None:
        super().__init__(sizing_mode="stretch_width", margin=0)
        self._tab, self._state, self._room = tab, tab.state, tab.room
        self._undo: dict[str, Any] | None = None
        self._update()
        tab.on_news.append(self._update)
        tab.state.param.watch(self._update, ["selection", "point", "opened_pin"])

    def _update(self, *_: Any) -> None:
        state = self._state
        status = {
            "name": self._tab.person,
            "selected": len(state.selection),
            "point": state.point,
            "opened": state.opened_pin,
            "undo": self._undo,
        }
        self.param.update(status=json.dumps(status), board=self._room.board.json)

    def _handle_msg(self, data: Any) -> None:
        self._tab.later(partial(self._act, data))

    def _act(self, request: Any) -> None:
        board = self._room.board
        match request:
            case {"action": "rename", "name": str(name)}:
                self._tab.rename(name)
            case {"action": "show", "id": int(note)}:
                show_note(self._tab, note)
            case {"action": "select", "id": int(selection)} if selection in board.columns:
                self._state.selection = np.flatnonzero(board.columns[selection].values == 0).astype(np.int32)
            case {"action": "colour", "id": int(selection)} if selection in board.columns:
                self._state.show_overlay(None)
                self._state.colour_by(board.columns[selection].key)
            case {"action": "report"}:
                self._tab.spawn(self._report())
            case dict():
                self._tab.spawn(self._save(request))

    async def _save(self, request: dict[str, Any]) -> None:
        ticket, problem = request.get("ticket"), None
        try:
            if await asyncio.to_thread(self._change(request)) is False:
                remark = "Someone edited that at the same time. Your text was added as a reply."
                self._tab.later(partial(self._state.notify, remark))
            deleted = request["action"] == "delete"
            self._undo = {"kind": request["kind"], "id": request["id"]} if deleted else None
            await self._room.refresh()
        except Exception as error:
            if ticket is None:
                raise
            problem = explain(error)
        self._tab.later(self._update)
        self._tab.later(partial(self._send_msg, {"ticket": ticket, "error": problem}))

    def _change(self, request: dict[str, Any]) -> Callable[[], Any]:
        """The call to the store that `request` asks for."""
        store, state, author = self._room.store, self._state, self._tab.person
        if self._room.board.off or not author:
            raise InputError(self._room.board.off or "Give a name first.")
        match request:
            case {"action": "add_note", "text": str(text), "pin": "selection"}:
                return partial(store.add_note, author, text, state.selection, None, state.snapshot())
            case {"action": "add_note", "text": str(text), "pin": "point"} if state.point:
                return partial(
                    store.add_note, author, text, self._row_at_point(), state.point, state.snapshot()
                )
            case {"action": "add_note"}:
                raise InputError("Click a point or select rows first: a note is pinned to one of them.")
            case {"action": "reply", "id": int(note), "text": str(text)}:
                return partial(store.reply, note, author, text)
            case {"action": "edit", "id": int(message), "version": int(version), "text": str(text)}:
                return partial(store.edit, message, version, author, text)
            case {"action": "resolve" | "reopen" as action, "id": int(note)}:
                return partial(store.resolve, note, author if action == "resolve" else None)
            case {"action": "delete" | "restore" as action, "kind": str(kind), "id": int(item)} if (
                kind in KINDS
            ):
                return partial(store.delete, KINDS[kind], item, author if action == "delete" else None)
            case {"action": "add_selection", "text": str(name)}:
                return partial(store.add_selection, author, name, state.selection)
        raise InputError("The page asked for something that this server does not do. Reload it.")

    def _row_at_point(self) -> np.ndarray:
        if self._state.row is not None:
            return np.array([self._state.row])
        distances = np.square(self._state.project.embedding - np.float32(self._state.point)).sum(axis=1)
        return np.array([np.nanargmin(distances)])

    async def _report(self) -> None:
        def render() -> str:
            from dashboard.review.report import render_report

            return render_report(project, view)

        project, view = self._state.project, self._state.snapshot()
        answer: dict[str, Any] = {"ticket": "report"}
        try:
            answer["file"] = {"name": f"{project.name}-report.html", "text": await asyncio.to_thread(render)}
        finally:
            self._tab.later(partial(self._send_msg, answer))


def show_note(tab: Tab, number: int) -> None:
    """Go to the view that a note was written in."""
    note = tab.room.board.notes[number]
    if remark := SavedView(note.fit_id, note.data_id, tab.room.store.view(note)).show(tab.state):
        tab.state.notify(remark)
