"""A project with a user's classifier of 121 classes, whose mistakes are planted."""

import shutil
from functools import cache

import numpy as np
import pandas as pd

from tests.dashboard.projects import MARKUP

SPECIES = [f"species {i:03}" for i in range(120)] + [f"species 060 {MARKUP} $$x^2$$"]
PER_CLASS = 20
WORST, TAKEN_FOR, WRONG = 40, 120, 15  # this many rows of one class are taken for another
NEVER_PREDICTED = 7
MISPLACED = 1  # a row on the left island with the input of the right one
ISLANDS = np.array([[-6.0, 0.0], [6.0, 0.0]])


def truth():
    """Each row's class, and its probabilities."""
    codes = np.repeat(np.arange(len(SPECIES)), PER_CLASS)
    probabilities = np.full((len(codes), len(SPECIES)), 0.1 / 120)
    guess = codes.copy()
    guess[np.flatnonzero(codes == WORST)[:WRONG]] = TAKEN_FOR
    probabilities[np.arange(len(codes)), guess] = 0.9
    unsure = codes == NEVER_PREDICTED
    probabilities[unsure] = 0.1 / 119
    probabilities[unsure, NEVER_PREDICTED] = 0.4
    probabilities[unsure, 8 + np.arange(PER_CLASS) % 2] = 0.5 + 0.1 / 119
    probabilities[WORST * PER_CLASS + 3, WORST] = 1e-6
    return codes, probabilities / probabilities.sum(axis=1, keepdims=True)


@cache
def _original(folder):
    from flodr_core import FloDR, Project

    rng = np.random.default_rng(0)
    codes, probabilities = truth()
    island, side = (np.arange(len(codes)) >= 1200).astype(int), rng.integers(2, size=len(codes))
    Y = ISLANDS[island] + rng.uniform(-3, 3, (len(codes), 2))
    X = np.column_stack([Y, 0.3 * rng.normal(size=(len(codes), 3))])
    X[:, 2] += side - 0.5
    Y[MISPLACED], X[MISPLACED] = ISLANDS[0], [*ISLANDS[1], 0, 0, 3]
    metadata = {
        "island": np.array(["west", "east"])[island],
        "species": np.array(SPECIES)[codes],
        "side": np.array(["left", "right"])[side],
        "depth": X[:, 3],
    }
    model = FloDR(max_iter=60, verbose=False).fit(X, layout=Y)
    predictions = {"species": pd.DataFrame(probabilities, columns=SPECIES)}
    return Project.create(folder / "planted.flodr", model, pd.DataFrame(metadata), predictions=predictions)


def planted(tmp_path_factory):
    """A copy that may be written to."""
    original = _original(tmp_path_factory.getbasetemp())
    return type(original).open(
        shutil.copytree(original.path, tmp_path_factory.mktemp("copy") / "planted.flodr")
    )
