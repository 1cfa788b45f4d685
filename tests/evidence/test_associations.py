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
    assert found.typical.change[:3] == pytest.approx(expected(figures))


def test_a_root_of_the_response_compares_two_values_in_its_units(data):
    data = data.assign(y=(2 + data.area / 1000) ** 2)
    start, end, change = described(qr.fit("np.sqrt(y) ~ area", data))["area"].typical
    assert change.estimate == pytest.approx((2 + end / 1000) ** 2 - (2 + start / 1000) ** 2)


def test_a_curve_compares_a_low_and_a_high_value_as_they_are_printed(data):
    start, end, change = described(qr.fit("y ~ np.sqrt(x)", data.assign(y=np.sqrt(data.x))))["x"].typical
    assert (start, end) == pytest.approx(data.x.quantile([0.1, 0.9]).tolist(), rel=0.05)
    assert (start, end) == (float(f"{start:.3g}"), float(f"{end:.3g}"))
    assert change.estimate == pytest.approx(end**0.5 - start**0.5)


def test_a_gentle_curve_is_told_by_its_slope_k(data):
    data = data.assign(x=data.area + 9000, y=np.sqrt(data.area + 9000))
    found = described(qr.fit("y ~ np.sqrt(x)", data))["x"]
    assert found.typical.change.estimate == pytest.approx(1000 * np.ptp(data.y) / np.ptp(data.x))


def test_a_threshold_in_a_tail_is_within_the_comparison(data):
    limit = round(data.area.quantile(0.94))
    data = data.assign(y=np.maximum(data.area - limit, 0) - data.area / 1000)
    start, end, change = described(qr.fit(f"y ~ area + np.maximum(area - {limit}, 0)", data))["area"].typical
    assert start <= limit < end and change.estimate == pytest.approx(end - limit - (end - start) / 1000)


def test_a_knot_has_two_pieces_and_a_peak_its_place(data):
    knotted = data.assign(y=data.area / 1000 + 3 * np.maximum(data.area - 2500, 0) / 1000 + data.noise)
    contest = qr.compete(knotted, "y", ["area"], response_transform="none")
    pieces = described(contest, contest.pick({"area": "x + knot(2500)"}))["area"].pieces
    slopes = [1000 * change.estimate / (end - start) for start, end, change in pieces]
    assert slopes == pytest.approx([1, 4], abs=0.05) and pieces[0].end == 2500
    peaked = described(qr.fit("y ~ area + I(area**2)", data.assign(y=-((data.area / 1000 - 3) ** 2))))["area"]
    assert peaked.turns == {3000: "peak"}


def test_a_curve_in_a_count_has_its_own_steps():
    random = np.random.default_rng(0)
    table = pd.DataFrame({"ills": random.poisson(1.5, 3000)})
    table["visits"] = random.poisson(2 * np.sqrt(1 + table.ills))
    power = smf.poisson("visits ~ np.log(ills + 1)", table).fit(disp=0).params.iloc[1]
    found = described(qr.fit("visits ~ np.log(ills + 1)", table, family="poisson"))["ills"]
    assert found.increment is None and [piece[:2] for piece in found.pieces] == [(0, 1), (1, 2), (2, 4)]
    assert [piece.change.estimate for piece in found.pieces] == pytest.approx(np.array([2, 3 / 2, 5 / 3]) ** power)


@pytest.fixture(scope="module")
def birds():
    """The largest species shares no length of wing with the other two."""
    random = np.random.default_rng(0)
    species = np.repeat(["large", "medium", "small"], [150, 60, 90])
    wing = random.normal(pd.Series(species).map({"large": 380, "medium": 230, "small": 190}), 15)
    weight = wing * np.where(species == "large", 3, 1) + 60 * (species == "medium") + random.normal(0, 10, 300)
    return pd.DataFrame({"species": species, "wing": wing, "weight": weight})


def test_contrasts_stay_where_the_rows_are(birds):
    found, reference = (
        described(qr.fit("weight ~ wing * species", birds)),
        smf.ols("weight ~ wing * species", birds).fit(),
    )
    *pair, change = found["species"].typical
    at = found["species"].given["wing"]
    assert pair == ["small", "medium"]
    assert all(
        birds.wing[birds.species == level].min() < at < birds.wing[birds.species == level].max() for level in pair
    )
    assert change.estimate == pytest.approx(np.diff(reference.predict(pd.DataFrame({"species": pair, "wing": at})))[0])
    assert [shift.end for shift in found["species"].levels if np.isnan(shift.change.estimate)] == ["large"]
    assert found["wing"].given == {"species": "large"} and found["wing"].typical.start > 330
    assert found["wing"].typical.change.estimate / found["wing"].increment.size == pytest.approx(
        reference.params["wing"]
    )


