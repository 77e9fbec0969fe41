"""The features with the largest signed scores, as bars; and every score as a picture if they are pixels."""

from collections.abc import Callable

import holoviews as hv
import numpy as np
import panel as pn

from dashboard import theme
from dashboard.state import State
from dashboard.views.charts import Bars, Chart, styled
from dashboard.views.comparison import pixel_shape
from dashboard.views.widgets import side_by_side

PICTURE_SIZE = 130


class RankedFeatures(pn.viewable.Viewer):
    """A click on a feature colours the map by it."""

    def __init__(self, state: State, name: str, count: int = 10) -> None:
        super().__init__()
        self._state, self._listed = state, np.arange(0)
        self._shape = pixel_shape(state.project)
        self._count = min(count, 6) if self._shape else count
        self._bars = Bars(state, name, lambda place: self._colour_by(self._listed[place]))
        self._picture = Chart(state, f"{name}-pixels", self._click_pixel)
        self.layout = side_by_side(self._picture.pane, self._bars) if self._shape else self._bars.layout

    def __panel__(self) -> pn.viewable.Viewable:
        return self.layout

    def plot(self, scores: np.ndarray, describe: Callable[[int], str]) -> None:
        self._listed = listed = np.argsort(-np.abs(scores), kind="stable")[: self._count]
        ramp = theme.ramp(theme.DIVERGING, 33, self._state.dark)
        self._bars.plot_bars(
            [self._state.project.shown_features[j] for j in listed],
            scores[listed],
            [ramp[-5] if score > 0 else ramp[4] for score in scores[listed]],
            [f"{score:+z.2f}" for score in scores[listed]],
            [describe(j) for j in listed],
        )
        if self._shape:
            height, width = self._shape[:2]
            image = scores.reshape(height, width, -1).mean(axis=2)
            size = round(PICTURE_SIZE * min(1, height / width))
            reach = float(np.abs(image).max()) or 1.0
            pixels = styled(hv.Image(image, bounds=(0, -height, width, 0)), cmap=ramp, clim=(-reach, reach))
            self._picture.plot(
                pixels,
                size,
                xaxis=None,
                yaxis=None,
                equal=True,
                xlim=(0, width),
                ylim=(-height, 0),
            )

    def _click_pixel(self, x: float, y: float) -> None:
        if self._shape and 0 <= -y < self._shape[0] and 0 <= x < self._shape[1]:
            self._colour_by(np.ravel_multi_index((int(-y), int(x), 0)[: len(self._shape)], self._shape))

    def _colour_by(self, feature: int | np.integer) -> None:
        self._state.colour_by(f"feature:{feature}")
