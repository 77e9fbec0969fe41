import shutil

import numpy as np
import pytest

from flodr_core import Project
from tests.data.samples import measurements, quick_model

AWKWARD = ["=SUM(A1:A9)", "+cmd|' /C calc'!A0", "@x", "-2+3", "-", "-1.5", "NA", None]


@pytest.fixture(scope="session")
def user_table():
    table = measurements(400).rename(columns={"length": "x", "mass": "y"})
    table["name"] = np.resize(np.array(AWKWARD, object), len(table))
    table["index"] = np.arange(len(table))[::-1]
    table["a/b"] = np.resize(["up", "down"], len(table))
    table["spread"] = np.resize(["wide", "narrow"], len(table))
    table["=evil()"] = "text"
    table.loc[[3, 399], "x"] = np.nan
    return table


@pytest.fixture(scope="session")
def fitted(user_table, tmp_path_factory):
    """A project of a table with awkward names and two incomplete rows. Tests must not change it."""
    folder = tmp_path_factory.mktemp("fitted")
    user_table.to_parquet(folder / "cells.parquet")
    return Project.fit(
        folder / "cells.flodr",
        folder / "cells.parquet",
        quick_model(),
        labels=["cell type", "a/b"],
        drop_missing=True,
    )


@pytest.fixture
def copy(fitted, tmp_path):
    return shutil.copytree(fitted.path, tmp_path / "copy.flodr")
