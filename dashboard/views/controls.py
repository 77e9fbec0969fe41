"""The choices beside the map: an overlay, with every field's badge, and a colour."""

from collections.abc import Callable, Iterator
from itertools import islice
from typing import TYPE_CHECKING, Any

import panel as pn
import panel_material_ui as pmui

from dashboard.columns import ATYPICALITY, certificate_of, field_titles
from dashboard.views.badges import badge
from dashboard.views.markup import EVIDENCE_CSS, View, macros

if TYPE_CHECKING:
    from dashboard.state import State

OFFERED = 60


class Fields(View):
    """`open_sheet` is called with a field's key for its evidence, and with "label" for a further contrast."""

    _follows = ("overlay", "labels")

    def __init__(self, state: "State", open_sheet: Callable[[str], None]) -> None:
        super().__init__(state, stylesheets=[EVIDENCE_CSS])
        self.on_open = open_sheet

    def on_overlay(self, key: str) -> None:
        self._state.show_overlay(key if key in field_titles(self._state.project) else None)

    def draw(self) -> str:
        project = self._state.project
        fields = [
            (key, title, badge(certificate_of(project, key))) for key, title in field_titles(project).items()
        ]
        return macros("controls.html").fields(fields, self._state.overlay, len(project.metadata.columns))


class ColumnPicker(View):
    """A menu that is searched on the server: 50,000 genes are never sent to a browser.

    `parameter` is "colour", which takes any column but a field, or "paired", which takes any number.
    """

    _follows = ("colour", "paired", "extra_columns", "labels")

    def __init__(self, state: "State", label: str, parameter: str) -> None:
        self._label, self._parameter, self._search = label, parameter, ""
        super().__init__(state)

    def on_search(self, text: str) -> None:
        self._search = text[:200]
        self.refresh()

    def on_choose(self, key: str) -> None:
        state, self._search = self._state, ""
        restart = {
            "colour": {} if state.overlay else {"colour_range": None},
            "paired": {"show_anyway": False},
        }
        state.restore({self._parameter: key or None, **restart[self._parameter]})

    def on_first(self, text: str) -> None:
        for key, _, _ in islice(self._matches(text), 1):
            self.on_choose(key)

    def draw(self) -> str:
        chosen = getattr(self._state, self._parameter)
        options = list(islice(self._matches(self._search), OFFERED + 1))
        title = self._state.column(chosen).title if chosen else "None"
        return macros("controls.html").picker(
            self._label, chosen, title, options[:OFFERED], len(options) > OFFERED
        )

    def _matches(self, text: str) -> Iterator[tuple[str, str, str]]:
        """Key, title and kind: whole names first, then those that start with the text, then the rest."""
        state, text, paired = self._state, text.strip().casefold(), self._parameter == "paired"
        titles = {"": "None"} | state.titles(fields=paired)
        if paired:
            titles = {
                key: title for key, title in titles.items() if not key or state.column(key).categories is None
            }
        features = state.project.shown_features
        for rank in range(3) if text else [None]:
            for key, title in titles.items():
                if _rank(title, text) == rank:
                    yield key, title, ""
            for position, title in enumerate(features):
                if _rank(title, text) == rank:
                    yield f"feature:{position}", title, "feature"


def _rank(title: str, text: str) -> int | None:
    title = title.casefold()
    if not text or text not in title:
        return None
    return 0 if title == text else 1 if title.startswith(text) else 2


def overlay_sliders(state: "State") -> pn.Column:
    """Built when the first overlay is chosen, so that the first map does not wait for them."""
    box = pn.Column(sizing_mode="stretch_width", margin=0)

    def update(*_: Any) -> None:
        if state.overlay and not box:
            box[:] = [
                _slider(state, "threshold", "Threshold", 0.8, 1, 0.001, "0.000"),
                _slider(state, "opacity", "Opacity", 0, 1, 0.05, "0%"),
            ]
        if box:
            box.visible, box[0].visible = bool(state.overlay), state.overlay == ATYPICALITY

    state.param.watch(update, "overlay")
    update()
    return box


def _slider(state: "State", name: str, label: str, start: float, end: float, step: float, digits: str) -> Any:
    slider = pmui.FloatSlider(
        label=label,
        start=start,
        end=end,
        step=step,
        value=getattr(state, name),
        format=digits,
        size="small",
        sizing_mode="stretch_width",
        margin=(6, 6, 0, 0),
    )
    return bound(slider, state, name)


def bound(widget: Any, state: "State", name: str) -> Any:
    """Keep a widget's value and a parameter of the state the same."""
    widget.param.watch(lambda event: setattr(state, name, event.new), "value")
    state.param.watch(lambda event: setattr(widget, "value", event.new), name)
    return widget
