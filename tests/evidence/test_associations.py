"""Effects in the steps that people speak in, against closed forms and statsmodels."""

import numpy as np
import pandas as pd
import pytest
import statsmodels.formula.api as smf

import quasireport as qr
from quasireport.evidence import assess


@pytest.fixture(scope="module")
def data():
    random = np.random.default_rng(0)
    table = pd.DataFrame({"x": random.lognormal(3, 1, 200), "area": random.uniform(500, 5000, 200)})
    return table.assign(g=random.choice(list("abcd"), 200), noise=random.normal(0, 0.1, 200))


def described(subject, *model):
    return {entry.variable: entry for entry in assess(subject, *model, quick=True).associations}


@pytest.mark.parametrize(
    ("formula", "increment", "expected"),
    [
        ("np.log(y) ~ np.log(x)", ("percent", 1), lambda b: b),
        ("np.log10(y) ~ np.log(x)", ("percent", 1), lambda b: b * np.log(10)),
        ("y ~ np.log(x)", ("doubling", 1), lambda b: b * np.log(2)),
        ("y ~ area", ("units", 1000), lambda b: 1000 * b),
        ("np.log(y) ~ area", ("units", 1000), lambda b: 100 * np.expm1(1000 * b)),
    ],
)
def test_each_scale_has_its_step(data, formula, increment, expected):
    data = data.assign(y=data.x**0.75 * np.exp(data.area / 4000 + data.noise))
    reference = smf.ols(formula, data).fit()
    (found,) = described(qr.fit(formula, data)).values()
    assert found.increment == increment
    figures = np.array([reference.params.iloc[1], *reference.conf_int().iloc[1]])
    assert found.rates[0].change[:3] == pytest.approx(expected(figures))


def test_a_root_of_the_response_gives_the_average_slope_in_its_units(data):
    data = data.assign(y=(2 + data.area / 1000 + data.noise) ** 2)
    change = described(qr.fit("np.sqrt(y) ~ area", data))["area"].rates[0].change
    assert change.estimate == pytest.approx(np.mean(2 * (2 + data.area / 1000)), rel=0.03)


def test_the_ranking_follows_the_middle_and_not_the_extremes(data):
    data = data.assign(y=0.01 * data.x + data.area / 5000 + data.noise)
    assert 0.01 * np.ptp(data.x) > np.ptp(data.area) / 5000
    assert list(described(qr.fit("y ~ x + area", data))) == ["area", "x"]


def test_a_skewed_curve_leads_with_its_middle_and_keeps_k(data):
    found = described(qr.fit("y ~ np.sqrt(x)", data.assign(y=np.sqrt(data.x))))["x"]
    (start, end, change), low, high = found.rates[0], data.x.min(), data.x.max()
    assert (start, end) == pytest.approx(data.x.quantile([0.25, 0.75]).tolist(), rel=0.02)
    assert change.estimate == pytest.approx(1 / (start**0.5 + end**0.5))
    assert found.end_to_end.estimate == pytest.approx(1 / (low**0.5 + high**0.5))


def test_a_knot_has_two_slopes_and_a_peak_its_place(data):
    knotted = data.assign(y=data.area / 1000 + 3 * np.maximum(data.area - 2500, 0) / 1000 + data.noise)
    contest = qr.compete(knotted, "y", ["area"], response_transform="none")
    rates = described(contest, contest.pick({"area": "x + knot(2500)"}))["area"].rates
    assert [(rate.change.estimate) for rate in rates] == pytest.approx([1, 4], abs=0.05) and rates[0].end == 2500
    peaked = described(qr.fit("y ~ area + I(area**2)", data.assign(y=-((data.area / 1000 - 3) ** 2))))["area"]
    ((at, kind),) = peaked.turns.items()
    assert (at, kind) == (pytest.approx(3000), "peak")


def test_a_peak_of_the_reciprocal_is_a_trough_of_the_response(data):
    model = qr.fit("I(1 / y) ~ area + I(area**2)", data.assign(y=1 / (9 - (data.area / 1000 - 3) ** 2)))
    assert list(described(model)["area"].turns.values()) == ["trough"]


@pytest.mark.parametrize("covariance", ["nonrobust", "HC3"])
@pytest.mark.parametrize("coding", ["g", "C(g, Sum)"])
def test_a_factor_has_a_joint_test_however_it_is_coded(data, covariance, coding):
    data = data.assign(y=0.04 * (data.g == "c") + data.area / 1000 + data.noise)
    reference = smf.ols("y ~ g + area", data).fit(cov_type=covariance, use_t=True)
    found = described(qr.fit(f"y ~ {coding} + area", data, covariance=covariance))["g"]
    assert found.p == pytest.approx(float(reference.f_test(np.eye(5)[1:4]).pvalue))
    np.testing.assert_allclose([shift.change[1:3] for shift in found.levels], reference.conf_int()[1:4])


