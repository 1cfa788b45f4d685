from pathlib import Path

import pytest


def pytest_addoption(parser):
    parser.addoption("--reference-data", help="folder of public tables, NIST sets and answer keys")


@pytest.fixture(scope="session")
def reference_data(request):
    """The folder with tables/, nist/ and expected/, which cannot be redistributed."""
    folder = request.config.getoption("--reference-data")
    if folder is None:
        pytest.skip("needs --reference-data")
    return Path(folder)
