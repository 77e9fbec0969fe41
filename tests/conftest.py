import pytest


def pytest_addoption(parser):
    parser.addoption("--device", default="cpu", help="the torch device for the core's tests, such as cuda")


@pytest.fixture(scope="session")
def device(request):
    return request.config.getoption("--device")
