import os

import pytest

os.environ.setdefault("MPLBACKEND", "agg")
if "PYTEST_XDIST_WORKER" in os.environ:  # the workers already fill the cores
    os.environ.setdefault("OMP_NUM_THREADS", "1")


def pytest_addoption(parser):
    parser.addoption("--device", default="cpu", help="the torch device for the core's tests, such as cuda")


@pytest.fixture(scope="session")
def device(request):
    return request.config.getoption("--device")
