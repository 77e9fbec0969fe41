"""The Model panel: three views of the decoder against the inspected row."""

from functools import partial
from typing import Any

from dashboard.state import State
from dashboard.views.curves import Curves
from dashboard.views.loss_landscape import LossLandscape
from dashboard.views.section import Sections
from dashboard.views.surface import DataSpace

VIEWS = {"Spaghetti": Curves, "Parameter space": LossLandscape, "Data space": DataSpace}


class ModelPanel(Sections):
    def __init__(self, state: State, **params: Any) -> None:
        super().__init__(
            {title: partial(view, state) for title, view in VIEWS.items()}, **{"active": True} | params
        )
