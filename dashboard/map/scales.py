"""What a state asks to be drawn, and in which colours. The map, its legend and figures all start here."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from dashboard import theme
from dashboard.columns import ATYPICALITY, MAX_COLOURS, Column, number

if TYPE_CHECKING:
    from dashboard.state import State

MISSING_CODE = MAX_COLOURS
RAMP_STEPS = 63  # odd, so that zero has a step of its own in a diverging scale
PAIR_STEPS = 5
LEAST_CONTRAST = 0.1  # nats; a narrower colour range would make noise look like a finding


@dataclass(frozen=True)
class Plain:
    """One colour for every row."""

    palette: list[str]

    def codes(self, rows: np.ndarray) -> np.ndarray:
        return np.zeros(len(rows), np.uint8)


@dataclass(frozen=True)
class Categories:
    column: Column
    palette: list[str]

    def codes(self, rows: np.ndarray) -> np.ndarray:
        codes = self.column.values[rows]
        return np.where(codes < 0, MISSING_CODE, codes % MAX_COLOURS).astype(np.uint8)

    def entries(self, limit: int, search: str = "") -> tuple[list[tuple[int, str, str, int]], int]:
        """Code, name, colour and rows of up to `limit` categories, and how many more there are.

        They are in their own order if all fit, and otherwise the largest come first.
        """
        names, counts = self.column.categories or [], self.column.counts
        codes = np.flatnonzero(counts[:-1])
        if search := search.casefold():
            codes = np.array([code for code in codes.tolist() if search in names[code].casefold()], int)
        listed = codes if len(codes) <= limit else codes[np.argsort(-counts[codes], kind="stable")[:limit]]
        entries = [(c, names[c], self.palette[c % MAX_COLOURS], int(counts[c])) for c in listed.tolist()]
        return entries, len(codes) - len(listed)


@dataclass(frozen=True)
class Numbers:
    column: Column
    palette: list[str]
    low: float
    high: float

    def codes(self, rows: np.ndarray) -> np.ndarray:
        values, steps = self.column.values[rows], len(self.palette)
        with np.errstate(over="ignore"):
            codes = np.clip((values - self.low) * (steps / (self.high - self.low)), 0, steps - 1)
        codes[~np.isfinite(values)] = MISSING_CODE
        return codes.astype(np.uint8)

    def ticks(self) -> list[str]:
        """Low end, middle and high end. An end beyond which there are values says so."""
        digits = 2 - int(np.floor(np.log10(self.high - self.low)))
        values = np.linspace(self.low, self.high, 3).round(digits)
        low, middle, high = ticks = [number(value) for value in values]
        if len(set(ticks)) < 3:
            low, middle, high = (f"{value:.12g}" for value in values)
        least, largest = self.column.extremes or (self.low, self.high)
        below = least < self.low and self.column.key != ATYPICALITY
        return ["≤ " * below + low, middle, "≥ " * (largest > self.high) + high]


@dataclass(frozen=True)
class Pair:
    """Two numbers at once: `first` runs along the key and `second` up it."""

    first: Numbers
    second: Numbers
    palette: list[str]

    def codes(self, rows: np.ndarray) -> np.ndarray:
        first, second = self.first.codes(rows), self.second.codes(rows)
        return np.where(np.maximum(first, second) == MISSING_CODE, MISSING_CODE, second * PAIR_STEPS + first)


Scale = Plain | Categories | Numbers | Pair


@dataclass(frozen=True)
class Scene:
    base: Scale
    overlay: Numbers | Pair | None  # recolours every point
    atypical: Numbers | None  # colours the rows that are drawn on top
    withheld: list[Column]  # fields that were asked for, did not pass and are not drawn
    doubted: list[Column]  # fields that did not pass and are drawn all the same

    @property
    def field(self) -> Numbers | Pair | None:
        return self.overlay or self.atypical

    @property
    def warning(self) -> str:
        """The mark that goes over a field that did not pass."""
        return f"Do not read: {verdicts(self.doubted)}" if self.doubted else ""


def verdicts(fields: list[Column]) -> str:
    def verdict(field: Column) -> str:
        undecided = (field.certificate or {}).get("passed") is None
        return f"{field.title} " + ("could not be tested" if undecided else "did not pass its test")

    return "; ".join(map(verdict, fields))


def scene(state: "State") -> Scene:
    colour, overlay, paired = (
        key and state.column(key) for key in (state.colour, state.overlay, state.paired)
    )
    lead = overlay or colour  # the column that the range, the reversal and a second field apply to
    if not lead or lead.categories is not None or state.paired == lead.key:
        paired = None
    unproven = [column for column in (overlay, paired) if column and not column.readable]
    if not state.show_anyway:
        overlay, paired = (column if column and column.readable else None for column in (overlay, paired))

    def scale(column: Column) -> Numbers | Pair:
        if column is not lead or not paired:
            return _numbers(state, column, styled=column is lead)
        key = theme.pair_palette(PAIR_STEPS, state.dark)
        along = Numbers(column, key[:PAIR_STEPS], *(state.colour_range or _limits(column)))
        return Pair(along, Numbers(paired, key[::PAIR_STEPS], *_limits(paired)), key)

    base: Scale
    if not colour:
        base = Plain([theme.tokens(state.dark)["accent"]])
    elif colour.categories is not None:
        base = Categories(colour, colour.colours(state.palette))
    else:
        base = scale(colour)
    field = scale(overlay) if overlay else None
    on_top = field if isinstance(field, Numbers) and field.column.key == ATYPICALITY else None
    withheld, doubted = ([], unproven) if state.show_anyway else (unproven, [])
    return Scene(base, None if on_top else field, on_top, withheld, doubted)


def _limits(column: Column) -> tuple[float, float]:
    low, high = column.limits or (0.0, 1.0)
    if column.key.startswith("hidden:"):
        return 0.0, max(high, LEAST_CONTRAST)
    pad = 0.0 if low < high else max(abs(low), 1.0) / 2
    return low - pad, high + pad


def _numbers(state: "State", column: Column, styled: bool) -> Numbers:
    (low, high), name, part = _limits(column), "Viridis", (0.0, 1.0)
    if column.key.startswith("hidden:"):
        low, name = -high, theme.DIVERGING
    elif column.key == ATYPICALITY:
        low, high, name = min(state.threshold, 0.999), 1.0, "Heat"
    elif column.certificate:
        name = "Plasma"
    if styled:
        low, high = state.colour_range or (low, high)
        name = state.palette if state.palette in theme.RAMPS else name
    if name == theme.DIVERGING and low <= 0 <= high:  # zero stays neutral in a lopsided range
        reach = 2 * max(-low, high)
        part = (0.5 + low / reach, 0.5 + high / reach)
    if styled and state.reverse:
        part = (1 - part[0], 1 - part[1])
    return Numbers(column, theme.ramp(name, RAMP_STEPS, state.dark, part), low, high)
