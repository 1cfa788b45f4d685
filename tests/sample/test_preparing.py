"""Filters and derived columns give what the same steps give in pandas."""

import json
import re

import numpy as np
import pandas as pd
import pytest
import statsmodels.formula.api as smf

import quasireport as qr
from quasireport.saved import to_json


@pytest.fixture
def panel():
    """Five firms over twelve months, in no order."""
    rng = np.random.default_rng(3)
    months = pd.date_range("2020-01-13", periods=12, freq="31D").strftime("%d.%m.%Y")
    data = pd.DataFrame({"firm": np.repeat(list("abcde"), 12), "month": np.tile(months, 5)})
    data = data.assign(cost=rng.uniform(5, 9, 60), fuel=rng.uniform(1, 3, 60), x=rng.uniform(1, 9, 60))
    data["y"] = 2 + data.cost / data.fuel + 0.5 * data.x + rng.normal(0, 0.2, 60)
    return data.sample(frac=1, random_state=1)


def saved(model, tmp_path):
    (tmp_path / "m.json").write_text(to_json(model), encoding="utf-8")
    return qr.load(tmp_path / "m.json")


def test_filters_weights_and_derived_columns(panel):
    before = panel.copy()
    options = {"derive": ["r=cost/fuel # per unit", "s = r - mean(r)"], "weights": "1/x**2 # spread"}
    model = qr.fit("y ~ s + x", panel, where="r < 6 and firm != '#' # scope", drop_rows="7, 19-20 # fault", **options)
    own = panel.assign(r=panel.cost / panel.fuel, row=range(1, 61))
    own = own.assign(s=own.r - own.r.mean()).query("r < 6 and row not in (7, 19, 20)")
    expected = smf.wls("y ~ s + x", own, weights=own.x**-2).fit()
    np.testing.assert_allclose(model.coefficients[["estimate", "std_error"]].T, [expected.params, expected.bse])
    assert model.sample.rows.tolist() == own.row.tolist()
    assert model.result.resid.index.equals(own.index)
    pd.testing.assert_frame_equal(panel, before)
    data = json.loads(to_json(model))["data"]
    assert [(f["removed"], f["reason"]) for f in data["filters"]] == [(3, "fault"), (57 - len(own), "scope")]
    assert [(c["name"], c["reason"]) for c in data["derived"]] == [("r", "per unit"), ("s", None), ("1/x**2", "spread")]


def test_new_rows_get_the_same_columns_and_none_is_filtered(panel, tmp_path):
    derive = {"z": "standardize(cost/fuel)", "t": "month - min(month)", "big": "x > median(x)"}
    model = qr.fit("y ~ z + t + big", panel, derive=derive, where="x > 2", weights="1/x")
    dates, ratio = pd.to_datetime(panel.month, dayfirst=True), panel.cost / panel.fuel
    own = panel.assign(z=(ratio - ratio.mean()) / ratio.std(ddof=0), t=(dates - dates.min()).dt.days)
    own["big"] = own.x > own.x.median()
    fitted = smf.wls("y ~ z + t + big", own[own.x > 2], weights=1 / own.x[own.x > 2]).fit()
    new = own[(dates > "2020-08") & (own.x < 4)]
    expected = fitted.get_prediction(new, weights=1 / new.x).summary_frame()[["mean", "obs_ci_lower"]]
    assert (new.x < 2).any()
    for predictor in (model, saved(model, tmp_path)):
        np.testing.assert_allclose(predictor.predict(new[panel.columns])[["prediction", "lower"]], expected)


def test_lags_follow_groups_and_time(panel, tmp_path):
    model = qr.fit("y ~ before + step", panel, derive=["before=lag(y)", "step=diff(x)"], groups="firm", time="month")
    series = panel.iloc[np.argsort(pd.to_datetime(panel.month, dayfirst=True))].groupby("firm")
    own = panel.assign(before=series.y.shift(), step=series.x.diff())
    expected = smf.ols("y ~ before + step", own).fit()
    np.testing.assert_allclose(model.coefficients.estimate, expected.params)
    assert [entry["rows_removed"] for entry in json.loads(to_json(model))["data"]["derived"]] == [5, 5]
    np.testing.assert_allclose(saved(model, tmp_path).predict(panel).prediction, expected.predict(own))
    given = own.dropna()[["before", "step"]].iloc[:1]
    np.testing.assert_allclose(model.predict(given).prediction, expected.predict(given))


