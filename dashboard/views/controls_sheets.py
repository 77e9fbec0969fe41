"""Controls that open on demand: the style of the map, and its export as a figure."""

import asyncio
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

import panel as pn
import panel_material_ui as pmui

from dashboard import theme
from dashboard.map.scales import Categories, Numbers, Pair, scene
from dashboard.views.controls import ColumnPicker, bound
from flodr_core.errors import InputError

if TYPE_CHECKING:
    from dashboard.state import State

WIDE: dict[str, Any] = {"sizing_mode": "stretch_width", "margin": (10, 0), "size": "small"}
SWITCH: dict[str, Any] = {"margin": (4, 10), "size": "small"}
AUTOMATIC = "Automatic"


class Style(pn.viewable.Viewer):
    """Palette, reversal and range apply to the overlay while there is one, and otherwise to the colour."""

    def __init__(self, state: "State") -> None:
        super().__init__()
        self._state, self._showing = state, False
        self._palette = pmui.Select(label="Palette", **WIDE)
        self._reverse = bound(pmui.Switch(label="Reverse", value=state.reverse, **SWITCH), state, "reverse")
        self._names = bound(
            pmui.Switch(label="Names on the map", value=state.names, **SWITCH), state, "names"
        )
        self._ends = [pmui.TextInput(label=label, **WIDE) for label in ("Range from", "Range to")]
        automatic = pmui.Button(label=AUTOMATIC, variant="text", size="small", align="center", margin=0)
        automatic.on_click(lambda _: setattr(state, "colour_range", None))
        self._range = pn.Row(*self._ends, automatic, styles={"gap": "8px"}, sizing_mode="stretch_width")
        self._second = ColumnPicker(state, "Second field", "paired")
        self._palette.param.watch(self._set_palette, "value")
        for end in self._ends:
            end.param.watch(self._set_range, "value")
        state.param.watch(
            self._show, ["colour", "overlay", "paired", "show_anyway", "palette", "colour_range"]
        )
        self._show()

    def __panel__(self) -> pn.Column:
        parts = self._palette, self._range, self._reverse, self._names, self._second
        return pn.Column(*parts, sizing_mode="stretch_width")

    def _show(self, *_: Any) -> None:
        drawn = scene(self._state)
        lead = drawn.field or drawn.base
        numbers = lead.first if isinstance(lead, Pair) else lead
        names = [AUTOMATIC, *(theme.RAMPS if isinstance(lead, Numbers) else theme.CATEGORY_PALETTES)]
        self._showing = True
        chosen = self._state.palette if self._state.palette in names else AUTOMATIC
        self._palette.param.update(
            options=names, value=chosen, disabled=not isinstance(lead, Numbers | Categories)
        )
        if isinstance(numbers, Numbers):
            self._ends[0].value, self._ends[1].value = f"{numbers.low:.6g}", f"{numbers.high:.6g}"
        self._showing = False
        self._range.visible = self._second.visible = isinstance(numbers, Numbers)
        self._reverse.visible = isinstance(lead, Numbers)
        self._names.disabled = not isinstance(drawn.base, Categories)

    def _set_palette(self, event: Any) -> None:
        if not self._showing:
            self._state.palette = None if event.new == AUTOMATIC else event.new

    def _set_range(self, _: Any) -> None:
        if self._showing:
            return
        try:
            self._state.restore({"colour_range": [end.value for end in self._ends]})
        except ValueError:
            self._state.notify("A colour range needs two numbers, the first below the second.")


def export(state: "State", save: Callable[[str, bytes], None]) -> pn.Column:
    """`save` hands a file to the browser."""
    from dashboard.map import figure  # matplotlib takes a while to import

    kind = pmui.RadioButtonGroup(options=["PNG", "SVG", "PDF"], value="PNG", variant="outlined", **WIDE)
    width = pmui.TextInput(label="Width in pixels", value="2400", **WIDE)
    height = pmui.TextInput(label="Height in pixels", value="1800", **WIDE)

    async def draw(_: Any) -> None:
        suffix = kind.value.lower()
        size = [int(text) if (text := side.value.strip()[:9]).isdecimal() else 0 for side in (width, height)]
        state.notify("Drawing the figure…")
        try:
            save(
                f"{state.project.name}.{suffix}", await asyncio.to_thread(figure.render, state, suffix, *size)
            )
            state.notify("")
        except InputError as error:
            state.notify(str(error))

    download = pmui.Button(label="Download the figure", on_click=draw, **WIDE)
    size = pn.Row(width, height, styles={"gap": "8px"}, sizing_mode="stretch_width")
    return pn.Column(kind, size, download, sizing_mode="stretch_width")
