"""A view as marks: one for each occupied cell of a grid, whatever the number of rows or categories.

The browser and the figure both draw a mark as a disc. Its level picks its opacity and radius: level 0
is a row outside the selection, and levels 1 to 7 rise with the number of rows in the cell.
"""

from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any

import numpy as np

from dashboard import theme
from dashboard.map.cloud import Box, Cloud, Size, all_rows, atypical_rows, fit
from dashboard.map.scales import MISSING_CODE, Scale, Scene

if TYPE_CHECKING:
    from dashboard.state import State

LEVELS = 7
SKIP = 63  # the longest step from one mark to the next that fits in six bits


@dataclass(frozen=True)
class Budget:
    cells: int
    marks: int
    atypical_marks: int


# Two bytes a mark, a third for an overlay, and two for every 63 empty cells: under 290 kB in all.
SCREEN = Budget(cells=700_000, marks=85_000, atypical_marks=35_000)
PRINT = Budget(cells=6_000_000, marks=600_000, atypical_marks=600_000)


@dataclass(frozen=True)
class Marks:
    box: Box
    grid: Size
    cells: np.ndarray
    rows: np.ndarray
    levels: np.ndarray
    alphas: list[float]  # by level
    radii: list[float]  # by level, in pixels

    def positions(self) -> tuple[np.ndarray, np.ndarray]:
        (x0, y0, x1, y1), (width, height) = self.box, self.grid
        up, along = np.divmod(self.cells, width)
        return x0 + (along + 0.5) * ((x1 - x0) / width), y0 + (up + 0.5) * ((y1 - y0) / height)


@dataclass(frozen=True)
class Layer:
    marks: Marks
    scale: Scale
    opacity: float


