"""The page of one tab: it puts the map, its controls and the side panels in their places."""

from collections.abc import Callable, Mapping, Sequence
from functools import partial
from importlib import import_module
from typing import TYPE_CHECKING, Any, ClassVar

import panel as pn
import param
from bokeh.core.validation import silence, warnings
from panel.custom import Child, Children

import dashboard.views.widgets  # noqa: F401 - a browser learns of component classes only as the page loads
from dashboard import theme
from dashboard.columns import field_titles
from dashboard.map.cloud import all_rows
from dashboard.map.legend import FieldKey, Legend, Status
from dashboard.map.raster import Raster
from dashboard.map.view import MapView
from dashboard.shipped import shipped_text
from dashboard.state import State
from dashboard.views import controls_sheets
from dashboard.views.controls import ColumnPicker, Fields, overlay_sliders
from dashboard.views.evidence import evidence_html
from dashboard.views.inspector import Inspector
from dashboard.views.markup import EVIDENCE_CSS, PAGE_CSS, Component, Html

if TYPE_CHECKING:
    from flodr_core.data.project import Project

ANALYSES = ("Selection", "Mistakes", "Model")
SHEETS = {
    "style": "Style",
    "export": "Export this view as a figure",
    "label": "Hidden contrast of another label",
}

silence(warnings.EMPTY_LAYOUT)  # sheets and sliders are filled when they are first needed


def warm(project: "Project") -> None:
    """Do once what the first frame would wait for: sort the rows, and compile datashader's kernel."""
    cloud = all_rows(project)
    cloud.aggregate(cloud.extent, (16, 16))


class Page(Component):
    """`panels` are further side panels by title, each built when first opened; `header` goes in the top bar.

    panel-material-ui's widgets take `dark_theme` and `theme_config` from the nearest component that is
    called Page, and expect it to have a `header`.
    """

    dark_theme = param.Boolean(False)
    theme_config = param.Dict(theme.MATERIAL)
    header = param.List([])

    heading = param.List(doc="The project's name, and its size")
    tabs = param.List()
    tab = param.String()
    sheet_title = param.String(doc="Empty while no sheet is open")
    sheet_kind = param.String()

    bar = Children()
    overlay_controls = Children()
    colour_control = Child()
    legend = Child()
    map = Child()
    status = Child()
    side = Children()
    sheet = Children()

    _esm = shipped_text("page.js")
    _stylesheets: ClassVar[list[str]] = [PAGE_CSS, shipped_text("layout.css")]
    _constants: ClassVar[dict[str, Any]] = {
        "light": theme.css_variables(False),
        "dark": theme.css_variables(True),
    }

    def __init__(
        self,
        state: State,
        panels: Mapping[str, Callable[[], Any]] | None = None,
        header: Sequence[Any] = (),
        **params: Any,
    ) -> None:
        project, raster = state.project, Raster(state)
        side = Stack(
            {
                "Inspector": partial(Inspector, state, raster),
                **{title: partial(_analysis, title, state) for title in ANALYSES},
                **(panels or {}),
            }
        )
        sheets = Stack(
            {
                "style": partial(controls_sheets.Style, state),
                "export": partial(controls_sheets.export, state, self._save),
                "label": partial(_further_label, state),
                "evidence": partial(Html, stylesheets=[EVIDENCE_CSS]),
            }
        )
        super().__init__(
            state,
            heading=[project.name, f"{project.n_rows:,} rows × {project.n_features:,} features"],
            tabs=list(side.boxes),
            bar=list(header),
            overlay_controls=[
                Fields(state, self.on_open),
                FieldKey(state, self.on_open),
                overlay_sliders(state),
            ],
            colour_control=ColumnPicker(state, "Colour by", "colour"),
            legend=Legend(state),
            map=MapView(state, raster),
            status=Status(state),
            side=list(side.boxes.values()),
            sheet=list(sheets.boxes.values()),
            sizing_mode="stretch_width",
            styles={} if "height" in params else {"height": "100dvh"},
            **params,
        )
        self._side, self._sheets = side, sheets
        state.param.watch(self._show_panel, "panel")
        state.param.watch(lambda event: self._send_msg({"notice": event.new}), "notice", onlychanged=False)
        self.param.watch(lambda event: setattr(state, "dark", event.new), "dark_theme")
        self._show_panel()

    def on_tab(self, title: str) -> None:
        if title in self.tabs:
            self._state.panel = title

    def on_open(self, name: str) -> None:
        """Open one of `SHEETS`, or the evidence for the field with this key."""
        project, kind = self._state.project, name if name in SHEETS else "evidence"
        with pn.io.hold():
            sheet = self._sheets.show(kind)
            if kind == "evidence":
                sheet.html = str(evidence_html(project, name))
            self.param.update(sheet_title=(SHEETS | field_titles(project))[name], sheet_kind=kind)

    def on_close(self, _: None) -> None:
        self.sheet_title = ""

    def _save(self, name: str, content: bytes) -> None:
        self._send_msg({"name": name, "content": content})

    def _show_panel(self, *_: Any) -> None:
        with pn.io.hold():
            self._side.show(self._state.panel)
            self.tab = self._state.panel


class Stack:
    """Shows one of several views, each built when first shown and told whether it is `active`.

    Each has its box from the start: Bokeh loses a change to a column that the browser is still building.
    """

    def __init__(self, factories: Mapping[str, Callable[[], Any]]) -> None:
        self._factories = factories
        self._built: dict[str, Any] = {}
        self.boxes = {name: pn.Column(sizing_mode="stretch_width", visible=False) for name in factories}

    def show(self, name: str) -> Any:
        if name not in self._built:
            self._built[name] = self._factories[name]()
            self.boxes[name].append(self._built[name])
        for other, view in self._built.items():
            self.boxes[other].visible = other == name
            if "active" in view.param:
                view.active = other == name
        return self._built[name]


# These import HoloViews or much else, so only when they are opened.


def _analysis(title: str, state: State) -> Any:
    return getattr(import_module(f"dashboard.views.{title.lower()}"), f"{title}Panel")(state)


def _further_label(state: State) -> Any:
    from dashboard.views.further_label import FurtherLabel

    return FurtherLabel(state)
