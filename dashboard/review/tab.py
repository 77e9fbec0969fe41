"""One browser tab's place in the room: its person, its role, and the link to its view."""

import asyncio
import json
import logging
from collections.abc import Callable, Coroutine
from functools import partial
from typing import Any, ClassVar

import panel as pn
import param
from bokeh.model import Model
from panel.custom import JSComponent
from panel.io.state import set_curdoc

from dashboard.review.room import Room
from dashboard.review.store import MAX_NAME, MAX_TEXT, checked_name
from dashboard.shipped import shipped_text
from dashboard.state import State
from flodr_core.errors import InputError

GATHER_SECONDS = 0.15  # one gesture makes several changes; they share one new address


def explain(error: BaseException) -> str:
    """A sentence for the person whose action raised `error`. Anything unexpected also goes to the log."""
    if isinstance(error, InputError):
        return str(error)
    logging.getLogger("flodr").error("Error in a tab", exc_info=error)
    return f"That did not work ({type(error).__name__}). The server's log has the details."


class ReviewComponent(JSComponent):
    """Drawn by plain JavaScript from JSON, so that a tab holds one model however many notes there are."""

    status = param.String("{}")

    _constants: ClassVar = {"max_name": MAX_NAME, "max_text": MAX_TEXT}
    _stylesheets: ClassVar = [shipped_text("review.css")]


class Tab(ReviewComponent):
    """Shown as the bar in the page's header."""

    view = param.String(doc="The text after ?view= in the address")
    linkable = param.Boolean(False, doc="False in a notebook, whose address is not ours")
    has_chooser = param.Boolean(False, doc="Whether the server offers other projects")

    _esm = shipped_text("review_dom.js") + shipped_text("review_bar.js")

    def __init__(self, state: State, room: Room, verified_name: str = "", **params: Any) -> None:
        super().__init__(margin=0, align="center", **params)
        self.state, self.room = state, room
        self.person = verified_name
        self.greeting = ""  # shown once the page is there to show it
        self.on_news: list[Callable[[], None]] = []
        self._verified = bool(verified_name)
        document = pn.state.curdoc
        self._document = document if document and document.session_context else None
        self._moving = self._behind = False
        self._presented: dict[str, Any] | None = None
        self._tasks: set[asyncio.Task[None]] = set()
        room.show(room.read_changes())
        self._read_room()
        state.param.watch(self._moved, list(State.VIEW))

    # Running things in this tab

    def later(self, callback: Callable[[], Any]) -> None:
        """Run `callback` under this tab's lock. If it fails, only this tab hears of it."""

        def guarded() -> None:
            with set_curdoc(self._document):
                try:
                    callback()
                except Exception as error:
                    self.state.notify(explain(error))

        if self._document is None:
            guarded()
        elif self._document.session_context:  # else the tab has closed
            self._document.add_next_tick_callback(guarded)

    def spawn(self, work: Coroutine[Any, Any, None]) -> None:
        def finished(task: asyncio.Task[None]) -> None:
            self._tasks.discard(task)
            if not task.cancelled() and (error := task.exception()):
                self.later(partial(self.state.notify, explain(error)))

        task = asyncio.create_task(work)
        self._tasks.add(task)
        task.add_done_callback(finished)

    # Called by the room. Changes that come faster than the tab can take them are merged.

    def catch_up(self) -> None:
        if not self._behind:
            self._behind = True
            self.later(self._read_room)

    def mirror(self, snapshot: dict[str, Any]) -> None:
        waiting, self._presented = self._presented, snapshot
        if waiting is None:
            self.later(self._show_presented)

    def _show_presented(self) -> None:
        snapshot, self._presented = self._presented, None
        if snapshot and self.room.role(self) == "following":
            self.room.board.furnish(self.state)
            self.state.restore(snapshot)

    def _read_room(self) -> None:
        self._behind = False
        room = self.room
        room.board.furnish(self.state)
        self.status = json.dumps(
            {
                "name": self.person,
                "verified": self._verified,
                "people": room.people() if self in room.tabs else [],
                "role": room.role(self),
                "presenter": room.presenter and room.presenter.person,
                "followers": len(room.followers),
            }
        )
        for listener in self.on_news:
            listener()

    # The view

    def _moved(self, *_: Any) -> None:
        if not self._moving and self in self.room.tabs:
            self._moving = True
            self.spawn(self._publish_view())

    async def _publish_view(self) -> None:
        await asyncio.sleep(GATHER_SECONDS)
        self._moving = False
        if self is self.room.presenter:
            self.room.lead(self.room.followers)
        if self.linkable:
            view = await self.room.link_to(self.state.snapshot())
            self.later(partial(self.param.update, view=view))

    async def _share(self) -> None:
        view = await self.room.link_to(self.state.snapshot())
        self.later(partial(self._send_msg, {"view": view}))

    # From the browser

    def rename(self, name: str) -> None:
        if not self._verified:
            self.person = checked_name(name)
        self.room.announce()

    def _handle_msg(self, data: Any) -> None:
        self.later(partial(self._act, data))

    def _act(self, request: Any) -> None:
        room = self.room
        match request:
            case {"action": "arrive", "name": str(name), "role": role}:
                room.enter(self)
                if self.greeting:
                    self.state.notify(self.greeting)
                if name:
                    self.rename(name)
                if role == "following":
                    room.follow(self)
                elif role == "presenting" and self.person and not room.presenter:
                    room.present(self)
            case {"action": "rename", "name": str(name)}:
                self.rename(name)
            case {"action": "present"} if self.person:
                room.present(self)
            case {"action": "follow"}:
                room.follow(self)
            case {"action": "step_back"}:
                room.step_back(self)
            case {"action": "share"}:
                self.spawn(self._share())

    def _cleanup(self, root: Model | None = None) -> None:
        super()._cleanup(root)
        if not self._models:  # the tab has closed, or the notebook's cell was cleared
            self.room.leave(self)
