"""Dated series: their adoption, their trend and seasons, their intervals and their forecasts."""

import numpy as np
import pandas as pd
import pytest
from scipy.signal import lfilter

import quasireport as qr
from quasireport.families.common.autoregression import Autoregression
from quasireport.sample.calendar import SEASONS

MONTHS = pd.date_range("1949-01", periods=151, freq="MS")
FORMS = {form: MONTHS.strftime(form) for form in ("%Y-%m", "%b %Y", "%Y-%m-%d", "%d/%m/%Y", "%m/%d/%Y", "%YM%m")}
FORMS |= {form: MONTHS.strftime(form).astype(float) for form in ("%Y%m", "%Y%m%d", "%m.%Y")}
FORMS |= {"stamps": MONTHS, "periods": MONTHS.to_period(), "decimals": (1949 + np.arange(151) / 12).round(2)}


def errors(count, correlation, seed=0):
    return lfilter([1], [1, -correlation], np.random.default_rng(seed).normal(size=count))


def passengers():
    """They grow by 1% a month, and are highest in summer."""
    return 120 * np.exp(0.01 * np.arange(144) + 0.25 * np.sin((MONTHS.month[:144] - 4) / 1.91) + errors(144, 0.6) / 30)


def seen(model):
    return [(kind.kind, kind.column, kind.adopted) for kind in model.kinds]


@pytest.mark.parametrize("form", FORMS)
def test_dates_and_one_response_give_the_forecast_of_a_logarithm_a_trend_and_a_season(form):
    model = qr.compete(pd.DataFrame({"month": FORMS[form][:144], "n": passengers()}), "n").choose()
    x = np.column_stack([np.eye(12)[MONTHS.month - 1], (MONTHS - MONTHS[0]).days])
    expected = np.exp(x[-1] @ np.linalg.lstsq(x[:144], np.log(passengers()), rcond=None)[0])
    assert seen(model) == [("series", "month", True)]
    assert model.predict(pd.DataFrame({"month": FORMS[form][-1:]}))["median"].item() == pytest.approx(expected)


def test_the_document_says_so_and_its_saved_model_forecasts_from_a_date(tmp_path):
    contest = qr.compete(pd.DataFrame({"month": FORMS["%d/%m/%Y"][:144], "n": passengers()}), "n")
    report = qr.Report(contest, resampling=qr.Resampling(draws=40, folds=4))
    page, new = report.save(tmp_path / "r.html").read_text("utf-8"), pd.DataFrame({"month": ["01/07/1961"]})
    assert all(words in page for words in ("--time month --date-order dmy", "--independent", "earlier rows alone"))
    forecast = contest.choose().predict(pd.DataFrame({"month": ["Jul 1961"]}))
    pd.testing.assert_frame_equal(qr.load(report.save(tmp_path / "r.json")).predict(new), forecast)


@pytest.mark.parametrize(
    ("spacing", "count", "terms"),
    [
        ("YS", 30, []),
        ("QS", 30, ["quarter"]),
        ("MS", 18, []),
        ("W", 120, ["month"]),
        ("B", 60, ["weekday"]),
        ("D", 800, ["month", "weekday"]),
        ("h", 100, ["hour"]),
        ("30min", 700, ["weekday", "hour"]),
    ],
)
def test_the_spacing_and_the_length_decide_the_seasons_on_offer(spacing, count, terms):
    table = pd.DataFrame({"at": pd.date_range("2020-01-01", periods=count, freq=spacing), "y": errors(count, 0)})
    assert {*qr.compete(table, "y").sample.predictors} == {"trend", *terms}


def test_a_season_that_does_not_pay_is_dropped_from_a_count():
    days = pd.date_range("2020-01-01", periods=800)
    y = np.random.default_rng(0).poisson(np.where(days.day_of_week == 0, 3, 1))
    table = pd.DataFrame({"date": days, "day_name": days.day_name(), "year": days.year, "y": y})
    for named in (None, ["date"]):
        model = qr.compete(table, "y", named).choose()
        assert (model.link, [factor.name for factor in model.design.factors]) == ("ln", ["weekday"])
        # The table's own weekday and year are not needed.
        monday, tuesday = model.predict(pd.DataFrame({"date": ["2022-03-14", "2022-03-15"]}))["prediction"]
        assert (monday, tuesday) == pytest.approx((3, 1), rel=0.2)


