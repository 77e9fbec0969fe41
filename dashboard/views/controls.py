"""The choices beside the map: an overlay, with every field's badge, and a colour."""

from collections.abc import Callable, Iterable
from itertools import islice
from typing import TYPE_CHECKING, Any

import panel as pn
import panel_material_ui as pmui

from dashboard.columns import certificate_of, field_titles
from dashboard.map.scales import scene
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


class Picker(View):
    """A menu that is searched on the server: 50,000 genes are never sent to a browser."""

    def __init__(self, state: "State", label: str, **params: Any) -> None:
        self._label, self._search = label, ""
        super().__init__(state, **params)

    def entries(self) -> Iterable[tuple[str, str]]:
        """The key and title of everything that can be chosen."""
        raise NotImplementedError

    def chosen(self) -> tuple[str | None, str]:
        raise NotImplementedError

    def choose(self, key: str) -> None:
        raise NotImplementedError

    def on_search(self, text: str) -> None:
        self._search = text[:200]
        self.refresh()

    def on_choose(self, key: str) -> None:
        self._search = ""
        self.choose(key)

    def on_first(self, text: str) -> None:
        for key, _ in self._matches(text)[:1]:
            self.on_choose(key)

    def draw(self) -> str:
        options = self._matches(self._search)
        return macros("controls.html").picker(
            self._label, *self.chosen(), options[:OFFERED], len(options) > OFFERED
        )

    def _matches(self, text: str) -> list[tuple[str, str]]:
        """Whole names first, then those that start with the text, then the rest."""
        if not (text := text.strip().casefold()):
            return list(islice(self.entries(), OFFERED + 1))
        found = [(key, title) for key, title in self.entries() if text in title.casefold()]
        return sorted(found, key=lambda e: (e[1].casefold() != text, not e[1].casefold().startswith(text)))


class ColumnPicker(Picker):
    """`parameter` is "colour", which takes any column but a field, or "paired", which takes any number."""

    _follows = ("colour", "paired", "extra_columns", "labels")

    def __init__(self, state: "State", label: str, parameter: str) -> None:
        self._parameter = parameter
        super().__init__(state, label)

    def entries(self) -> Iterable[tuple[str, str]]:
        state, paired = self._state, self._parameter == "paired"
        yield "", "None"
        for key, title in state.titles(fields=paired).items():
            if not paired or state.column(key).categories is None:
                yield key, title
        for position, title in enumerate(state.project.shown_features):
            yield f"feature:{position}", title

    def chosen(self) -> tuple[str | None, str]:
        key = getattr(self._state, self._parameter)
        return key, self._state.column(key).title if key else "None"

    def choose(self, key: str) -> None:
        if self._parameter == "colour":
            self._state.colour_by(key or None)
        else:
            self._state.restore({"paired": key or None, "show_anyway": False})


def overlay_sliders(state: "State") -> pn.Column:
    """Built when the first overlay is drawn, so that the first map does not wait for them."""
    box = pn.Column(sizing_mode="stretch_width", margin=0)

    def update(*_: Any) -> None:
        drawn = scene(state)
        if drawn.field and not box:
            box[:] = [
                _slider(state, "threshold", "Threshold", 0.8, 1, 0.001, "0.000"),
                _slider(state, "opacity", "Opacity", 0, 1, 0.05, "0%"),
            ]
        if box:
            box.visible, box.objects[0].visible = bool(drawn.field), bool(drawn.atypical)

    state.param.watch(update, ["overlay", "paired", "show_anyway"])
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
