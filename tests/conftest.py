import json
from pathlib import Path

import pandas as pd
import pytest

import quasireport as qr


def pytest_addoption(parser):
    parser.addoption("--reference-data", help="folder of public tables, NIST sets and answer keys")


@pytest.fixture(scope="session")
def reference_data(request):
    """The folder with tables/, nist/ and expected/, which cannot be redistributed."""
    folder = request.config.getoption("--reference-data")
    if folder is None:
        pytest.skip("needs --reference-data")
    return Path(request.config.invocation_params.dir, folder)


@pytest.fixture(scope="session")
def steam_contest():
    return qr.compete(qr.datasets.steam(), response="steam", transforms="paper")


@pytest.fixture
def plots():
    """Generated crop trials with a factor and weights. frozen/r_values.R made them."""
    return pd.read_csv(Path(__file__).parent / "frozen" / "plots.csv")


@pytest.fixture(scope="session")
def r_values():
    return json.loads((Path(__file__).parent / "frozen" / "r_values.json").read_text())