def test_an_interaction_gives_the_least_and_the_greatest_slope(data):
    data = data.assign(y=data.g.map({"a": 2, "b": 1, "c": 4, "d": 3}) * data.area / 1000)
    ((other, changes),) = described(qr.fit("y ~ area * g", data))["area"].moderations
    assert (other, {at: change.estimate for at, change in changes.items()}) == ("g", pytest.approx({"b": 1, "c": 4}))


def test_the_typical_shift_without_a_named_row_is_that_of_a_refit(data):
    data = data.assign(y=data.area / 1000 + data.noise + 3 * (data.index == 6))
    evidence = assess(qr.fit("y ~ area", data), quick=True)
    (refit,), (start, end, _) = evidence.without_rows, evidence.associations[0].typical
    slope = np.polyfit(data.area.drop(6), data.y.drop(6), 1)[0]
    assert (refit.rows, refit.changes["area"].estimate) == ((7,), pytest.approx(slope * (end - start)))


@pytest.mark.parametrize("left", ["y", "np.log(y)"])
def test_a_challenger_that_wins_is_the_best_by_aic(data, left):
    data = data.assign(y=np.exp(np.sin(data.area / 500) + data.noise))
    contest = qr.compete(data, "y", ["area"], criterion="aic", challengers=[f"{left} ~ np.sin(area / 500)"])
    winner = next(winner for winner in assess(contest, quick=True).winners if winner.criterion == "aic")
    assert winner.model.formula == contest.challengers[0].formula
    assert winner.lead == pytest.approx(contest.choose().aic - contest.challengers[0].aic_original)


def test_a_factor_whose_middle_levels_are_alike_is_still_ranked_by_those_that_differ():
    rng = np.random.default_rng(0)
    level = rng.choice(["low", "middle", "same", "high"], 600, p=[0.1, 0.4, 0.4, 0.1])
    table = pd.DataFrame({"level": level, "x": rng.normal(size=600)})
    table["y"] = 5.0 * (level == "high") - 5.0 * (level == "low") + 0.3 * table.x + rng.normal(size=600)
    first, _ = qr.assess(qr.fit("y ~ level + x", table)).associations
    assert (first.variable, first.is_clear) == ("level", True)
    assert first.typical.change.estimate > 4


def test_levels_of_a_single_row_are_not_compared():
    rng = np.random.default_rng(0)
    table = pd.DataFrame({"level": ["a", "b"] * 30 + ["lone", "single"], "y": [*rng.normal(size=60), 30, -30]})
    (found,) = qr.assess(qr.fit("y ~ level", table)).associations
    assert {found.extremes.start, found.extremes.end} == {"a", "b"}
    assert (found.rare_levels, found.levels_differ) == (2, False)
    assert found.p < 1e-10


def test_a_count_outranks_a_larger_step_that_few_rows_take():
    random = np.random.default_rng(0)
    table = pd.DataFrame({"count": random.poisson(1.5, 500), "rare": (random.random(500) < 0.15).astype(int)})
    table["y"] = table["count"] + 2.5 * table.rare
    found = described(qr.fit("y ~ rare + count", table))
    assert list(found) == ["count", "rare"] and found["count"].typical[:2] == (1, 2)
    assert found["count"].size == pytest.approx(
        1.2 * np.abs(np.subtract.outer(*[table["count"].to_numpy()] * 2)).mean()
    )


def test_a_few_extremes_do_not_make_a_doubling(data):
    weeks = np.r_[20, 45, np.resize(np.arange(35, 43), 198)]
    found = described(qr.fit("y ~ np.log(weeks)", data.assign(weeks=weeks, y=np.log(weeks) + data.noise)))
    assert found["weeks"].increment == ("percent", 10)


def test_whole_numbers_turn_at_a_whole_number(data):
    level = np.resize(np.arange(1, 8), 200)
    found = described(qr.fit("y ~ level + I(level**2)", data.assign(level=level, y=(level - 3.1) ** 2)))["level"]
    assert found.turns == {3: "trough"} and found.typical[:2] == (3, 6)
    assert [rate[:2] for rate in found.rates] == [(1, 3), (3, 7)]


def test_two_values_have_the_interval_that_the_caution_rests_on(data):
    table = data.assign(smokes=np.resize([0, 2], 200))
    basis = np.column_stack([np.ones(200), table.area, table.smokes])
    noise = table.noise - basis @ np.linalg.lstsq(basis, table.noise)[0]
    # At t = 2.08 the usual interval just excludes zero.
    table["y"] = table.area / 1000 + noise + 2.08 * noise.std() / np.sqrt(197) * table.smokes
    evidence = assess(qr.compete(table, "y", ["area", "smokes"], transforms="x,ln", criterion="r2"))
    found, drawn = evidence.associations[1], evidence.stability.slopes.loc["smokes"]
    assert [f.variables for f in evidence.findings if f.kind == "sign_uncertain"] == [("smokes",)]
    assert found.is_disputed and found.typical.change.lower > 0
    assert found.rates[0].change[1:3] == pytest.approx((2 * drawn.selection_lower, 2 * drawn.selection_upper))
