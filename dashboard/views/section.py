"""The frame of the Selection, Mistakes and Model panels: views that work only while they are on screen."""

import asyncio
from collections.abc import Callable, Mapping
from functools import partial
from typing import Any, ClassVar

import panel as pn
import param

from dashboard.state import State
from dashboard.views.widgets import WIDE, Arrival, Text
from flodr_core.errors import InputError

# Only a wait long enough to notice dims what it will replace.
STALE = ":host(.stale) { opacity: 0.4; transition: opacity 0.2s 0.4s }"


class Section(pn.viewable.Viewer):
    """Computes off the event loop, draws on it, and drops a result that a later change has overtaken.

    An InputError from `compute` is shown in place of `body`; `controls` stay.
    """

    active = param.Boolean(False)

    #: Parameters of the state that the view depends on.
    follows: ClassVar[tuple[str, ...]] = ()

    def __init__(self, state: State) -> None:
        super().__init__()
        self.state, self.project = state, state.project
        self.controls = pn.Column(**WIDE)
        self.body = pn.Column(visible=False, stylesheets=[STALE], **WIDE)
        self._arrival, self._message = Arrival(), Text()
        self._message.write("waiting")
        self._stale, self._busy = True, False
        state.param.watch(self.refresh, [*self.follows, "dark"])
        self.param.watch(self._wake, "active")

    def __panel__(self) -> pn.Column:
        return pn.Column(self.controls, self._message, self.body, self._arrival, **WIDE)

    def compute(self) -> Any:
        raise NotImplementedError

    def draw(self, result: Any) -> None:
        raise NotImplementedError

    def refresh(self, *_: Any) -> None:
        self._stale = True
        self._wake()

    def _wake(self, *_: Any) -> None:
        if self.active and self._stale:
            self.body.css_classes = ["stale"]
            pn.state.execute(self._catch_up)

    async def _catch_up(self) -> None:
        if self._busy:
            return
        self._busy = True
        while self.active and self._stale:
            self._stale = False
            try:
                outcome = await asyncio.to_thread(self.compute)
            except Exception as error:  # it may only mean that the state changed midway
                outcome = error
            if not self._stale:
                pn.state.execute(partial(self._arrival.then, partial(self._present, outcome)), schedule=True)
        self._busy = False

    def _present(self, outcome: Any) -> None:
        failed = isinstance(outcome, Exception)
        text = str(outcome) if isinstance(outcome, InputError) else "This view could not be computed."
        with pn.io.hold(freeze=True):
            if not failed:
                self.draw(outcome)
            self._message.write("message", text=text if failed else "")
            self.body.param.update(visible=not failed, css_classes=[])
        if failed and not isinstance(outcome, InputError):
            raise outcome


class Sections(pn.viewable.Viewer):
    """A row of buttons over one section at a time, each built when it is first chosen."""

    active = param.Boolean(False)
    chosen = param.String()

    def __init__(self, factories: Mapping[str, Callable[[], Section]], **params: Any) -> None:
        super().__init__(chosen=next(iter(factories)), **params)
        self._factories = factories
        self._built: dict[str, tuple[Section, pn.Column]] = {}
        self._buttons = Text(lambda action, title: self.param.update(chosen=title))
        self._layout = pn.Column(self._buttons, **WIDE)
        self.param.watch(self._switch, ["active", "chosen"])
        self._switch()

    def __panel__(self) -> pn.Column:
        return self._layout

    def _switch(self, *_: Any) -> None:
        chosen = self.chosen
        self._buttons.write("segments", titles=self._factories, chosen=chosen)
        if chosen not in self._built:
            section = self._factories[chosen]()
            self._built[chosen] = section, section.__panel__()
            self._layout.append(self._built[chosen][1])
        for title, (section, layout) in self._built.items():
            layout.visible = title == chosen
            section.active = self.active and title == chosen
