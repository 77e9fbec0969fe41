"""A project's decoder as a model: positions are its parameters, and features its outputs."""

from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import TYPE_CHECKING

import numpy as np
from scipy import linalg

from dashboard.state import State
from dashboard.views.comparison import all_rows, pixel_shape
from flodr_core.analysis import Moments
from flodr_core.errors import InputError

if TYPE_CHECKING:
    from flodr_core.data.project import Project

SAMPLED_ROWS = 200


@dataclass(frozen=True, eq=False)
class Decoder:
    """Outputs are the shown features where positions decode to them, else the fitted ones."""

    project: "Project"

    @property
    def names(self) -> list[str]:
        return self.project.shown_features if self.project.decodes_to_shown else self.project.features

    @cached_property
    def standardized(self) -> bool:
        return bool(self.project.info()["parameters"].get("standardize"))

    @cached_property
    def scale(self) -> tuple[np.ndarray, np.ndarray]:
        """Origin and unit of each output in which the fit measured distance."""
        if not self.standardized:
            return np.zeros(len(self.names)), np.ones(len(self.names))
        moments = all_rows(self.project) if self.project.decodes_to_shown else Moments.of(self.project.X)
        return moments.mean, np.sqrt(np.where(moments.variance > 0, moments.variance, 1))

    @cached_property
    def placed(self) -> np.ndarray:
        """Up to 20,000 of the rows on the map, in random order."""
        rows = np.flatnonzero(np.isfinite(self.project.embedding).all(axis=1))
        return np.random.default_rng(0).choice(rows, min(len(rows), 20_000), replace=False)

    @cached_property
    def variation(self) -> np.ndarray:
        """Centred outputs at positions all over the map."""
        decoded = self.decode(self.project.embedding[self.placed[:SAMPLED_ROWS]], slice(None))
        return np.nan_to_num(decoded - np.nanmean(decoded, axis=0))

    @cached_property
    def most_varied(self) -> np.ndarray:
        return np.argsort(-self.variation.var(axis=0), kind="stable")

    @cached_property
    def scan_line(self) -> np.ndarray | None:
        """If the outputs are pixels, the line of them that varies most over the map."""
        if (shape := pixel_shape(self.project)) is None:
            return None
        lines = np.arange(len(self.names)).reshape(*shape[:2], -1)[:, :, 0]
        return lines[self.variation.var(axis=0)[lines].sum(axis=1).argmax()]

    @cached_property
    def spanning(self) -> list[int]:
        """Three outputs that vary over the map, each in a way that those before it do not."""
        candidates = self.most_varied[:300]
        return candidates[linalg.qr(self.variation[:, candidates], mode="r", pivoting=True)[1][:3]].tolist()

    def bounds(self, row: int) -> np.ndarray:
        """[(x0, x1), (y0, y1)] of the map without its few far outliers, unless `row` is one."""
        embedding = self.project.embedding
        corners = [*np.quantile(embedding[self.placed], [0.0005, 0.9995], axis=0), embedding[row]]
        low, high = np.nanmin(corners, axis=0), np.nanmax(corners, axis=0)
        margin = 0.03 * (high - low).max()
        return np.column_stack([low - margin, high + margin])

    def decode(
        self, positions: np.ndarray, outputs: np.ndarray | slice, without: int | None = None
    ) -> np.ndarray:
        """NaN away from the data. A row that is being judged is left out, or it would decode to itself."""
        model, (origin, unit) = self.project.model, self.scale
        values = np.full((len(positions), len(unit[outputs])), np.nan)
        if (there := model.on_data(positions)).any():
            decoded = model.inverse_transform(positions[there], leave_out=without)
            values[there] = (self.project.to_shown(decoded, outputs) - origin[outputs]) / unit[outputs]
        return values

    def observed(self, row: int, outputs: np.ndarray) -> np.ndarray:
        values = (self.project.shown_matrix if self.project.decodes_to_shown else self.project.X)[[row]]
        values = values if isinstance(values, np.ndarray) else values.toarray()
        origin, unit = self.scale
        return ((values[0] - origin) / unit)[outputs]

    def loss(self, row: int, positions: np.ndarray) -> np.ndarray:
        """How far the decoding at each position is from the row, in the spread's units."""
        losses = np.full(len(positions), np.nan)
        if (there := self.project.model.on_data(positions)).any():
            losses[there] = np.sqrt(self.project.model.decoding_loss(row, positions[there]))
        return losses


@lru_cache(maxsize=16)
def decoder_of(project: "Project") -> Decoder:
    return Decoder(project)


def inspected_row(state: State) -> tuple[int, np.ndarray]:
    """The row and its position."""
    if (row := state.row) is None:
        raise InputError("Click a point on the map to see how the decoder fits that row.")
    position = np.asarray(state.project.embedding[row], np.float64)
    if np.isnan(position).any():
        raise InputError("This row has no position on the map.")
    return row, position
