import numpy as np
import pandas as pd
import pytest
import statsmodels.formula.api as smf

import quasireport as qr

DAYS = pd.to_datetime(["2024-03-02", "2023-12-31", "2024-02-13", "2024-02-03", "2024-02-13", "2024-10-01"])


def dependence_of(cells, role="time"):
    table = pd.DataFrame({"y": [1.0, 3, 2, 5, 4, 7], "x": np.arange(6.0), "when": cells})
    return qr.fit("y ~ x", table, **{role: "When"}).sample.dependence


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
    assert dependence_of(cells).times.tolist() == [3, 0, 2, 1, 2, 4]


@pytest.mark.parametrize(
    ("cells", "role", "message"),
    [
        (["01/02/2024", "02/01/2024", "03/01/2024"] * 2, "time", "--date-order dmy if the day comes first"),
        (["2024-01-01", "soon", "2024-01-03"] * 2, "time", "'soon'"),
        (["2024-01-01", None, "2024-01-03"] * 2, "time", "empty in row 2"),
        ([1, 2, np.nan] * 2, "time", "empty in row 3"),
        (["a", "b", None] * 2, "groups", "empty in row 3"),
    ],
)
def test_unusable_columns_are_refused(cells, role, message):
    with pytest.raises(qr.InputError, match=message):
        dependence_of(cells, role)


@pytest.mark.parametrize("form", [str, float])
def test_month_dot_year_is_a_date_and_not_a_decimal(form):
    cells = [*map(form, ["01.1960", "04.1959", "10.1959", "07.1959", "10.1959", "01.1961"])]
    assert dependence_of(cells).times.tolist() == [3, 0, 2, 1, 2, 4]


def test_hac_errors_follow_the_time_column_whatever_the_order_of_the_rows():
    table = pd.DataFrame(np.random.default_rng(0).normal(size=(30, 2)), columns=["x", "y"]).assign(when=range(30))
    expected = smf.ols("y ~ x", table).fit(cov_type="HAC", cov_kwds={"maxlags": 3}).bse
    model = qr.fit("y ~ x", table.sort_values("x"), covariance="HAC", lags=3, time="when")
    np.testing.assert_allclose(model.coefficients.std_error, expected)
