"""Data space: the decoded map as a surface in three features, and the inspected row beside it."""

from functools import partial

import numpy as np

from dashboard import theme
from dashboard.columns import number
from dashboard.state import State
from dashboard.views.charts import shortened
from dashboard.views.decoder import decoder_of, inspected_row
from dashboard.views.section import Section
from dashboard.views.widgets import WIDE, Menu, Scene, Text, side_by_side
from flodr_core.analysis import Surface, data_space
from flodr_core.errors import InputError

RESOLUTION, STEPS = 56, 8


class DataSpace(Section):
    follows = ("row", "viewport", "colour", "palette")

    def __init__(self, state: State) -> None:
        super().__init__(state)
        self._axes: list[Menu] = []
        self._pickers = side_by_side()
        self._scene, self._caption = Scene(height=350, **WIDE), Text()
        self.body.extend([self._pickers, self._scene, self._caption])

    def compute(self) -> tuple[int, list[int], Surface, list[str]]:
        (row, position), decoder = inspected_row(self.state), decoder_of(self.project)
        if len(decoder.names) < 3:
            raise InputError("This view needs three features.")
        outputs = np.array([int(axis.value) for axis in self._axes] if self._axes else decoder.spanning)
        model, bounds = partial(decoder.decode, outputs=outputs, without=row), decoder.bounds(row)
        if self.state.viewport:
            bounds = np.reshape(self.state.viewport, (2, 2)).T.clip(bounds[:, :1], bounds[:, 1:])
        observed = decoder.observed(row, outputs)
        try:
            found = data_space(model, bounds, observed, resolution=RESOLUTION, starts=[position], steps=STEPS)
        except InputError:
            raise InputError("There is no data in this part of the map.") from None
        return row, outputs.tolist(), found, self._colours(found.grid)

    def draw(self, result: tuple[int, list[int], Surface, list[str]]) -> None:
        (row, outputs, found, colours), decoder = result, decoder_of(self.project)
        if not self._axes:
            titles = {str(j): name for j, name in enumerate(decoder.names)}
            self._axes = [
                Menu(self.state, f"{axis} axis", titles, str(j))
                for axis, j in zip("XYZ", outputs, strict=True)
            ]
            self._pickers.extend(self._axes)
            for axis in self._axes:
                axis.param.watch(self.refresh, "value")
        points = np.vstack([found.points.reshape(-1, 3), found.observed, found.nearest])
        low, high = np.nanmin(points, axis=0), np.nanmax(points, axis=0)
        # One scale for all three axes, or the nearest point would not look the nearest.
        size = float(np.linalg.norm(high - low)) or 1.0
        placed = [
            None if np.isnan(p[0]) else p.tolist() for p in ((points - (low + high) / 2) / size).round(4)
        ]
        origin, unit = (part[outputs] for part in decoder.scale)
        ends = (origin + unit * np.array([low, high])).T
        ends[np.abs(ends) < 1e-5 * size * unit[:, None]] = 0
        self._scene.scene = {
            "side": RESOLUTION,
            "points": placed[:-2],
            "colours": colours,
            "row": placed[-2],
            "nearest": placed[-1],
            "reach": ((high - low) / 2 / size).tolist(),
            "axes": [
                [shortened(decoder.names[j], 18), number(start), number(end)]
                for j, (start, end) in zip(outputs, ends, strict=True)
            ],
            "theme": theme.tokens(self.state.dark),
        }
        self._caption.write(
            "surface",
            name=self.project.row_names[row],
            distance=found.distance,
            standardized=decoder.standardized,
        )

    def _colours(self, positions: np.ndarray) -> list[str]:
        """Those of the nearest rows on the map, so that a sheet can be traced to its island."""
        colour = theme.tokens(self.state.dark)
        column = self.state.column(self.state.colour) if self.state.colour else None
        if column is None or not column.categories:
            return [colour["accent"]] * len(positions)
        cycle = column.colours(self.state.palette)
        codes = column.values[self.project.model.map_neighbours(positions, 1)[:, 0]]
        return [cycle[code % len(cycle)] if code >= 0 else colour["missing"] for code in codes.tolist()]
