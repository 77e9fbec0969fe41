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

    An InputError from `compute` is shown in place of `body`; `controls` stay. `body` is in the page only
    while it is shown, because Bokeh measures every plot, hidden or not, whenever anything changes size.
    """

    active = param.Boolean(False)

    #: Parameters of the state that the view depends on.
    follows: ClassVar[tuple[str, ...]] = ()

    def __init__(self, state: State) -> None:
        super().__init__()
        self.state, self.project = state, state.project
        self.controls: list[Any] = []
        self.body = pn.Column(stylesheets=[STALE], **WIDE)
        self.layout = pn.Column(**WIDE)
        self._arrival, self._message = Arrival(), Text()
        self._message.write("waiting")
        self._stale, self._busy = True, False
        state.param.watch(self.refresh, [*self.follows, "dark"])
        self.param.watch(self.refresh, "active")

    def __panel__(self) -> pn.Column:
        if not self.layout.objects:
            self._arrange(self._message)
        return self.layout

    def compute(self) -> Any:
        raise NotImplementedError

    def draw(self, result: Any) -> None:
        raise NotImplementedError

    def refresh(self, *_: Any) -> None:
        self._stale = True
        if self.active:
            self.body.css_classes = ["stale"]
            pn.state.execute(self._catch_up)
        elif self.body in self.layout.objects:
            self._message.write("waiting")
            self._arrange(self._message)

    def _arrange(self, content: Any) -> None:
        if self.layout.objects[-1:] != [content]:
            self.layout.objects = [self._arrival, *self.controls, content]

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
        if not self.active:
            return
        with pn.io.hold(freeze=True):
            if isinstance(outcome, Exception):
                expected = isinstance(outcome, InputError)
                self._message.write(
                    "message", text=outcome if expected else "This view could not be computed."
                )
                self._arrange(self._message)
                if not expected:
                    raise outcome
            else:
                self.draw(outcome)
                self.body.css_classes = []
                self._arrange(self.body)


class Sections(pn.viewable.Viewer):
    """A row of buttons over one section at a time, each built when it is first chosen."""

    active = param.Boolean(False)
    chosen = param.String()

    def __init__(self, factories: Mapping[str, Callable[[], Section]], **params: Any) -> None:
        super().__init__(chosen=next(iter(factories)), **params)
        self._factories = factories
        self._built: dict[str, Section] = {}
        self._buttons = Text(lambda action, title: self.param.update(chosen=title))
        self._layout = pn.Column(self._buttons, **WIDE)
        self.param.watch(self._switch, ["active", "chosen"])
        self._switch()

    def __panel__(self) -> pn.Column:
        return self._layout

    @pn.io.hold()
    def _switch(self, *_: Any) -> None:
        chosen = self.chosen
        self._buttons.write("segments", titles=self._factories, chosen=chosen)
        if chosen not in self._built:
            self._built[chosen] = self._factories[chosen]()
            self._layout.append(self._built[chosen])
        for title, section in self._built.items():
            section.layout.visible = title == chosen
            section.active = self.active and title == chosen
