import numpy as np
import pandas as pd
import pytest

import quasireport as qr
from quasireport.evidence import Resampling
from quasireport.evidence.units import find_units

DAYS = pd.to_datetime(["2024-03-02", "2023-12-31", "2024-02-13", "2024-02-03", "2024-02-13", "2024-10-01"])


def units_of(cells, role="time"):
    table = pd.DataFrame({"y": [1.0, 3, 2, 5, 4, 7], "x": np.arange(6.0), "when": cells})
    return find_units(qr.fit("y ~ x", table), Resampling(**{role: "When"}))


@pytest.mark.parametrize(
    "cells",
    [
        DAYS,
        DAYS.tz_localize("Asia/Tokyo"),
        DAYS.date,
        DAYS.to_period("D"),
        DAYS - DAYS[0],
        DAYS.strftime("%Y-%m-%d"),
        DAYS.strftime("%Y/%m/%d %H:%M"),
        DAYS.strftime("%Y年%m月%d日"),
        DAYS.strftime("%d.%m.%Y"),
        DAYS.strftime("%m/%d/%Y"),
        DAYS.strftime("%m/%d/%y"),
        DAYS.strftime("%d %b %Y"),
        [30, -1.5, 9, 2, 9, 100],
        pd.Categorical(list("xzaqab"), categories=list("zqaxb"), ordered=True),
    ],
)
def test_times_are_ordered_however_they_are_written(cells):
    assert units_of(cells).times.tolist() == [3, 0, 2, 1, 2, 4]


@pytest.mark.parametrize(
    ("cells", "role", "message"),
    [
        (["01/02/2024", "02/01/2024", "03/01/2024"] * 2, "time", "if the day comes first"),
        (["2024-01-01", "soon", "2024-01-03"] * 2, "time", "'soon'"),
        (["2024-01-01", None, "2024-01-03"] * 2, "time", "empty in row 2"),
        ([1, 2, np.nan] * 2, "time", "empty in row 3"),
        (["a", "b", None] * 2, "groups", "empty in row 3"),
    ],
)
def test_unusable_columns_are_refused(cells, role, message):
    with pytest.raises(qr.InputError, match=message):
        units_of(cells, role)


@pytest.mark.parametrize("form", [str, float])
def test_month_dot_year_is_a_date_and_not_a_decimal(form):
    cells = [*map(form, ["01.1960", "04.1959", "10.1959", "07.1959", "10.1959", "01.1961"])]
    assert units_of(cells).times.tolist() == [3, 0, 2, 1, 2, 4]


def test_hac_errors_need_the_rows_in_order_of_time():
    table = pd.DataFrame(np.random.default_rng(0).normal(size=(30, 2)), columns=["x", "y"]).assign(when=range(30))
    for ordered in (table, table[::-1]):
        assert find_units(qr.fit("y ~ x", ordered, covariance="HAC"), Resampling(time="when")).kind == "blocks"
    with pytest.raises(qr.InputError, match="Sort the table by 'when'"):
        find_units(qr.fit("y ~ x", table.sort_values("x"), covariance="HAC"), Resampling(time="when"))
