"""The page of one tab: it puts the map, its controls and the side panels in their places."""

from collections.abc import Callable, Mapping, Sequence
from functools import partial
from importlib import import_module
from typing import TYPE_CHECKING, Any, ClassVar

import panel as pn
import param
from bokeh.core.validation import silence, warnings
from panel.custom import Child, Children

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
    side = Child()
    sheet = Child()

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
        factories = {
            "Inspector": partial(Inspector, state, raster),
            **{title: partial(_analysis, title, state) for title in ANALYSES},
            **(panels or {}),
        }
        super().__init__(
            state,
            heading=[project.name, f"{project.n_rows:,} rows × {project.n_features:,} features"],
            tabs=list(factories),
            bar=list(header),
            overlay_controls=[Fields(state, self.on_open), FieldKey(state), overlay_sliders(state)],
            colour_control=ColumnPicker(state, "Colour by", "colour"),
            legend=Legend(state),
            map=MapView(state, raster),
            status=Status(state),
            side=pn.Column(sizing_mode="stretch_width"),
            sheet=pn.Column(sizing_mode="stretch_width"),
            sizing_mode="stretch_width",
            styles={} if "height" in params else {"height": "100dvh"},
            **params,
        )
        self._factories = factories
        self._panels: dict[str, tuple[Any, pn.Column]] = {}
        self._sheets: dict[str, Any] = {}
        state.param.watch(self._show_panel, "panel")
        state.param.watch(lambda event: self._send_msg({"notice": event.new}), "notice", onlychanged=False)
        self.param.watch(lambda event: setattr(state, "dark", event.new), "dark_theme")
        self._show_panel()

    def on_tab(self, title: str) -> None:
        if title in self._factories:
            self._state.panel = title

    def on_open(self, name: str) -> None:
        """Open a sheet: "style", "export", "label", or the evidence for the field with this key."""
        state = self._state
        title, make = {
            "style": ("Style", controls_sheets.Style),
            "export": ("Export this view as a figure", controls_sheets.export),
            "label": ("Hidden contrast of another label", _further_label),
        }.get(name) or (field_titles(state.project)[name], partial(_evidence, name))
        if name not in self._sheets:
            self._sheets[name] = pn.Column(make(state), sizing_mode="stretch_width")
        with pn.io.hold():
            self.sheet[:] = [self._sheets[name]]
            self.param.update(sheet_title=title, sheet_kind="wide" if ":" in name else name)

    def on_close(self, _: None) -> None:
        self.sheet_title = ""

    def _show_panel(self, *_: Any) -> None:
        title = self._state.panel
        with pn.io.hold():
            if title not in self._panels:
                panel = self._factories[title]()
                self._panels[title] = panel, pn.Column(panel, sizing_mode="stretch_width")
                self.side.append(self._panels[title][1])
            for name, (panel, box) in self._panels.items():
                box.visible = name == title
                if "active" in panel.param:
                    panel.active = name == title
            self.tab = title


# These import HoloViews or much else, so only when they are opened.


def _analysis(title: str, state: State) -> Any:
    return getattr(import_module(f"dashboard.views.{title.lower()}"), f"{title}Panel")(state)


def _further_label(state: State) -> Any:
    from dashboard.views.further_label import FurtherLabel

    return FurtherLabel(state)


def _evidence(key: str, state: State) -> Html:
    return Html(evidence_html(state.project, key), stylesheets=[EVIDENCE_CSS])
