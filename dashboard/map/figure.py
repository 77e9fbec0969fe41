"""A state's view as a figure for a paper or a report. The points are an image; all text stays text."""

import io
import textwrap
import threading
from itertools import zip_longest
from typing import TYPE_CHECKING, Any

import matplotlib
import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.patches import Rectangle

from dashboard import theme
from dashboard.columns import MISSING, Column
from dashboard.map.annotations import annotations, category_names, shorten
from dashboard.map.cloud import Size
from dashboard.map.legend import atypical_count
from dashboard.map.raster import PRINT, Layer, Raster, colour_table
from dashboard.map.scales import PAIR_STEPS, Categories, Numbers, Pair, Scale, Scene, scene, verdicts
from dashboard.views.badges import badge
from flodr_core.errors import InputError

if TYPE_CHECKING:
    from dashboard.state import State

FORMATS = ("png", "svg", "pdf")
SIDES = (300, 8000)
LEAST_PAGE = (900, 640)  # a figure is laid out in points on a page at least this large, then scaled
KEY_WIDTH = 230
LINE = 16
SETTINGS: Any = {"svg.fonttype": "none", "pdf.fonttype": 42, "text.parse_math": False, "font.size": 11}
_drawing = threading.Lock()  # matplotlib's settings are global


def render(state: "State", kind: str = "png", width: int = 2400, height: int = 1800) -> bytes:
    """The map with its legend and badges. `width` and `height` are the pixels of a PNG, or of the points."""
    if kind not in FORMATS or not all(
        isinstance(side, int) and SIDES[0] <= side <= SIDES[1] for side in (width, height)
    ):
        raise InputError(f"A figure is a PNG, SVG or PDF of {SIDES[0]} to {SIDES[1]:,} pixels a side.")
    zoom = min(width / LEAST_PAGE[0], height / LEAST_PAGE[1])
    page = width / zoom, height / zoom
    colours, drawn, content = theme.tokens(state.dark), scene(state), io.BytesIO()
    with _drawing, matplotlib.rc_context(SETTINGS | {"text.color": colours["text"]}):
        dpi = 72 * zoom
        figure = Figure(((width + 0.01) / dpi, (height + 0.01) / dpi), dpi, facecolor=colours["canvas"])
        share = 1 - KEY_WIDTH / page[0]
        size = int(page[0] * share), int(page[1])
        _draw_map(figure.add_axes((0, 0, share, 1)), state, drawn, size, zoom)
        _Key(figure.add_axes((share, 0, 1 - share, 1)), page[1], colours).draw(state, drawn)
        figure.savefig(content, format=kind, dpi=dpi)
    return content.getvalue()


def _draw_map(axes: Axes, state: "State", drawn: Scene, size: Size, zoom: float) -> None:
    colours = theme.tokens(state.dark)
    layers = Raster(state, PRINT, finest=1 / min(zoom, 2.5)).layers(drawn, size)
    x0, y0, x1, y1 = layers[0].marks.box
    axes.set(xlim=(x0, x1), ylim=(y0, y1))
    axes.set_axis_off()
    _draw_points(axes, layers, state.dark)

    def write(x: float, y: float, text: str, style: str, paper: str, ink: str, alpha: float = 1) -> None:
        box = {"boxstyle": style, "facecolor": paper, "edgecolor": "none", "alpha": alpha}
        axes.text(
            x, y, text, ha="center", va="center", weight="bold", size=10, color=ink, bbox=box, clip_on=True
        )

    for name in category_names(layers[0].marks, drawn.base, size) if state.names else []:
        write(name["x"], name["y"], name["text"], "round,pad=0.2", colours["canvas"], colours["text"], 0.8)
    notes = annotations(state)
    ring: dict[str, Any] = {"color": colours["text"], "marker": "o", "fillstyle": "none"}
    for end in notes["neighbours"][1:]:
        axes.plot(
            *np.transpose([notes["neighbours"][0], end]), linewidth=0.9, markersize=7, markevery=[1], **ring
        )
    if notes["point"]:
        axes.plot(*notes["point"], markersize=16, markeredgewidth=1.8, **ring)
    if notes["path"]:
        axes.plot(*np.transpose(notes["path"]), color=colours["text"])
    numbered = [(x, y, step) for step, (x, y) in enumerate(notes["steps"], 1)]
    for x, y, label in numbered + [(pin["x"], pin["y"], pin["label"]) for pin in notes["pins"]]:
        write(x, y, str(label), "circle,pad=0.25", colours["text"], colours["canvas"])
    if drawn.warning:
        axes.add_patch(
            Rectangle((x0, y0), x1 - x0, y1 - y0, fill=False, hatch="/", color=colours["fail"], alpha=0.3)
        )
        banner = textwrap.fill(drawn.warning, 80)
        write(
            (x0 + x1) / 2, y1 - 0.04 * (y1 - y0), banner, "round,pad=0.6", colours["fail"], colours["canvas"]
        )


