"""The default choice, on tables whose truth is known."""

import math
import re
from itertools import product

import numpy as np
import pandas as pd
import pytest
import statsmodels.formula.api as smf
from numpy.testing import assert_allclose
from scipy.signal import lfilter

import quasireport as qr
from quasireport.saved import to_json

TRUTHS = {
    "straight": (lambda t, e: t.a + t.b + e, None, {"a": "x", "b": "x"}),
    "logarithm": (lambda t, e: 5 * np.log(t.a) - t.b + e, None, {"a": "ln", "b": "x"}),
    "reciprocal": (lambda t, e: 20 / t.a - t.b + e, None, {"a": "x^-1", "b": "x"}),
    "peak": (lambda t, e: t.b - (t.a - 6) ** 2 + e, None, {"a": "x + x^2", "b": "x"}),
    "growth": (lambda t, e: np.exp(0.3 * t.a - 0.2 * t.b + e / 2), "ln", {"a": "x", "b": "x"}),
    "power law": (lambda t, e: t.a**2 * t.b**0.7 * np.exp(e / 2), "ln", {"a": "ln", "b": "ln"}),
}
SHAPES = {
    "knot": lambda t, e: 3 * np.maximum(t.a - t.a.median(), 0) - t.a - t.b + e,
    "jump": lambda t, e: -8 * (t.dose > 0) - 3 * np.log(t.dose.clip(lower=1)) + t.b + e,
    "cap": lambda t, e: 3 * np.minimum(t.a, t.a.median()) + t.b + e,
    "product": lambda t, e: (t.a - 4) * (t.b - 7) + e,
    "by level": lambda t, e: np.where(t.side == "left", 2, -1) * t.a + t.b + e,
}


def table_of(truth, rows=300, seed=0):
    rng = np.random.default_rng(seed)
    table = pd.DataFrame(rng.uniform(1, 10, (rows, 2)), columns=["a", "b"])
    table["dose"] = rng.integers(1, 40, rows) * (rng.random(rows) < 0.6)
    table["side"] = rng.choice(["left", "right"], rows)
    return table.assign(y=truth(table, rng.normal(0, 0.4, rows)))


def recommended(table, *predictors, **options):
    return qr.compete(table, "y", predictors or None, progress=False, **options).choose()


def is_straight(model):
    return set(model.transforms.values()) <= {"x"} and not model.interactions and not model.response_transform


@pytest.mark.parametrize("name", TRUTHS)
def test_the_true_scale_and_curves_are_found(name):
    truth, scale, transforms = TRUTHS[name]
    models = [recommended(table_of(truth, seed=seed), "a", "b") for seed in range(5)]
    assert sum((m.response_transform, m.transforms, m.interactions) == (scale, transforms, []) for m in models) >= 4


@pytest.mark.parametrize("truth", [*SHAPES.values(), *(truth for truth, *_ in TRUTHS.values())])
def test_the_formula_refits_and_the_saved_model_predicts_the_same(truth, tmp_path):
    table = table_of(truth)
    model = recommended(table)
    result = smf.ols(model.formula, table).fit()
    assert (model.r2, model.aic) == pytest.approx((result.rsquared, result.aic))
    predicted = model.predict(table)
    free = predicted["flag"] == ""
    centre = np.log(predicted["median"]) if model.response_transform else predicted["prediction"]
    assert free.mean() > 0.97
    assert_allclose(centre[free], result.fittedvalues[free], atol=1e-8)
    (tmp_path / "model.json").write_text(to_json(model), encoding="utf-8")
    new = table.assign(a=table.a * 3 - 5)
    pd.testing.assert_frame_equal(qr.load(tmp_path / "model.json").predict(new), model.predict(new))


def test_a_knot_has_its_two_slopes():
    pieces = recommended(table_of(SHAPES["knot"])).effects["a"].pieces
    assert [piece.slope.estimate for piece in pieces] == pytest.approx([-1, 2], abs=0.1)


def test_a_line_that_levels_off_stays_level_and_can_be_picked():
    table = table_of(SHAPES["cap"])
    model = recommended(table, "a", "b")
    far = model.predict(pd.DataFrame({"a": [7, 700], "b": 5}))["prediction"]
    assert far[0] == far[1] == pytest.approx(3 * table["a"].median() + 5, abs=0.1)
    assert model.nonlinearity == pytest.approx((10 - table["a"].median()) / 9, abs=0.01)
    assert qr.compete(table, "y", ["a", "b"]).pick(model.transforms).formula == model.formula


