"""A column that was made from the response is no predictor, and one that merely follows it is."""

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


@pytest.mark.parametrize("log", [np.log, np.log10, np.log2, np.log1p, lambda y: np.log(y).round(2)])
def test_the_response_on_a_log_scale_is_left_out_either_way_round(table, log):
    table = table.assign(wage=np.exp(table.pop("y") / 2))
    table["LnWage"] = log(table["wage"])
    for response, twin in (("wage", "LnWage"), ("LnWage", "wage")):
        sample = qr.compete(table, response).sample
        assert [(entry.column, entry.reason) for entry in sample.left_out] == [(twin, "rescaled_response")]
        assert not qr.compete(table, response, keep=[twin]).sample.left_out


def test_a_law_or_a_lag_is_no_restatement(table):
    size = np.exp(np.cumsum(0.01 + 0.002 * table["x"]))
    assert not qr.compete(table.assign(size=size, lsize_1=np.log(size).shift()), "size").sample.left_out
    assert not qr.compete(table.assign(size=size, level=np.log(size)), "level").sample.left_out
