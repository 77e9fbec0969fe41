from functools import partial

import pytest

from flodr_core import FloDR
from tests.generators import islands


@pytest.fixture(scope="session")
def make(device):
    return partial(FloDR, device=device, verbose=False)


@pytest.fixture(scope="session")
def model(make):
    return make(max_iter=150).fit(islands(3000)[0])
