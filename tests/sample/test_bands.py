"""A column that is cut from the response is no predictor, and groups that merely differ are."""

import numpy as np
import pandas as pd
import pytest

import quasireport as qr


def left_out(table, **options):
    return {entry.column: entry.reason for entry in qr.compete(table, "y", **options).sample.left_out}


@pytest.fixture
def table():
    rng = np.random.default_rng(0)
    x = rng.normal(size=300)
    return pd.DataFrame({"x": x, "y": (7 + x + rng.normal(size=300)).round(2)})


@pytest.mark.parametrize(
    "cut",
    [
        lambda y: np.where(y <= 5.5, "low", "not low"),
        lambda y: (y > y.median()).astype(int),
        lambda y: pd.qcut(y, 5),
        lambda y: y.round().clip(5, 9).where(y.index % 50 != 0),
    ],
)
def test_bands_of_the_response_are_left_out_unless_they_are_asked_for(table, cut):
    table["band"] = cut(table.y)
    assert left_out(table) == {"band": "cut_from_response"}
    assert left_out(table, keep=["band"]) == {}


@pytest.mark.parametrize("rows", [30, 60, 200])
@pytest.mark.parametrize("apart", [3, 4, 5, 8])
def test_groups_that_happen_not_to_overlap_stay(rows, apart):
    for seed in range(10):
        rng, group = np.random.default_rng(seed), np.arange(rows) % 2
        table = pd.DataFrame({"x": rng.normal(size=rows), "group": group, "y": apart * group + rng.normal(size=rows)})
        assert left_out(table) == {}
