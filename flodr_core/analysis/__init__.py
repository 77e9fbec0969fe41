"""Explanations of a selection, of a classifier's mistakes and of a model. Arrays in, arrays out."""

from flodr_core.analysis.hidden import HiddenDirections, hidden_directions
from flodr_core.analysis.mistakes import Confusion, Mistakes, interleave, judge
from flodr_core.analysis.model_views import (
    Landscape,
    Surface,
    data_space,
    parameter_space,
    spaghetti,
    squared_error,
    vary,
)
from flodr_core.analysis.moments import Moments, correlations
from flodr_core.analysis.selection import Differences, Distributions, differences, distributions, make_up

__all__ = [
    "Confusion",
    "Differences",
    "Distributions",
    "HiddenDirections",
    "Landscape",
    "Mistakes",
    "Moments",
    "Surface",
    "correlations",
    "data_space",
    "differences",
    "distributions",
    "hidden_directions",
    "interleave",
    "judge",
    "make_up",
    "parameter_space",
    "spaghetti",
    "squared_error",
    "vary",
]
