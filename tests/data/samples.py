"""Small inputs that the tests of reading, storing and the command line share."""

import numpy as np
import pandas as pd
import pytest

from flodr_core import FloDR
from flodr_core.data.read import read_dataset
from flodr_core.errors import InputError
from tests.generators import islands

FEATURES = ["length", "IC50 (µM)", "mass"]


def measurements(n=60, seed=0):
    """Row names, three measurements, a text label and an integer label."""
    X, kinds = islands(n, 3, seed)
    table = pd.DataFrame(X.astype(float).round(4), columns=FEATURES)
    table.insert(0, "sample", [f"s{row}" for row in range(n)])
    table["cell type"] = np.array(["T cell", "B, naïve", "NK", "NA", "mono"])[kinds]
    table["donor"] = np.arange(n) % 3 + 1
    return table


def quick_model(**settings):
    return FloDR(max_iter=60, verbose=False, device="cpu", **settings)


def refusal(data, **options):
    """The message with which `data` is refused, which must be one line."""
    with pytest.raises(InputError) as caught:
        read_dataset(data, **options)
    assert "\n" not in str(caught.value)
    return str(caught.value)
