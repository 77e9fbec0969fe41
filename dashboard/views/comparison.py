"""What the selected rows are compared with."""

from dataclasses import dataclass
from functools import lru_cache
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from dashboard.state import State
from flodr_core.analysis import Differences, Moments, differences
from flodr_core.errors import InputError

if TYPE_CHECKING:
    from flodr_core.data.project import Project

#: The parameters of the state that a comparison depends on.
COMPARED = ("selection", "second_selection", "hidden", "kept")
MAX_CLASSES = 256


@dataclass(frozen=True)
class Comparison:
    project: "Project"
    rows: np.ndarray
    against: np.ndarray | None  # None is every other row
    other: str  # what the page calls them

    @classmethod
    def of(cls, state: State) -> "Comparison":
        """Against the second selection if there is one, else against the other rows that the filters show."""
        rows, visible = state.selection, state.visible
        if len(state.second_selection):
            return cls(state.project, rows, state.second_selection, "second selection")
        against = None if visible is None else np.flatnonzero(visible & ~state.mask(rows))
        return cls(state.project, rows, against, "rest")

    @property
    def n_other(self) -> int:
        return self.project.n_rows - len(self.rows) if self.against is None else len(self.against)

    def differences(self) -> Differences:
        return differences(self.project.shown_matrix, self.rows, self.against, all_rows(self.project))

    def ranked_features(self) -> pd.DataFrame:
        """Every feature, largest effect first."""
        found = self.differences()
        table = pd.DataFrame({"feature": self.project.shown_features, **vars(found)})
        return table.rename(columns={"effect": "cohens_d"}).iloc[found.order]


@lru_cache(maxsize=16)
def all_rows(project: "Project") -> Moments:
    return Moments.of(project.shown_matrix)


def pixel_shape(project: "Project") -> tuple[int, ...] | None:
    """The shape of a picture, if the features are its pixels."""
    pictures = project.as_pictures(project.X[:1])
    return None if pictures is None else pictures.shape[1:]


def selected_rows(state: State) -> np.ndarray:
    if not len(state.selection):
        raise InputError("No rows are selected.")
    return state.selection


def label_titles(state: State, most_classes: float = np.inf) -> dict[str, str]:
    """Key -> title of the columns that have classes."""
    metadata = state.project.metadata
    classes = {
        f"meta:{name}": kind.categories
        for name, kind in metadata.dtypes.items()
        if isinstance(kind, pd.CategoricalDtype)
    }
    classes |= {key: column.categories or () for key, column in state.extra_columns.items()}
    return {
        key: title for key, title in state.titles().items() if 0 < len(classes.get(key, ())) <= most_classes
    }