@pytest.mark.parametrize("seed", range(4))
def test_a_ratio_of_two_alike_sizes_is_found(seed):
    rng = np.random.default_rng(seed)
    eligible = rng.lognormal(6, 1.3, 600)
    table = pd.DataFrame({"members": eligible * rng.beta(2, 0.7, 600), "eligible": eligible})
    table["y"] = table["members"] / eligible * rng.lognormal(0, 0.001, 600)
    assert recommended(table).formula == "np.log(y) ~ np.log(members) + np.log(eligible)"


def test_a_true_cap_is_not_said_to_need_a_more_flexible_curve():
    evidence = qr.assess(qr.compete(table_of(SHAPES["cap"]), "y", ["a", "b"]), quick=True)
    assert not {finding.kind for finding in evidence.findings} & {"second_term", "turning_point"}


def test_a_curve_that_levels_off_is_not_said_to_peak():
    turning = 0
    for seed in range(6):
        table = table_of(lambda t, e: 8 * np.tanh((t.a - 1) / 3.6) + 2 * e, seed=seed)
        evidence = qr.assess(contest := qr.compete(table, "y", ["a"]), quick=True)
        turning += bool(contest.choose().effects["a"].turning_points)
        assert not evidence.associations[0].turns
        assert "turning_point" not in {finding.kind for finding in evidence.findings}
    assert turning


def test_a_square_comes_with_its_line():
    assert recommended(table_of(lambda t, e: t.a**2 + e), "a").transforms == {"a": "x + x^2"}


def test_many_small_effects_are_all_kept():
    rng = np.random.default_rng(0)
    table = pd.DataFrame(rng.normal(size=(20_000, 6))).add_prefix("x")
    table["y"] = 0.06 * table.sum(axis=1) + rng.normal(size=len(table))
    assert len(recommended(table).transforms) == 6


@pytest.mark.parametrize("seed", range(3))
def test_the_order_of_the_columns_does_not_choose_between_near_twins(seed):
    table = table_of(lambda t, e: 3 * np.log(t.a) + t.b + e, seed=seed)
    table["twin"] = table["b"] + np.random.default_rng(9).normal(0, 0.3, len(table))
    forwards, backwards = recommended(table), recommended(table.iloc[:, ::-1])
    assert forwards.transforms == backwards.transforms
    assert forwards.transforms.keys() & {"b", "twin"} == {"b"}


def test_a_jump_at_zero_leaves_no_false_plateau():
    effect = recommended(table_of(SHAPES["jump"])).effects["dose"]
    assert effect.slope_between(27, 39).estimate == pytest.approx(-3 * math.log(39 / 27) / 12, rel=0.05)


@pytest.mark.parametrize("twin", ["visits", "dosed", "form"])
def test_a_jump_that_another_column_has_made_is_not_made_again(twin):
    table, rng = table_of(SHAPES["jump"]), np.random.default_rng(1)
    dosed = table["dose"] > 0
    table["visits"], table["dosed"] = dosed * rng.integers(1, 60, len(table)), 1.0 * dosed
    table["form"] = np.where(dosed, rng.choice(["pill", "drops"], len(table)), "none")
    table["y"] += 2 * np.log(table["visits"].clip(lower=1)) * (twin == "visits")
    model = recommended(table, "b", "dose", twin)
    design = smf.ols(model.formula, table).exog
    assert np.linalg.matrix_rank(design) == design.shape[1]
    assert model.r2 > 0.99


@pytest.mark.parametrize("unit", [1e-6, 1, 1e4])
def test_a_knot_is_a_round_number_near_the_true_one(unit):
    table = table_of(SHAPES["knot"])
    table["a"] = (table["a"] * unit).astype("float32")
    (knot,) = re.findall(r" - ([^, ]+), 0\)", recommended(table).formula)
    assert float(knot) == float(f"{float(knot):.4g}") == pytest.approx(table["a"].median(), rel=0.01)


def test_no_quadratic_takes_most_of_its_bend_from_a_few_far_rows():
    rng = np.random.default_rng(0)
    area = np.r_[rng.lognormal(7.2, 0.3, 2000), 4300, 4600, 4900]
    price = area - area**2 / 8400 + rng.normal(0, 100, len(area))
    assert not recommended(pd.DataFrame({"area": area, "y": price})).effects["area"].turning_points


@pytest.mark.parametrize("place", [0, 2])
def test_a_column_of_logarithms_yields_to_its_source_in_every_draw(place):
    table = table_of(lambda t, e: 4 * np.log(t.a) + t.b + e, rows=90)
    table.insert(place, "logged", np.log(table["a"]))
    contest = qr.compete(table, "y", progress=False)
    assert contest.choose().transforms["a"] == "ln"
    stability = qr.assess(contest, resampling=qr.Resampling(draws=40, progress=False)).stability
    assert [each.bends["dropped"] for each in stability.predictors if each.variable == "logged"] == [1]
    assert "logged" in recommended(table, keep="logged").formula