class Raster:
    """Makes the layers of one state, and keeps what a mere change of colour would leave the same."""

    def __init__(self, state: "State", budget: Budget = SCREEN, finest: float = 1.0) -> None:
        """`finest` is the side of the smallest cell, in pixels."""
        self.state, self.budget, self._finest = state, budget, finest
        self._kept: dict[str, tuple[tuple[Any, ...], Any]] = {}
        self._coarseness = 0.0  # of the last grid: neighbouring views need much the same

    def box(self, size: Size) -> Box:
        return fit(self.state.viewport or all_rows(self.state.project).extent, size)

    @property
    def visible(self) -> Cloud:
        mask = self.state.visible
        return self._keep("visible", (mask,), lambda: all_rows(self.state.project).only(mask))

    @property
    def selected(self) -> Cloud | None:
        inputs = (self.state.selection, self.state.second_selection, self.visible)
        return self._keep(
            "selected", inputs, lambda: self.visible.only(self._lit()) if len(inputs[0]) else None
        )

    def _lit(self) -> np.ndarray:
        """The selection, and the rows that it is compared with."""
        return self.state.mask(self.state.selection) | self.state.mask(self.state.second_selection)

    @property
    def atypical(self) -> Cloud:
        project, threshold, mask = self.state.project, self.state.threshold, self.state.visible
        return self._keep(
            "atypical",
            (threshold, mask),
            lambda: Cloud.of(project, atypical_rows(project, threshold)).only(mask),
        )

    def layers(self, scene: Scene, size: Size) -> list[Layer]:
        """From the bottom up. An overlay fades the colours beneath it, so that they do not tint it."""
        box, opacity = self.box(size), self.state.opacity
        points = self._keep(
            "points", (box, size, self.visible, self.selected), lambda: self._points(box, size)
        )
        if scene.overlay:
            # Larger and more solid, so that the points close up into a field in the key's own colours.
            radii = [radius + 0.7 / (1 + abs(radius - 2)) for radius in points.radii]
            field = replace(points, radii=radii, alphas=[0.4 + 0.6 * alpha for alpha in points.alphas])
            return [Layer(points, scene.base, 1 - opacity), Layer(field, scene.overlay, opacity)]
        if scene.atypical:
            on_top = self._on_top(box, size, points.radii[1])
            return [Layer(points, scene.base, 1 - 0.8 * opacity), Layer(on_top, scene.atypical, opacity)]
        return [Layer(points, scene.base, 1.0)]

    def _points(self, box: Box, size: Size) -> Marks:
        limit = self.budget.marks
        grid, cells, counts, rows = self._occupied(self.visible, box, size, limit, self._coarseness)
        cell_size = size[0] / grid[0]
        self._coarseness = cell_size * np.sqrt(len(cells) / (0.85 * limit))
        radius = float(np.clip(0.25 * np.sqrt(size[0] * size[1] / max(counts.sum(), 1)), 0.72 * cell_size, 5))
        peak = max(float(np.quantile(counts[::7], 0.98)) if len(cells) else 0, 3)
        if self.selected is not None:
            selected_counts, selected_rows = self.selected.aggregate(box, grid)
            counts = selected_counts[cells]
            rows = np.where(counts > 0, selected_rows[cells], rows)
        level_of = 1 + np.rint((LEVELS - 1) * np.log(np.arange(1, int(peak) + 1)) / np.log(int(peak)))
        levels = np.append(0, level_of).astype(np.uint8).take(counts, mode="clip")
        # A lone row must be faint where cells hold crowds, and solid where every disc is one row.
        faintest = float(np.clip(0.45 + 0.13 * radius - 0.07 * np.log2(peak / 3), 0.28, 0.85))
        alphas = [faintest, *np.linspace(faintest, 1, LEVELS).tolist()]
        return Marks(box, grid, cells, rows.astype(np.int32), levels, alphas, [radius] * (LEVELS + 1))

    def _on_top(self, box: Box, size: Size, radius: float) -> Marks:
        """Here the level is the row's rank in strangeness, so the strangest are largest and uppermost."""
        cloud = self.atypical
        ranked = Cloud(np.arange(len(cloud), dtype=np.int32), cloud.x, cloud.y)
        grid, cells, _, ranks = self._occupied(ranked, box, size, self.budget.atypical_marks)
        rows = cloud.rows[ranks.astype(np.intp)]
        levels = (1 + ranks * LEVELS // max(len(cloud), 1)).astype(np.uint8)
        if len(self.state.selection):
            levels *= self._lit()[rows]
        least = max(radius, float(np.clip(0.1 * np.sqrt(size[0] * size[1] / max(len(cells), 1)), 0.9, 2.4)))
        radii = [least, *np.linspace(least, 1.6 * least, LEVELS).tolist()]
        return Marks(box, grid, cells, rows, levels, [1.0] * (LEVELS + 1), radii)

    def _occupied(
        self, cloud: Cloud, box: Box, size: Size, limit: int, cell_size: float = 0.0
    ) -> tuple[Size, np.ndarray, np.ndarray, np.ndarray]:
        """A grid with at most `limit` occupied cells, and those cells with their counts and rows."""
        finest = max(self._finest, np.sqrt(size[0] * size[1] / self.budget.cells))
        cell_size = max(finest, cell_size if len(cloud.between(box[1], box[3])) > limit else 0)
        while True:
            grid = max(int(size[0] / cell_size), 1), max(int(size[1] / cell_size), 1)
            counts, rows = cloud.aggregate(box, grid)
            cells = np.flatnonzero(counts > 0)
            if len(cells) <= limit:
                return grid, cells, counts[cells], rows[cells]
            cell_size *= 1.1 * (len(cells) / limit) ** 0.7  # coarser cells are more often occupied

    def _keep(self, name: str, inputs: tuple[Any, ...], make: Any) -> Any:
        before, value = self._kept.get(name, ((), None))
        if len(before) != len(inputs) or not all(map(_same, before, inputs)):
            value = make()
            self._kept[name] = inputs, value
        return value


def _same(a: Any, b: Any) -> bool:
    return a is b or (isinstance(a, tuple | float) and a == b)


def colour_table(scale: Scale, dark: bool) -> np.ndarray:
    """RGB by code: first for the selected rows, then, faded, for the others. Shape (2, 128, 3)."""
    missing, canvas = theme.to_rgb([theme.tokens(dark)[name] for name in ("missing", "canvas")])
    full = np.tile(missing, (MISSING_CODE + 1, 1))
    full[: len(scale.palette)] = theme.to_rgb(scale.palette)
    return np.stack([full, 0.12 * full + 0.16 * missing + 0.72 * canvas]).astype(np.uint8)


def encode(layers: list[Layer], dark: bool) -> list[dict[str, Any]]:
    """Layers for the browser.

    A mark is 16 bits: its level (3), its colour code (7) and its step from the last cell (6), where
    63 is a step with no mark. A layer that recolours the one beneath sends only its codes.
    """
    encoded = []
    for at, layer in enumerate(layers):
        marks, codes = layer.marks, layer.scale.codes(layer.marks.rows)
        entry: dict[str, Any] = {
            "colours": colour_table(layer.scale, dark).tobytes(),
            "opacity": layer.opacity,
        }
        entry |= {"grid": marks.grid, "alphas": marks.alphas, "radii": marks.radii}
        if at and marks.cells is layers[at - 1].marks.cells:
            encoded.append(entry | {"codes": codes.tobytes()})
            continue
        skips, steps = np.divmod(np.diff(marks.cells, prepend=0).astype(np.int32), SKIP)
        words = np.full(len(codes) + skips.sum(), SKIP, "<u2")
        words[np.cumsum(skips + 1) - 1] = marks.levels.astype("<u2") << 13 | codes.astype("<u2") << 6 | steps
        encoded.append(entry | {"marks": words.tobytes()})
    return encoded
