"""The classifiers whose mistakes can be studied, and their scores, shared by all tabs."""

import zlib
from dataclasses import dataclass
from functools import lru_cache
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from flodr_core.analysis import Mistakes, judge
from flodr_core.errors import InputError

if TYPE_CHECKING:
    from flodr_core.data.project import Project

TITLES = {"map": "Sees the map", "input": "Sees the input", "yours": "Your own"}


@dataclass(frozen=True)
class Judgement:
    classes: list[str]
    probabilities: np.ndarray
    mistakes: Mistakes


def classifiers(project: "Project") -> dict[str, list[str]]:
    """Label -> its classifiers, the one of most interest first."""
    found = {label: ["yours"] for label in project.predictions}
    for label in project.labels:
        if project.contrast(label).probabilities:
            found[label] = [*found.get(label, []), "input", "map"]
    return found


def judgement(project: "Project", label: str, classifier: str) -> Judgement:
    if classifier not in classifiers(project).get(label, []):
        raise InputError(f"This project has no classifier {classifier[:80]!r} of {label[:80]!r}.")
    # The user's probabilities can be replaced while the project is open.
    version = zlib.crc32(project.predictions[label][1].ravel().data) if classifier == "yours" else 0
    return _judgement(project, label, classifier, version)


def row_loss(project: "Project", label: str, classifier: str) -> np.ndarray:
    return judgement(project, label, classifier).mistakes.row_loss


@lru_cache(maxsize=16)
def _judgement(project: "Project", label: str, classifier: str, version: int) -> Judgement:
    if classifier == "yours":
        classes, probabilities = project.predictions[label]
        codes = pd.Categorical(project.metadata[label]).set_categories(classes).codes
    else:
        contrast = project.contrast(label)
        classes, codes, probabilities = contrast.classes, contrast.codes, contrast.probabilities[classifier]
    return Judgement(classes, probabilities, judge(codes, probabilities))