def test_small_returns_and_their_logarithms_do_not_bar_each_other():
    rng = np.random.default_rng(0)
    simple = rng.normal(0, 0.002, 200)
    table = pd.DataFrame({"simple": simple, "logged": np.log1p(simple), "y": 500 * simple + rng.normal(0, 0.3, 200)})
    assert recommended(table).formula == "y ~ simple"


def test_an_interaction_gives_a_slope_for_each_level():
    table = table_of(SHAPES["by level"])
    model = recommended(table)
    assert [set(pair) for pair in model.interactions] == [{"a", "side"}]
    assert list(model.conditional_slopes["slope"]) == pytest.approx([2, -1], abs=0.05)
    assert not recommended(table, interactions=False).interactions


def test_there_are_three_interactions_at_most():
    table = pd.DataFrame(np.random.default_rng(0).uniform(1, 3, (400, 4)), columns=list("abcd"))
    table["y"] = table.sum(axis=1) ** 2 - (table**2).sum(axis=1) - 50
    assert len(recommended(table).interactions) == 3


def test_idle_predictors_go_unless_they_are_named():
    tables = [table_of(TRUTHS["straight"][0], seed=seed) for seed in range(10)]
    assert sum("dose" in recommended(table).transforms for table in tables) <= 3
    assert all("dose" in recommended(table, keep="dose").transforms for table in tables)
    assert all("dose" in recommended(table, "a", "b", "dose").transforms for table in tables)


def test_options_narrow_what_may_be_chosen():
    peak, growth = table_of(TRUTHS["peak"][0]), table_of(TRUTHS["growth"][0])
    assert " + " not in recommended(peak, two_terms=False).transforms["a"]
    assert set(recommended(peak, transforms="x,x^3").transforms.values()) <= {"x", "x^3"}
    assert recommended(growth, response_transform="none").response_transform is None


@pytest.mark.parametrize("seed", range(5))
def test_the_single_terms_are_the_best_at_their_prices(seed):
    """By enumeration, with the prices of docs/mathematics.md."""
    rows, rng = 120, np.random.default_rng(seed)
    x = np.exp(rng.normal(size=(rows, 1)) / 2 + rng.normal(size=(rows, 4)) / 4)
    y = 6 / x[:, 0] + 2 * np.log(x[:, 1]) + 0.3 * x[:, 2] + rng.normal(-20, 0.5, rows)
    options = {None: (None, 0), "x": (x, 0), "ln": (np.log(x), 0.7), "sqrt": (np.sqrt(x), 1), "x^-1": (1 / x, 1)}

    def score(names):
        columns = [options[name][0][:, index] for index, name in enumerate(names) if name]
        rss, k = np.linalg.lstsq(np.column_stack([np.ones(rows), *columns]), y)[1][0], len(columns) + 2
        curving = sum(options[name][1] for name in names) * math.log(rows)
        return rows * math.log(rss) + curving + 2 * len(columns) + 2 * k * (k + 1) / (rows - k - 1)

    best = min(product(options, repeat=4), key=score)
    table = pd.DataFrame(x, columns=list("abcd")).assign(y=y)
    model = recommended(table, transforms="x,ln,sqrt,x^-1", interactions=False)
    assert model.choice.exact
    assert model.transforms == {column: name for column, name in zip("abcd", best, strict=True) if name}


@pytest.mark.parametrize(("rows", "predictors"), [(30, 3), (100, 10)])
def test_straight_data_stay_straight(rows, predictors):
    kept = 0
    for seed in range(40):
        rng = np.random.default_rng(seed)
        table = pd.DataFrame(rng.uniform(1, 10, (rows, predictors))).add_prefix("x")
        kept += is_straight(recommended(table.assign(y=table.sum(axis=1) + rng.normal(0, 3, rows))))
    assert kept >= 35


@pytest.mark.parametrize("ties", [{"groups": "site"}, {"time": "day"}, {"covariance": "HAC"}])
def test_dependence_is_not_taken_for_curvature(ties):
    aware = naive = 0
    for seed in range(30):
        rng, site = np.random.default_rng(seed), np.arange(200) // 10
        errors = rng.normal(0, 1.5, 20)[site] + rng.normal(size=200)
        errors = errors if "groups" in ties else lfilter([1], [1, -0.7], rng.normal(size=200))
        table = pd.DataFrame({"x": 1 + site + rng.random(200), "site": site, "day": range(200)})
        table["y"] = 20 + table.x + errors
        aware += not is_straight(recommended(table, "x", **ties))
        naive += not is_straight(recommended(table, "x", independent=True))
    assert aware <= 2 and naive >= 10


