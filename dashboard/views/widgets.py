"""The components of the analysis panels, in plain HTML: Material widgets take far longer to open.

They are all here because a browser learns of component classes when its page loads. The page imports
this module, and nothing heavier, before any panel is opened.
"""

from collections.abc import Callable, Iterable, Mapping
from functools import cache
from typing import Any, ClassVar

import panel as pn
import param
from panel.custom import JSComponent

from dashboard.columns import number
from dashboard.shipped import shipped_text, template
from dashboard.state import State
from dashboard.views.controls import Picker
from dashboard.views.markup import PAGE_CSS, Html

WIDE: dict[str, Any] = {"sizing_mode": "stretch_width", "margin": 0}
STYLE = shipped_text("analysis.css")


class Text(Html):
    """Shows one macro of `analysis.html` at a time, which escapes every value."""

    _stylesheets: ClassVar[list[str]] = [PAGE_CSS, STYLE]

    def __init__(self, on_action: Callable[[str, Any], Any] | None = None) -> None:
        super().__init__(on_action=on_action)

    def write(self, macro: str, /, **values: Any) -> None:
        self.html = str(getattr(_macros(), macro)(**values))


class Menu(Picker):
    """A choice among keys, shown under their titles."""

    value = param.String("", doc="Empty if there is nothing to choose")

    _stylesheets: ClassVar[list[str]] = [*Picker._stylesheets, STYLE]

    def __init__(
        self, state: State, label: str, titles: Mapping[str, str], preferred: str | None = None
    ) -> None:
        self._titles: Mapping[str, str] = {}
        super().__init__(state, label, margin=(8, 0, 2, 0), styles={"min-width": "0"})
        self.param.watch(self.refresh, "value")
        self.offer(titles, preferred)

    def offer(self, titles: Mapping[str, str], preferred: str | None = None) -> None:
        """Change the entries, keeping the choice if it is still among them."""
        self._titles = titles
        self.value = next(
            (key for key in (self.value, preferred or "") if key in titles), next(iter(titles), "")
        )
        self.refresh()

    def entries(self) -> Iterable[tuple[str, str]]:
        return self._titles.items()

    def chosen(self) -> tuple[str | None, str]:
        return self.value, self._titles.get(self.value, "")

    def choose(self, key: str) -> None:
        if key in self._titles:
            self.value = key


class Arrival(JSComponent):
    """Tells when a browser has built it. Bokeh loses a change to a layout that it is still building."""

    _esm = "export function render({model}) { model.send_msg({}) }"

    def __init__(self) -> None:
        super().__init__(margin=0)
        self._arrived = False
        self._waiting: Callable[[], None] | None = None

    def then(self, change: Callable[[], None]) -> None:
        """Make the change as soon as that is safe, in place of any that still waits."""
        if self._arrived or not self._models:
            change()
        else:
            self._waiting = change

    def _handle_msg(self, data: Any) -> None:
        self._arrived, waiting, self._waiting = True, self._waiting, None
        if waiting:
            pn.state.execute(waiting)


class Scene(JSComponent):
    """HoloViews draws only surfaces that are heights over a plane; a decoded map folds."""

    scene = param.Dict({}, doc="See analysis_surface.js")

    _esm = shipped_text("analysis_surface.js")


def side_by_side(*items: Any) -> pn.Row:
    return pn.Row(*items, styles={"gap": "8px"}, **WIDE)


def percent(share: float) -> str:
    """Never rounds a few rows to none, or nearly all to all."""
    if 0 < share < 0.001 or 0.999 < share < 1:
        return "<0.1%" if share < 0.5 else ">99.9%"
    return f"{share:.1%}" if 0 < share < 0.1 or 0.99 < share < 1 else f"{share:.0%}"


def counted(n: int, noun: str = "row") -> str:
    return f"{n:,} {noun}{'' if n == 1 else 's'}"


@cache
def _macros() -> Any:
    return template("analysis.html").make_module({"number": number, "percent": percent, "counted": counted})