def test_bad_cells_in_new_rows_cost_only_their_rows(panel):
    model = qr.fit("y ~ r", panel, derive=["r=cost/fuel", "unused=x*2"])
    flags = model.predict(pd.DataFrame({"cost": [6, "?!", 6], "fuel": [2, 2, 0]})).flag
    assert flags.tolist() == ["", "missing value: r", "infinite value: r"]
    with pytest.raises(qr.InputError, match=r"needs r = cost/fuel.* no column 'fuel'"):
        model.predict(panel[["cost"]])


def test_a_rank_is_not_taken_anew_among_new_rows(panel):
    with pytest.raises(qr.InputError, match="cannot continue a rank"):
        qr.fit("y ~ place", panel, derive="place=rank(x)").predict(panel)


def test_a_response_is_not_explained_by_its_own_sources(panel):
    derive = ["r=cost/fuel", "l=log(r)", "load=fuel*x", "before=lag(l)"]
    sample = qr.compete(panel, "l", derive=derive, exclude=["firm", "month"], independent=True).sample
    assert sample.predictors == ["x", "y", "before"]
    assert {e.column for e in sample.left_out if e.reason == "shares_response"} == {"cost", "fuel", "r", "load"}
    assert "fuel" in qr.compete(panel, "l", derive=derive, keep="fuel").sample.predictors


def test_rows_left_out_have_no_say_in_a_columns_role(panel):
    data = panel.assign(n=range(1, 61), fuel=panel.fuel.astype(object))
    data.iloc[4, data.columns.get_loc("fuel")] = "broken"
    sample = qr.compete(data, "y", drop_rows=[1, 5], derive="r=cost/fuel", where="firm == 'a' or x > 0").sample
    assert {"fuel", "r"} <= {column.name for column in sample.numeric}
    assert "n" not in sample.predictors
    with pytest.raises(qr.InputError, match="row 5 has 'broken'"):
        qr.compete(data, "y", drop_rows=[1, 2])


def test_an_undefined_condition_is_counted_and_filters_are_no_finding(panel):
    model = qr.fit("y ~ x", panel, where="log(x - 5) < 9")
    (entry,) = model.sample.table.preparation.filters
    assert entry.removed == entry.undefined == (panel.x < 5).sum() > 20
    assert "rows_removed" not in [finding.kind for finding in qr.assess(model, quick=True).findings]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"where": "x > 1 and fule < 2"}, r"--where.*character 11 \('fule'\).*Did you mean 'fuel'"),
        ({"where": "x = 3"}, "character 3.*compare with =="),
        ({"where": "x / 2"}, "a condition is needed"),
        ({"where": ["firm != 'a'", "x > 99"]}, r"leave 0.*12 by --where \"firm != 'a'\"; 48 by --where \"x > 99\""),
        ({"where": "open('f')"}, "no function 'open'"),
        ({"derive": "cost/fuel"}, "needs a name"),
        ({"derive": "x=x/2"}, "of that name already"),
        ({"derive": "r=cost/firm"}, r"derived column 'r'.*'a' is text"),
        ({"derive": "b=lag(x)", "time": "month"}, "same time.*--groups"),
        ({"weights": "fule"}, "Did you mean 'fuel'"),
        ({"weights": "1/x^2"}, "--weights.*not a power"),
        ({"drop_rows": "7,61"}, "'61' names no row.*1 to 60"),
        ({"drop_rows": [0]}, "'0' names no row"),
    ],
)
def test_bad_input(panel, options, message):
    with pytest.raises(qr.InputError, match=message):
        qr.fit("y ~ x", panel, **options)


@pytest.mark.parametrize("lang", ["en", "ru", "ja"])
def test_the_document_lists_each_step_with_its_cost_and_reason(panel, lang):
    options = {"derive": "before=lag(x) # slow <b>", "where": "log(x - 2) < 9 # in scope", "drop_rows": "4-6 # fault"}
    page = qr.Report(qr.fit("y ~ before", panel, **options), quick=True, lang=lang, sections=["data"]).html()
    lines = [re.sub(r"(<[^>]+>|\s)+", " ", row) for row in re.findall(r"<tr.*?</tr>", page, re.DOTALL)]
    low = (panel.x < 2).sum() - (panel.x[3:6] < 2).sum()
    for expected in ("before = lag(x) 1 slow &lt;b&gt;", "4-6 3 fault", f" {low} in scope"):
        assert any(expected in line for line in lines), expected


def test_advice_to_remove_a_row_gives_its_number_in_the_file(panel):
    panel.iloc[40, panel.columns.get_indexer(["x", "y"])] = [3 * panel.x.max(), -30]
    findings = qr.assess(qr.fit("y ~ x", panel, drop_rows="1-9"), quick=True).findings
    assert any("--drop-rows 41)" in finding.describe() for finding in findings)