def test_unequal_variance_brings_hc3_errors():
    table = table_of(lambda t, e: t.a - t.b + e * t.a)
    model = recommended(table, "a", "b")
    assert_allclose(model.coefficients["std_error"], smf.ols(model.formula, table).fit(cov_type="HC3").bse)
    assert recommended(table_of(TRUTHS["straight"][0])).covariance.kind == "nonrobust"


def test_no_choice_rests_on_a_row_or_two():
    mistyped = table_of(lambda t, e: 3 * np.log(t.a) + t.b / 2 + e, rows=100)
    mistyped.loc[7, "y"] += 60
    assert recommended(mistyped, "a", "b").response_transform is None
    far = table_of(TRUTHS["straight"][0], rows=60)
    far.loc[[3, 4], ["a", "y"]] = 40, 20
    assert recommended(far, "a", "b").transforms["a"] != "x + x^2"
    assert " + " not in qr.compete(qr.datasets.steam(), "steam").choose().transforms["working_days"]


def test_predictions_are_means():
    table = table_of(lambda t, e: np.exp(0.3 * t.a + 2 * e), rows=4000)
    predicted = recommended(table, "a").predict({"a": [5.0]})
    assert predicted["median"][0] == pytest.approx(math.exp(1.5), rel=0.05)
    assert predicted["prediction"][0] == pytest.approx(math.exp(1.5 + 0.8**2 / 2), rel=0.05)


def test_prediction_intervals_allow_for_the_search():
    inside = []
    for seed in range(30):
        rng = np.random.default_rng(seed)
        table = pd.DataFrame(rng.uniform(1, 10, (230, 12))).add_prefix("x")
        table["y"] = table.x0 + table.x1 + rng.normal(0, 3, 230)
        predicted = recommended(table[:30]).predict(table[30:])
        inside.append(table.y[30:].between(predicted["lower"], predicted["upper"]).mean())
    assert 0.92 < np.mean(inside) < 0.98


def test_a_total_yields_to_its_parts():
    """Age is schooling plus experience plus 6, apart from one slip."""
    for seed in range(5):
        rng = np.random.default_rng(seed)
        table = pd.DataFrame({"school": rng.integers(8, 19, 400), "experience": rng.integers(0, 40, 400)})
        table["age"] = table.school + table.experience + 6 + (table.index == 9)
        table["y"] = table.school + 0.2 * table.experience + rng.normal(-20, 3, 400)
        assert recommended(table).transforms.keys() == {"school", "experience"}


def test_a_power_law_over_orders_of_magnitude_keeps_its_scale():
    for seed in range(15):
        rng = np.random.default_rng(seed)
        body = np.exp(rng.normal(1, 3, 60))
        model = recommended(pd.DataFrame({"body": body, "y": 8 * body**0.75 * np.exp(rng.normal(0, 0.7, 60))}))
        assert model.response_transform == "ln"


@pytest.mark.parametrize("seed", range(5))
def test_one_large_house_that_sold_cheaply_does_not_cost_prices_their_logarithm(seed):
    table = table_of(lambda t, e: np.exp(0.3 * t.a + e / 2), rows=600, seed=seed)
    table.loc[0, ["a", "y"]] = 14.0, 5.0
    assert recommended(table).response_transform == "ln"


@pytest.mark.parametrize("seed", range(10))
def test_straight_lines_whose_spread_grows_are_not_taken_for_a_root(seed):
    rng = np.random.default_rng(seed)
    table = pd.DataFrame(rng.lognormal(3, 0.6, (300, 2)), columns=["a", "b"])
    table["y"] = rng.gamma((5 * table.a + 2 * table.b) / 4, 4)
    assert recommended(table).response_transform is None


def test_a_factor_does_not_earn_its_place_by_the_odd_rows_of_its_rare_levels():
    table = table_of(lambda t, e: t.a + e, rows=100)
    table["kind"] = ["usual"] * 92 + list("ABCDEFGH")
    table.loc[92:, "y"] += 0.8 * (-1) ** np.arange(8)
    plain, wider = (smf.ols(formula, table).fit() for formula in ("y ~ a", "y ~ a + kind"))
    assert wider.aic < plain.aic - 5
    assert "kind" not in recommended(table).formula


@pytest.mark.parametrize(("shared", "stays"), [(1, False), (40, True)])
def test_an_idle_factor_is_kept_for_another_that_it_overlaps_unless_only_a_row_is_shared(shared, stays):
    table, rng = table_of(lambda t, e: t.a + e), np.random.default_rng(1)
    table["idle"], table["finish"] = rng.choice(list("pqrstu"), 300), rng.choice(["fine", "rough"], 300)
    table["y"] += 2 * (table.finish == "rough")
    table.loc[: shared - 1, ["idle", "finish"]] = "without"
    assert ("idle" in recommended(table).formula) == stays