def test_levels_that_never_meet_are_not_compared(birds):
    assert described(qr.fit("weight ~ wing + species", birds[birds.species != "medium"]))["species"].typical is None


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


def test_the_effect_without_a_named_row_is_that_of_a_refit(data):
    data = data.assign(y=data.area / 1000 + data.noise + 3 * (data.index == 6))
    evidence = assess(qr.fit("y ~ area", data), quick=True)
    (refit,) = evidence.without_rows
    slope = np.polyfit(data.area.drop(6), data.y.drop(6), 1)[0]
    assert (refit.rows, refit.changes["area"].estimate) == ((7,), pytest.approx(slope * 1000))


@pytest.mark.parametrize("left", ["y", "np.log(y)"])
def test_a_challenger_that_wins_is_the_best_by_aic(data, left):
    wave = 2 + np.sin(data.area / 500) + data.noise
    data = data.assign(y=wave if left == "y" else np.exp(wave))
    contest = qr.compete(data, "y", ["area"], criterion="aic", challengers=[f"{left} ~ np.sin(area / 500)"])
    winner = next(winner for winner in assess(contest, quick=True).winners if winner.criterion == "aic")
    assert winner.model.formula == contest.challengers[0].formula
    assert winner.lead == pytest.approx(contest.choose().aic - contest.challengers[0].aic_original)


def test_a_factor_is_told_by_the_levels_that_differ_most():
    rng = np.random.default_rng(0)
    level = rng.choice(["low", "middle", "same", "high"], 600, p=[0.1, 0.4, 0.4, 0.1])
    table = pd.DataFrame({"level": level, "x": rng.normal(size=600)})
    table["y"] = 5.0 * (level == "high") - 5.0 * (level == "low") + 0.3 * table.x + rng.normal(size=600)
    first, _ = qr.assess(qr.fit("y ~ level + x", table)).associations
    assert first.typical[:2] == ("high", "low") and first.typical.change.estimate == pytest.approx(-10, abs=0.5)


def test_levels_of_a_single_row_are_not_compared():
    rng = np.random.default_rng(0)
    table = pd.DataFrame({"level": ["a", "b"] * 30 + ["lone", "single"], "y": [*rng.normal(size=60), 30, -30]})
    (found,) = qr.assess(qr.fit("y ~ level", table)).associations
    assert found.typical[:2] == ("a", "b") and not found.levels_differ
    assert found.p < 1e-10


def test_a_few_extremes_do_not_make_a_doubling(data):
    weeks = np.r_[20, 45, np.resize(np.arange(35, 43), 198)]
    found = described(qr.fit("y ~ np.log(weeks)", data.assign(weeks=weeks, y=np.log(weeks) + data.noise)))
    assert found["weeks"].increment == ("percent", 10)


def test_whole_numbers_turn_at_a_whole_number(data):
    level = np.resize(np.arange(1, 8), 200)
    found = described(qr.fit("y ~ level + I(level**2)", data.assign(level=level, y=(level - 3.1) ** 2)))["level"]
    assert found.turns == {3: "trough"} and found.typical[:2] == (1, 7)
    assert [piece[:2] for piece in found.pieces] == [(1, 3), (3, 7)]


def test_two_values_have_the_interval_that_the_caution_rests_on(data):
    table = data.assign(smokes=np.resize([0, 2], 200))
    basis = np.column_stack([np.ones(200), table.area, table.smokes])
    noise = table.noise - basis @ np.linalg.lstsq(basis, table.noise)[0]
    # At t = 2.08 the usual interval just excludes zero.
    table["y"] = table.area / 1000 + noise + 2.08 * noise.std() / np.sqrt(197) * table.smokes
    evidence = assess(qr.compete(table, "y", ["area", "smokes"], transforms="x,ln", criterion="r2"))
    found, drawn = evidence.associations[1], evidence.stability.slopes.loc["smokes"]
    assert [f.variables for f in evidence.findings if f.kind == "sign_uncertain"] == [("smokes",)]
    assert found.sign_uncertain and evidence.model.coefficients.lower["smokes"] > 0 > found.typical.change.lower
    assert found.typical.change[1:3] == pytest.approx((2 * drawn.selection_lower, 2 * drawn.selection_upper))
