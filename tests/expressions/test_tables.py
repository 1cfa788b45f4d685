"""Expressions on whole tables: dates, ordered levels, gaps and series, in formulas as in derived columns."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import statsmodels.formula.api as smf

import quasireport as qr
from quasireport.saved import to_json

FILES = Path(__file__).parent / "files"


def table(name, **options):
    return qr.read_table(FILES / name, **options)


def reloaded(model, tmp_path):
    (tmp_path / "m.json").write_text(to_json(model), encoding="utf-8")
    return qr.load(tmp_path / "m.json")


def kept(data, condition, **options):
    return list(qr.fit("y ~ x", data, where=condition, **options).sample.rows - 1)


@pytest.fixture
def panel():
    rng = np.random.default_rng(3)
    data = pd.DataFrame({"g": np.repeat(list("abcd"), 15), "t": np.tile(range(15), 4), "x": rng.normal(size=60)})
    data["y"] = 2 * data.groupby("g").x.cumsum() + rng.normal(size=60)
    data["o"] = pd.Categorical(rng.choice(["lo", "mid", "hi"], 60), ["lo", "mid", "hi"], ordered=True)
    return data.sample(frac=1, random_state=1).reset_index(drop=True)


@pytest.mark.parametrize("stored", [False, True])
def test_parts_follow_the_clock_and_differences_the_instants(stored):
    data = table("meter.csv")
    first_day = data.start.str.startswith("2023-10-23")
    if stored:
        data["start"] = pd.to_datetime(data.start, utc=True).dt.tz_convert("Europe/Berlin")
    derive = ["open=(hour(start)>=8) & (hour(start)<18)", "step=start - lag(start)", "age=start - min(start)"]
    model = qr.fit("value ~ temp + open", data, derive=[*derive, "early=start < '2023-10-24'"], time="start")
    assert model.coefficients.estimate["open[T.True]"] == pytest.approx(7.97, abs=0.005)
    np.testing.assert_allclose(24 * model.sample.data.step[1:], 1)
    np.testing.assert_allclose(24 * model.sample.data.age, range(len(data)), atol=1e-6)
    assert list(model.sample.data.early) == list(first_day)


@pytest.mark.parametrize("form", ["%b-%y", "%m/%y"])
def test_months_are_not_days(form):
    data = table("months.csv")
    data["month"] = pd.to_datetime(data.month, format="%b-%y").dt.strftime(form)
    assert kept(data, "year(month) < 2022") == list(range(36))
    assert list(qr.fit("y ~ x", data, time="month").sample.dependence.times) == list(range(60))


def test_a_time_of_day_has_no_year(panel):
    data = panel.assign(at=[f"{hour}:30" for hour in panel.t])
    assert kept(data, "hour(at) < 5") == list(np.flatnonzero(panel.t < 5))
    with pytest.raises(qr.InputError, match="no date"):
        kept(data, "year(at) > 2000")


def test_dates_in_a_formula_and_the_order_that_the_model_remembers(tmp_path):
    data, new = table("dayfirst.csv"), table("dayfirst-new.csv")
    model = qr.fit("kwh ~ temp + years(date)", data)
    assert model.coefficients.estimate["years(date)"] == pytest.approx(110.1, abs=0.05)
    for predictor in (model, reloaded(model, tmp_path)):
        np.testing.assert_allclose(predictor.predict(new).prediction[:3], [272.95, 318.96, 320.45], atol=0.005)
    assert qr.validate(model, new, where="month(date) == 10").rows_used == len(new)
    assert model.predict(new[:0]).empty
    assert set(model.predict(new.assign(date=np.nan, temp=5)).flag) == {"missing value: years(date)"}
    swapped = table("dayfirst-new.csv", date_order="mdy")
    as_iso = new.assign(date=pd.to_datetime(new.date, format="%m/%d/%Y").astype(str))
    np.testing.assert_allclose(model.predict(swapped).prediction, model.predict(as_iso).prediction)
    assert model.predict(new, date_order="mdy").equals(model.predict(swapped))

    seasons = qr.fit("kwh ~ temp + C(month(date))", data)
    data["m"] = pd.to_datetime(data.date, dayfirst=True).dt.month
    np.testing.assert_allclose(seasons.coefficients.estimate, smf.ols("kwh ~ temp + C(m)", data).fit().params)
    assert "C(month(date))[T.2]" in seasons.coefficients.index


def test_the_analyst_settles_dates_that_read_two_ways(panel):
    months = pd.date_range("2019-01-01", periods=60, freq="MS")
    data = panel.assign(date=months.strftime("%d/%m/%Y"))
    with pytest.raises(qr.InputError, match="--date-order dmy"):
        qr.fit("y ~ days(date)", data)
    assert kept(data, "month(date) == 2", date_order="dmy") == [1, 13, 25, 37, 49]
    assert kept(data, "date in ['2019-01-02', '2020-01-01', '2021-01-03']", date_order="mdy") == [1, 12, 26]
    with pytest.raises(qr.InputError, match="Write a date as 2024-01-31"):
        kept(data, "date > '01/02/2020'", date_order="dmy")
    model = qr.fit("y ~ I(days(date) - days(min(date)))", data, date_order="dmy")
    slope, intercept = np.polyfit((months - months[0]).days, data.y, 1)
    assert model.predict({"date": ["01/02/2019"]}).prediction[0] == pytest.approx(intercept + 31 * slope)


def test_serial_numbers_are_not_dates(panel):
    with pytest.raises(qr.InputError, match="serial numbers, format the cells as dates"):
        qr.fit("y ~ years(date)", panel.assign(date=45000 + panel.t))
    compact = panel.assign(date=20101231 + 10_000 * panel.t)
    assert kept(compact, "year(date.astype(str)) > 2020") == kept(panel, "t > 10")


def test_a_comparison_beside_an_ampersand_needs_brackets():
    data = table("flags.csv")
    for slip in ("smoker == True & male == False", "k > 5 | smoker", "(smoker & male == False)"):
        with pytest.raises(qr.InputError, match="in brackets"):
            kept(data, slip)
    for text in ("(smoker == True) & (male == False)", "smoker == True and male == False", "(smoker & ~male) == True"):
        assert kept(data, text) == list(np.flatnonzero(data.smoker & ~data.male))


@pytest.mark.parametrize(
    "condition",
    ["dose <= 0.2", "0.2 == dose", "k.astype(str) != '10'", "(k // 2).astype(str) != '5'"],
)
def test_conditions_are_as_in_pandas(condition):
    frame = pd.read_parquet(FILES / "float32.parquet")
    expected = list(np.flatnonzero(eval(condition, {}, dict(frame.items()))))
    assert 0 < len(expected) < len(frame)
    assert kept(table("float32.parquet"), condition) == kept(frame, condition) == expected


def test_the_first_argument_of_std_is_the_axis(panel):
    assert qr.fit("y ~ x", panel, derive="s=x.std(0)").sample.data.s.iloc[0] == pytest.approx(panel.x.std())


def test_ordered_levels_compare_by_their_order_also_in_new_rows(panel, tmp_path):
    assert kept(panel, "o > 'lo'") == list(np.flatnonzero(panel.o > "lo"))
    model = reloaded(qr.fit("y ~ I(o >= 'mid')", panel), tmp_path)
    low, high = panel.y.groupby(panel.o >= "mid").mean()
    np.testing.assert_allclose(model.predict({"o": ["hi", "lo", "top"]}).prediction, [high, low, np.nan])
    with pytest.raises(qr.InputError, match="lo < mid < hi"):
        kept(panel, "o > 'low'")


def test_a_formula_counts_rows_within_groups_in_order_of_time(panel):
    series, ties = panel.sort_values("t").groupby("g"), {"groups": "g", "time": "t", "where": "t != 3"}
    own = panel.assign(total=series.x.cumsum(), before=series.x.shift(), step=series.y.diff())[panel.t != 3]
    for formula, plain in {"y ~ cumsum(x)": "y ~ total", "I(y - lag(y)) ~ x + lag(x)": "step ~ x + before"}.items():
        model = qr.fit(formula, panel, **ties)
        np.testing.assert_allclose(model.coefficients.estimate, smf.ols(plain, own).fit().params)
    assert len(qr.fit("y ~ where(t > 0, lag(x), 0) + x.diff().fillna(0)", panel, **ties).sample) == 56
    assert qr.compare(["y ~ x", "y ~ x + lag(x)"], panel, **ties).best.sample.rows.size == 52
    with pytest.raises(qr.InputError, match="a column with --derive"):
        qr.compete(panel, "y", ["x"], challengers=["y ~ lag(x)"]).challengers  # noqa: B018


def test_a_formula_can_ask_which_cells_are_empty(panel, tmp_path):
    data = panel.assign(x=panel.x.mask(panel.t < 3))
    model = qr.fit("y ~ isna(x) + where(isna(x), 0, x)", data)
    expected = smf.ols("y ~ x.isna() + x.fillna(0)", data).fit()
    np.testing.assert_allclose(model.coefficients.estimate, expected.params)
    np.testing.assert_allclose(reloaded(model, tmp_path).predict(data).prediction, expected.fittedvalues)