def _draw_points(axes: Axes, layers: list[Layer], dark: bool) -> None:
    """A layer's opacity goes into its colours, since many faint discs would add up to a solid one."""
    canvas = theme.to_rgb([theme.tokens(dark)["canvas"]]) / 255
    tints: Any = 0.0
    for layer, above in zip_longest(layers, layers[1:]):
        marks = layer.marks
        table = colour_table(layer.scale, dark) / 255 - canvas
        tints = tints + layer.opacity * table[(marks.levels == 0).astype(int), layer.scale.codes(marks.rows)]
        if above and above.marks.cells is marks.cells:
            continue  # an overlay of the same points: they are drawn once, in the mixed colour
        shuffled = np.random.default_rng(0).permutation(len(marks.rows))
        order = shuffled[np.argsort(marks.levels[shuffled], kind="stable")]
        levels, (x, y) = marks.levels[order], marks.positions()
        rgba = np.column_stack([(canvas + tints[order]).clip(0, 1), np.take(marks.alphas, levels)])
        if tints.any():
            sizes = (2 * np.take(marks.radii, levels)) ** 2
            axes.scatter(x[order], y[order], sizes, rgba, linewidths=0, rasterized=True)
        tints = 0.0


class _Key:
    """The column beside the map, written from the top down in points."""

    def __init__(self, axes: Axes, height: float, colours: dict[str, str]) -> None:
        self.axes, self.height, self.colours, self.top = axes, height, colours, 20.0
        axes.set(xlim=(-12, KEY_WIDTH - 12), ylim=(height, 0), autoscale_on=False)
        axes.set_axis_off()

    def draw(self, state: "State", drawn: Scene) -> None:
        self._write(state.project.name, weight="bold", size=13)
        shown = state.project.n_rows if state.visible is None else int(state.visible.sum())
        count = f"{shown:,} rows" if state.visible is None else f"{shown:,} of {state.project.n_rows:,} rows"
        self._write(count + (f", {len(state.selection):,} selected" if len(state.selection) else ""), "muted")
        if drawn.withheld:
            self.top += LINE
            self._write(f"{verdicts(drawn.withheld)}, so it is not drawn.", "fail")
        self._scale(drawn.field, state)
        if drawn.atypical:
            self._write(atypical_count(state), "muted")
        if not drawn.overlay or state.opacity < 0.8:  # else the overlay covers these colours
            self._scale(drawn.base, state)

    def _write(self, text: str, tone: str = "text", left: float = 0, **style: Any) -> None:
        for line in textwrap.wrap(text, 30 if style else 34, max_lines=4):
            self.axes.text(left, self.top, line, va="top", color=self.colours[tone], **style)
            self.top += LINE

    def _title(self, column: Column, arrow: str = "") -> None:
        self._write(arrow + column.label, weight="bold")
        if column.certificate:
            verdict = badge(column.certificate)
            self._write(f"{verdict.icon} {verdict}", verdict.tone)

    def _scale(self, scale: Scale | None, state: "State") -> None:
        self.top += LINE * isinstance(scale, Numbers | Pair | Categories)
        if isinstance(scale, Numbers):
            self._title(scale.column)
            if scale.column.limits is None:
                self._write("No values", "muted")
            else:
                self._swatches(scale.palette, 1, 190, 12, scale.ticks())
        elif isinstance(scale, Pair):
            self._title(scale.second.column, "↑ ")
            for at, tick in zip((96, 50, 4), scale.second.ticks(), strict=True):
                self.axes.text(106, self.top + 4 + at, tick, va="center")
            self._swatches(scale.palette, PAIR_STEPS, 100, 100, scale.first.ticks()[::2])
            self._title(scale.first.column, "→ ")
        elif isinstance(scale, Categories):
            self._title(scale.column)
            self._categories(scale, state.hidden.get(scale.column.key, []))

    def _swatches(self, palette: list[str], rows: int, width: float, height: float, ticks: list[str]) -> None:
        pixels, top = theme.to_rgb(palette).reshape(rows, -1, 3), self.top + 4
        self.axes.imshow(
            pixels[::-1], extent=(0, width, top + height, top), aspect="auto", interpolation="nearest"
        )
        sides = ["left", "center", "right"][:: 4 - len(ticks)]
        for at, tick, side in zip(np.linspace(0, width, len(ticks)), ticks, sides, strict=True):
            self.axes.text(at, top + height + 4, tick, va="top", ha=side)
        self.top = top + height + LINE + 8

    def _categories(self, scale: Categories, hidden: list[str | None]) -> None:
        entries, more = scale.entries(max(int((self.height - self.top) / LINE) - 3, 1))
        listed = [(name, colour) for _, name, colour, _ in entries if name not in hidden]
        if scale.column.n_missing and None not in hidden:
            listed.append((MISSING, self.colours["missing"]))
        for name, colour in listed:
            self.axes.plot(5, self.top + 5, "o", color=colour, markersize=8)
            self._write(shorten(name, 30) or "–", left=16)
        if more:
            self._write(f"and {more:,} more", "muted")
