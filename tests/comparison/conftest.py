import json
from pathlib import Path

import pandas as pd
import pytest


@pytest.fixture(scope="session")
def from_r():
    return json.loads((Path(__file__).parent / "r_comparison.json").read_text())


@pytest.fixture
def cement(from_r):
    return pd.DataFrame(from_r["cement"])
