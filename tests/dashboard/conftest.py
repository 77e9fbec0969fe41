import pytest

from dashboard.state import State
from tests.dashboard import projects


@pytest.fixture(scope="session")
def corners(tmp_path_factory):
    return projects.corners(tmp_path_factory.getbasetemp())


@pytest.fixture
def state(corners):
    return State(corners, colour="meta:corner")
