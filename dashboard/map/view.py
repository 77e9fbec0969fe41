"""The live map: a Bokeh plot that pans and zooms, fed with frames of marks."""

from typing import TYPE_CHECKING, Any, ClassVar

import numpy as np
import panel as pn
import param
from bokeh import models
from panel.custom import Child

from dashboard.columns import Column
from dashboard.map import annotations
from dashboard.map.cloud import Size, all_rows
from dashboard.map.raster import Raster, encode
from dashboard.map.scales import scene
from dashboard.shipped import shipped_text
from dashboard.snapshot import MAX_PATH, finite
from dashboard.views.markup import PAGE_CSS, Component

if TYPE_CHECKING:
    from dashboard.state import State

REDRAWN_BY = (
    *("viewport", "colour", "palette", "reverse", "colour_range", "names", "dark", "extra_columns"),
    *("overlay", "paired", "opacity", "threshold", "show_anyway", "hidden", "kept"),
    *("selection", "second_selection"),
)
REACH = 7  # pixels from the pointer within which a row is meant
MAX_SIDE = 8192
MAX_VERTICES = 2000


class MapView(Component):
    plot = Child()

    _esm = "".join(map(shipped_text, ["map_paint.js", "map_marks.js", "map.js"]))
    _stylesheets: ClassVar[list[str]] = [PAGE_CSS, shipped_text("map.css")]

    def __init__(self, state: "State", raster: Raster) -> None:
        super().__init__(state, plot=pn.pane.Bokeh(_plot(state), margin=0), sizing_mode="stretch_both")
        self._raster = raster
        self._size: Size | None = None  # unknown until the browser asks for its first frame
        self._answering = False
        state.param.watch(self._redraw, list(REDRAWN_BY))
        state.param.watch(self._annotate, list(annotations.SHOWN_BY))

    def frame(self, size: Size) -> dict[str, Any]:
        state, drawn = self._state, scene(self._state)
        layers = self._raster.layers(drawn, size)
        return {
            "box": layers[0].marks.box,
            "size": size,
            "layers": encode(layers, state.dark),
            "names": annotations.category_names(layers[0].marks, drawn.base, size) if state.names else [],
            "warning": drawn.warning,
        }

    def on_view(self, request: dict[str, Any]) -> None:
        """The browser wants a frame. It names a viewport only if the person moved the map."""
        first = self._size is None or not request["id"]
        width, height = np.clip(finite(request["size"]), 16, MAX_SIDE).astype(int).tolist()
        self._size, moved = (width, height), request.get("viewport")
        answer = {"id": request["id"], "move": not moved}
        self._answering = True
        try:
            if moved:
                self._state.restore({"viewport": moved})
            answer["frame"] = self.frame(self._size)
        finally:  # the browser waits for each answer before it asks again
            self._answering = False
            self._send_msg(answer)
        if first:
            self._annotate()

    def on_reset(self, _: None) -> None:
        self._state.viewport = None

    def on_hover(self, point: list[float]) -> None:
        row, state = self._row_under(*finite(point)), self._state
        if row is None:
            self._send_msg({"hover": None})
            return
        columns = [state.column(key) for key in (state.colour, state.overlay, state.paired) if key]
        lines = [_line(column, row) for column in columns if column.readable or state.show_anyway]
        at = state.project.embedding[row].tolist()
        self._send_msg({"hover": {"at": at, "name": str(state.project.row_names[row]), "lines": lines}})

    def on_click(self, point: list[float]) -> None:
        state, (x, y) = self._state, finite(point).tolist()
        row = self._row_under(x, y)
        if row is not None:
            state.inspect_row(row)
        else:
            nearest = self._raster.visible.nearest(x, y)[0]
            on_data = len(nearest) and state.project.model.on_data(np.array([[x, y]], np.float32))[0]
            state.param.update(point=(x, y), row=int(nearest[0]) if on_data else None, path=[])

    def on_lasso(self, stroke: dict[str, Any]) -> None:
        polygon = finite(stroke["points"][:MAX_VERTICES]).reshape(-1, 2)
        self._state.select(self._raster.visible.inside(polygon), stroke["mode"])

    def on_path(self, stroke: dict[str, Any]) -> None:
        points = finite(stroke["points"][:MAX_VERTICES]).reshape(-1, 2)
        kept = np.linspace(0, len(points) - 1, min(len(points), MAX_PATH)).astype(int)
        self._state.param.update(path=points[kept].tolist(), point=None, row=None, panel="Inspector")

    def on_pin(self, pin: Any) -> None:
        self._state.opened_pin = pin

    def _row_under(self, x: float, y: float) -> int | None:
        """The nearest row within reach, and first of all one that is drawn on top."""
        size = self._size or (1000, 1000)
        x0, _, x1, _ = self._raster.box(size)
        reach = REACH * (x1 - x0) / size[0]
        on_top = [self._raster.atypical] if scene(self._state).atypical else []
        for cloud in [*on_top, self._raster.visible]:
            rows, distances = cloud.between(y - reach, y + reach).nearest(x, y)
            if len(rows) and distances[0] <= reach:
                return int(rows[0])
        return None

    def _redraw(self, *events: param.parameterized.Event) -> None:
        if self._size and not self._answering:
            move = any(event.name == "viewport" for event in events)
            self._send_msg({"frame": self.frame(self._size), "move": move})

    def _annotate(self, *_: Any) -> None:
        if self._size:
            self._send_msg({"annotations": annotations.annotations(self._state)})


def _line(column: Column, row: int) -> tuple[str, str]:
    return annotations.shorten(column.title, 40), annotations.shorten(
        f"{column.text(row)} {column.units}", 80
    )


def _plot(state: "State") -> models.Plot:
    """The browser owns the ranges and the image: nothing of them is synchronised."""
    x0, y0, x1, y1 = all_rows(state.project).extent
    span = max(x1 - x0, y1 - y0)
    limits: dict[str, Any] = {"min_interval": 2e-5 * span, "max_interval": 20 * span, "syncable": False}
    zoom = models.WheelZoomTool(zoom_on_axis=False, speed=1 / 400)
    plot = models.Plot(
        x_range=models.Range1d(start=x0, end=x1, **limits),
        y_range=models.Range1d(start=y0, end=y1, **limits),
        toolbar=models.Toolbar(tools=[models.PanTool(syncable=False), zoom], active_scroll=zoom),
        toolbar_location=None,
        title=None,
        min_border=0,
        outline_line_color=None,
        background_fill_color=None,
        border_fill_color=None,
        lod_threshold=None,
        sizing_mode="stretch_both",
        syncable=False,
    )
    source = models.ColumnDataSource({name: [] for name in ("image", "x", "y", "dw", "dh")}, syncable=False)
    plot.add_glyph(source, models.ImageRGBA(image="image", x="x", y="y", dw="dw", dh="dh"))
    return plot
