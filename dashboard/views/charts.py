"""HoloViews charts in the page's colours, updated in place."""

import re
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import holoviews as hv
import numpy as np
import panel as pn
from bokeh.events import Tap
from bokeh.models import HoverTool, Text

from dashboard import theme
from dashboard.state import State

hv.renderer("bokeh")

FONT_SIZE = "11px"
BAR_PITCH = 22
EQUAL_WIDTH = 350  # fits the side panel at its narrowest
_TEX_OPENING = re.compile(r"\$(?=\$)|\\(?=[(\[])")


class Chart(pn.viewable.Viewer):
    """Every element shown must have the same layers: only their data and options are sent again."""

    def __init__(
        self, state: State, name: str, on_click: Callable[[float, float], None] | None = None
    ) -> None:
        super().__init__()
        self._state, self._name, self._on_click = state, name, on_click
        self._pipe = hv.streams.Pipe()
        self._built_for: Any = None
        self._pane = pn.pane.HoloViews(
            backend="bokeh",
            linked_axes=False,
            align="center",
            margin=0,
            styles={"cursor": "pointer"} if on_click else {},
        )

    def __panel__(self) -> pn.pane.HoloViews:
        return self._pane

    def show(
        self,
        element: hv.Overlay,
        height: int,
        shape: Any = None,
        adjust: Callable[[Any], None] | None = None,
        equal: bool = False,
        **options: Any,
    ) -> None:
        """A new `shape`, height or theme builds the plot again, and `adjust` then gets its Bokeh figure.

        `equal` gives x and y one scale, and needs `xlim` and `ylim`.
        """
        if equal:
            (x0, x1), (y0, y1) = options["xlim"], options["ylim"]
            scale = min(EQUAL_WIDTH / (x1 - x0), height / (y1 - y0))
            height, width = round(scale * (y1 - y0)), round(scale * (x1 - x0))
            options |= {"responsive": False, "width": width}
            shape = shape, width
        frame = {"responsive": True, "toolbar": None, "show_legend": False, "show_frame": False, "border": 2}
        quiet = {"xlabel": "", "ylabel": "", "title": "", "active_tools": []}
        element = styled(
            element, **frame | quiet | options, height=height, hooks=[partial(self._dress, adjust)]
        )
        built_for = height, self._state.dark, shape
        if built_for == self._built_for:
            self._pipe.send(element)
        else:
            self._built_for, self._pipe = built_for, hv.streams.Pipe(data=element)
            self._pane.object = hv.DynamicMap(lambda data: data, streams=[self._pipe])

    def _dress(self, adjust: Callable[[Any], None] | None, plot: Any, element: Any) -> None:
        figure, colour = plot.state, theme.tokens(self._state.dark)
        if figure.name == self._name:
            return
        # These charts are small, and WebGL takes longer to start than they take to draw.
        figure.update(name=self._name, output_backend="canvas", frame_align=False)
        figure.update(background_fill_alpha=0, border_fill_alpha=0)
        for text in figure.select(Text):
            text.text_font = {"value": theme.FONT}
        for hover in figure.select(HoverTool):
            hover.update(attachment="vertical", point_policy="follow_mouse", limit=3)
        for axis in figure.axis:
            axis.update(
                axis_line_color=colour["line"],
                major_tick_line_color=colour["line"],
                minor_tick_line_color=None,
                major_tick_in=0,
                major_tick_out=3,
                major_label_text_color=colour["muted"],
                major_label_text_font=theme.FONT,
                major_label_text_font_size=FONT_SIZE,
                axis_label_text_color=colour["muted"],
                axis_label_text_font=theme.FONT,
                axis_label_text_font_size=FONT_SIZE,
                axis_label_standoff=2,
                axis_label_text_font_style="normal",
            )
        if adjust:
            adjust(figure)
        if on_click := self._on_click:
            figure.on_event(Tap, lambda event: on_click(event.x, event.y))


def styled(element: Any, **options: Any) -> Any:
    """Names the backend, since a notebook may use another; drops tools that would catch the scroll."""
    return element.opts(backend="bokeh", **{"default_tools": [], "framewise": True} | options)


def labels(x: Any, y: Any, texts: Sequence[str], colour: str, align: str = "left") -> hv.Labels:
    columns = np.broadcast_to(x, len(texts)), np.broadcast_to(y, len(texts)), list(texts)
    return styled(
        hv.Labels(columns, vdims="text"),
        text_align=align,
        text_color=colour,
        text_font_size=FONT_SIZE,
    )


def ticks(names: Sequence[str], longest: int = 20) -> list[tuple[int, str]]:
    """Names at 0, 1, 2, ..., cut to length. A zero-width space stops Bokeh from reading them as TeX."""
    return [(i, _TEX_OPENING.sub("\\g<0>\u200b", shortened(name, longest))) for i, name in enumerate(names)]


def shortened(name: str, longest: int) -> str:
    """Cut in the middle, since long names of one family tend to differ at the end."""
    head = longest // 2
    return name if len(name) <= longest else f"{name[:head]}…{name[head + 1 - longest :]}"


class Bars(Chart):
    """One bar for each name, top down, with a note at its right and optionally a thin grey bar below it."""

    def __init__(self, state: State, name: str, on_click: Callable[[int], None] | None = None) -> None:
        def clicked(x: float, y: float) -> None:
            if on_click and 0 <= round(y) < self._count:
                on_click(round(y))

        super().__init__(state, name, clicked if on_click else None)
        self._count = 0

    def show_bars(
        self,
        names: Sequence[str],
        values: np.ndarray,
        colours: Sequence[str],
        notes: Sequence[str],
        details: Sequence[str],
        reference: np.ndarray | None = None,
    ) -> None:
        """`details` appear on hover."""
        self._count = n = len(names)
        colour, y, zero = theme.tokens(self._state.dark), np.arange(n), np.zeros(n)
        below = zero if reference is None else reference
        low = min(values.min(), 0)
        span = max(values.max(), below.max(), 0) - low or 1
        right = low + span * (1.06 + 0.036 * max(map(len, notes)))
        bar = hv.Rectangles(
            (zero, y - 0.34, values, y + (0.34 if reference is None else 0.14), colours), vdims="c"
        )
        thin = hv.Rectangles((zero, y + 0.18, below, y + 0.38))
        row = hv.Rectangles(
            (zero + low, y - 0.5, zero + right, y + 0.5, names, details), vdims=["name", "details"]
        )
        layers = (
            styled(bar, fill_color="c", line_alpha=0)
            * styled(thin, fill_color=colour["missing"], line_alpha=0)
            * styled(row, **hoverable(colour["text"]), hover_tooltips="<b>@name</b><br>@details")
            * labels(right, y, notes, colour["text"], "right")
        )
        limits = {"xlim": (low, right), "ylim": (-0.5, n - 0.5), "invert_yaxis": True}
        self.show(layers, BAR_PITCH * n + 8, yticks=ticks(names), xaxis=None, **limits)


def hoverable(colour: str) -> dict[str, Any]:
    """Options of a layer that is invisible until the pointer is over it."""
    return {"fill_color": colour, "fill_alpha": 0, "line_alpha": 0, "hover_fill_alpha": 0.08}
