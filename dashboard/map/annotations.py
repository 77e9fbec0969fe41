"""What is drawn over the points: names of categories, the inspected place, neighbours, a path and pins."""

from functools import lru_cache
from typing import TYPE_CHECKING, Any

import numpy as np

from dashboard.map.cloud import Size
from dashboard.map.raster import Marks
from dashboard.map.scales import Categories, Scale

if TYPE_CHECKING:
    from dashboard.state import State
    from flodr_core.data.project import Project

N_NEIGHBOURS = 15
PATH_STEPS = 10
MAX_NAMES = 40
PATCH = 40  # pixels
NAME_LENGTH = 28
SHOWN_BY = ("point", "row", "neighbours", "path", "pins")  # the parameters that `annotations` reads


@lru_cache(maxsize=256)
def input_neighbours(project: "Project", row: int) -> np.ndarray:
    return np.asarray(project.model.input_neighbours(row, min(N_NEIGHBOURS, project.n_rows - 1)))


def path_steps(path: list[list[float]]) -> np.ndarray:
    """Positions at equal distances along a line, from its start to its end."""
    points = np.array(path)
    along = np.append(0, np.cumsum(np.hypot(*np.diff(points, axis=0).T)))
    at = np.linspace(0, along[-1], PATH_STEPS)
    return np.column_stack([np.interp(at, along, axis) for axis in points.T])


def annotations(state: "State") -> dict[str, Any]:
    project = state.project
    ends = np.empty((0, 2))
    if state.neighbours and state.row is not None and state.point:
        ends = project.embedding[[state.row, *input_neighbours(project, state.row)]]
    return {
        "point": state.point,
        "neighbours": ends[np.isfinite(ends).all(axis=1)].tolist(),  # the row itself first
        "path": state.path,
        "steps": path_steps(state.path).tolist() if state.path else [],
        "pins": state.pins,
    }


def category_names(marks: Marks, scale: Scale, size: Size) -> list[dict[str, Any]]:
    """Each of the largest categories in view, named where it is densest. No two names overlap."""
    if not isinstance(scale, Categories) or not len(marks.rows):
        return []
    from scipy.ndimage import uniform_filter  # not before the first map

    codes, weights = scale.column.values[marks.rows], marks.levels + 0.1
    sizes = np.bincount(codes[codes >= 0], weights[codes >= 0], minlength=1)
    (x0, y0, x1, y1), (x, y) = marks.box, marks.positions()
    left, up = (x - x0) / (x1 - x0) * size[0], (y - y0) / (y1 - y0) * size[1]
    shape = size[1] // PATCH + 1, size[0] // PATCH + 1
    patches = (up // PATCH * shape[1] + left // PATCH).astype(np.intp)
    names: list[dict[str, Any]] = []
    taken: list[tuple[float, float, float]] = []
    for code in np.argsort(-sizes)[: min(MAX_NAMES, np.count_nonzero(sizes))]:
        own = np.flatnonzero(codes == code)
        text = shorten((scale.column.categories or [])[code], NAME_LENGTH)
        half_width = 3.6 * len(text) + 6
        density = np.bincount(patches[own], weights[own], shape[0] * shape[1])
        density *= uniform_filter(density.reshape(shape), mode="constant").ravel()  # the heart, not a knot
        for patch in np.argsort(-density)[: min(3, np.count_nonzero(density))]:
            there = own[patches[own] == patch]
            across = float(np.clip(left[there].mean(), half_width, size[0] - half_width))
            height = float(up[there].mean())
            if all(abs(across - a) > half_width + half or abs(height - b) > 20 for a, b, half in taken):
                taken.append((across, height, half_width))
                names.append(
                    {"x": x0 + across / size[0] * (x1 - x0), "y": float(y[there].mean()), "text": text}
                )
                break
    return names


def shorten(text: str, length: int) -> str:
    return text if len(text) <= length else text[: length - 1] + "…"