@pytest.mark.parametrize(("stores", "covariance"), [(5, "AR1"), (40, "cluster")])
def test_a_panel_has_both_its_groups_and_its_dates(stores, covariance):
    own = np.repeat(5 * errors(stores, 0, seed=1), 36)
    table = pd.DataFrame({"store_id": np.repeat(np.arange(stores), 36), "month": np.tile(MONTHS[:36], stores)})
    model = qr.compete(table.assign(y=own + table.index % 36 / 4 + errors(len(own), 0.3)), "y").choose()
    assert seen(model) == [("grouped", "store_id", True), ("series", "month", True)]
    assert model.covariance.kind == covariance
    assert model.slopes.at["trend", "slope"] == pytest.approx(3, rel=0.1)


@pytest.mark.parametrize(("part", "steps"), [("month", 12), ("quarter", 4), ("period", 1)])
def test_years_and_their_parts_are_doubted_and_the_advice_gives_a_trend(part, steps):
    at = np.arange(48)
    table = pd.DataFrame({"year": 1970 + at // steps, part: 1 + at % steps, "y": at + errors(48, 0.5)})
    (kind,) = qr.compete(table, "y").choose().kinds
    assert (kind.kind, kind.column, kind.adopted) == ("series", "year", False)
    model = qr.compete(table, "y", **kind.accept).choose()
    assert (seen(model), model.covariance.kind) == ([("series", "date", True)], "AR1")
    assert model.predict(pd.DataFrame({"year": [1970 + 48 // steps], part: [1]}))["prediction"].item() == pytest.approx(
        48, abs=2
    )
    assert seen(qr.compete(table.assign(year=1970 + at // 2 % 9), "y").choose()) == []


def test_dates_of_birth_and_dates_in_no_order_are_no_series():
    rng = np.random.default_rng(0)
    dates = pd.Timestamp("1950") + pd.to_timedelta(rng.integers(0, 400, 300), "D")
    table = pd.DataFrame({"birth_date": dates.sort_values(), "joined": dates, "x": rng.normal(size=300)})
    assert seen(qr.compete(table.assign(y=table["x"] + rng.normal(size=300)), "y").choose()) == []


def test_the_analysts_own_terms_predictors_and_denial_stand():
    table = pd.DataFrame({"month": MONTHS[:144], "x": errors(144, 0), "n": passengers()})
    assert [*qr.compete(table, "n", derive=["t=years(month)"]).sample.predictors] == ["x", "t"]
    assert [*qr.compete(table, "n", ["x"]).sample.predictors] == ["x"]
    assert [*qr.compete(table, "n", independent=True).sample.predictors] == ["x"]
    assert [*qr.compete(table, "n", exclude=["season"], keep=["trend"]).sample.predictors] == ["x", "trend"]


def test_the_seasons_arithmetic_is_the_calendars():
    rng = np.random.default_rng(0)
    hours = pd.to_datetime(rng.integers(-2_000_000, 2_000_000, 5000), unit="h")
    days = ((hours - pd.Timestamp(0)) / pd.Timedelta(days=1)).to_numpy()
    for season, part in zip(SEASONS, (hours.quarter - 1, hours.month - 1, hours.day_of_week, hours.hour), strict=True):
        assert (season.position(days) == part).all()


def test_the_autoregressions_products_are_those_of_its_matrix():
    rng = np.random.default_rng(0)
    x, lags = rng.normal(size=(30, 3)), np.abs(np.subtract.outer(range(30), range(30)))
    matrix = np.where(lags == 0, 1, 0.4 * 0.8 ** (lags - 1.0))
    assert Autoregression(0.4, 0.8).products(x) == pytest.approx(x.T @ matrix @ x)


@pytest.mark.parametrize("copies", [1, 3])
def test_a_trends_standard_error_is_that_of_its_autocorrelated_errors(copies):
    """For long AR(1) errors with unit innovations, it is that of independent ones of size 1 / (1 − ρ)."""
    t = np.arange(4000.0)
    table = pd.DataFrame({"t": t, "y": errors(4000, 0.8)}).sample(frac=1, random_state=0)
    model = qr.fit("y ~ t", pd.concat([table] * copies), time="t", covariance="AR1")
    assert model.estimates[1].std_error == pytest.approx(5 / np.linalg.norm(t - t.mean()), rel=0.15)


def test_a_trend_that_explains_nearly_everything_does_not_restate_the_response():
    table = pd.DataFrame({"month": MONTHS, "y": np.arange(151) + errors(151, 0.5)})
    assert qr.compete(table, "y").sample.notices == ()


@pytest.mark.parametrize("dates", [["Jul 1961"], ["1 Jul 1961", "2 Jul 1961"], ["Jul 1, 1961"], ["1961 Q3", "1961 Q4"]])
def test_a_file_of_new_dates_alone_has_one_column(tmp_path, dates):
    (tmp_path / "new.csv").write_text("\n".join(["month", *dates, ""]), encoding="utf-8")
    assert qr.read_table(tmp_path / "new.csv").to_dict("list") == {"month": dates}
