"""What the fields return. Free of torch, so that a stored project opens quickly."""

from dataclasses import dataclass
from typing import Any

import numpy as np

Certificate = dict[str, Any]


@dataclass(frozen=True)
class Contrast:
    """The hidden contrast of one label, in nats, with a value for every row."""

    field: np.ndarray
    """The held-out gap averaged over the 10 nearest rows of the second part."""
    painted: np.ndarray
    """The same gap, averaged over enough rows to be drawn."""
    certificate: Certificate
    classes: list[str]
    codes: np.ndarray
    """Each row's place in `classes`, or -1 where its label is missing."""
    probabilities: dict[str, np.ndarray]
    """Held-out class probabilities from the "map" and from the "input". Empty if nothing was trained."""
