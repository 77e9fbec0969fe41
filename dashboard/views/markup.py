"""Light components: HTML from an escaping template, whose elements send actions back to Python."""

import logging
from collections.abc import Callable, Iterable
from functools import cache
from typing import TYPE_CHECKING, Any, ClassVar

import param
from panel.custom import JSComponent

from dashboard.columns import number
from dashboard.shipped import shipped_text, template
from flodr_core.errors import InputError

if TYPE_CHECKING:
    from dashboard.state import State


PAGE_CSS = shipped_text("page.css")
EVIDENCE_CSS = shipped_text("evidence.css")


@cache
def macros(name: str) -> Any:
    """The macros of a shipped template. They escape every value that is not Markup."""
    return template(name).make_module({"number": number})


class Component(JSComponent):
    """Answers the browser's message {action, value} with the method `on_<action>(value)`."""

    _state: "State"

    def __init__(self, state: "State", **params: Any) -> None:
        super().__init__(**{"margin": 0, **params})
        self._state = state

    def _handle_msg(self, data: Any) -> None:
        try:
            getattr(self, f"on_{data['action']}")(data.get("value"))
        except InputError as error:
            self._state.notify(str(error))
        except Exception:
            logging.getLogger("flodr").exception("An action failed")
            self._state.notify("That did not work. The server's log has the cause.")


class Html(JSComponent):
    """Trusted HTML in the page's style; an update keeps the focus and the scroll position.

    A click on an element with `data-action` calls `on_action` with that and its `data-value`. So does
    typing in an input with `data-action`, whose text is then the value.
    """

    html = param.String("")

    _esm = shipped_text("html.js")
    _stylesheets: ClassVar[list[str]] = [PAGE_CSS]

    def __init__(self, html: str = "", on_action: Callable[[str, Any], None] | None = None, **params: Any):
        super().__init__(html=str(html), **{"margin": 0, "sizing_mode": "stretch_width", **params})
        self._on_action = on_action

    def _handle_msg(self, data: Any) -> None:
        if self._on_action:
            self._on_action(data["action"], data.get("value"))


class View(Component):
    """HTML that is drawn again whenever a state parameter in `_follows` changes."""

    html = param.String("")

    _esm = Html._esm
    _stylesheets: ClassVar[list[str]] = [PAGE_CSS, shipped_text("controls.css")]
    _follows: ClassVar[Iterable[str]] = ()

    def __init__(self, state: "State", **params: Any) -> None:
        super().__init__(state, **{"sizing_mode": "stretch_width", **params})
        state.param.watch(self.refresh, list(self._follows))
        self.refresh()

    def draw(self) -> str:
        raise NotImplementedError

    def refresh(self, *_: Any) -> None:
        self.html = str(self.draw())
