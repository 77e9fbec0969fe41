"""What the tabs on one project share: the board, who is here, and who presents."""

import asyncio
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from contextvars import Context
from typing import TYPE_CHECKING, Any
from weakref import WeakValueDictionary

from dashboard.review.board import Board
from dashboard.review.links import Links
from dashboard.review.store import Store
from flodr_core.errors import InputError

if TYPE_CHECKING:
    from dashboard.review.tab import Tab
    from flodr_core.data.project import Project

POLL_SECONDS = 0.4  # for changes by another process, such as a notebook beside the server

_rooms: "WeakValueDictionary[int, Room]" = WeakValueDictionary()


def room_of(project: "Project") -> "Room":
    if (room := _rooms.get(id(project))) is None:
        room = _rooms[id(project)] = Room(project)
    return room


class Room:
    """Used from the event loop only; whatever touches the disk goes to a thread."""

    def __init__(self, project: "Project") -> None:
        self.project = project
        self.store = Store(project)
        self.links = Links(self.store)
        self.board = Board(self.store)
        self._link_writer = ThreadPoolExecutor(1)  # one thread, so that addresses come in order
        self.tabs: list[Tab] = []
        self.presenter: Tab | None = None
        self.followers: set[Tab] = set()
        self._watcher: asyncio.Task[None] | None = None

    def enter(self, tab: "Tab") -> None:
        if tab not in self.tabs:
            self.tabs.append(tab)
        if self._watcher is None or self._watcher.done():
            self._watcher = asyncio.create_task(self._watch(), context=Context())  # holds on to no tab
        self.announce()

    def leave(self, tab: "Tab") -> None:
        """Followers keep waiting for a presenter who vanishes: most likely the connection dropped."""
        if tab in self.tabs:
            self.tabs.remove(tab)
            self.followers.discard(tab)
            if self.presenter is tab:
                self.presenter = None
            self.announce()

    def people(self) -> list[str]:
        """A name counts once however many tabs it has; each nameless tab is a guest."""
        named = dict.fromkeys(tab.person for tab in self.tabs if tab.person)
        return [*named, *("Guest" for tab in self.tabs if not tab.person)]

    def role(self, tab: "Tab") -> str:
        return "presenting" if tab is self.presenter else "following" if tab in self.followers else ""

    def present(self, tab: "Tab") -> None:
        self.presenter = tab
        self.followers.discard(tab)
        self.announce()
        self.lead(self.followers)

    def follow(self, tab: "Tab") -> None:
        if tab is not self.presenter:
            self.followers.add(tab)
            self.announce()
            self.lead({tab})

    def step_back(self, tab: "Tab") -> None:
        if tab is self.presenter:
            self.presenter = None
            self.followers.clear()
        self.followers.discard(tab)
        self.announce()

    def lead(self, followers: set["Tab"]) -> None:
        """Show the presenter's view to `followers`."""
        if self.presenter and followers:
            snapshot = self.presenter.state.snapshot()
            for tab in followers:
                tab.mirror(snapshot)

    async def link_to(self, snapshot: dict[str, Any]) -> str:
        return await asyncio.wrap_future(self._link_writer.submit(self.links.encode, snapshot))

    def announce(self) -> None:
        for tab in self.tabs:
            tab.catch_up()

    def read_changes(self) -> Board:
        """The current board, which is the one in hand if nothing has changed."""
        with suppress(InputError):
            if self.store.revision() == self.board.revision:
                return self.board
        return Board(self.store, self.board)

    def show(self, board: Board) -> None:
        overtaken = 0 <= board.revision < self.board.revision  # two readings can finish out of order
        if not overtaken and (board.revision, board.off) != (self.board.revision, self.board.off):
            self.board = board
            self.announce()

    async def refresh(self) -> None:
        self.show(await asyncio.to_thread(self.read_changes))

    async def _watch(self) -> None:
        while self.tabs:
            await self.refresh()
            await asyncio.sleep(POLL_SECONDS)
