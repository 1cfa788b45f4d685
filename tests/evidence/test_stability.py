from itertools import product

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

import quasireport as qr
from quasireport.evidence import Resampling, assess
from quasireport.evidence.parallel import generator

FEW = Resampling(draws=40)
CURVES = {"x": lambda x: x, "ln": np.log, "x^2": np.square}


def copies_in(draw, rows, seed=1):
    return np.bincount(generator(seed, "draw", draw).integers(rows, size=rows), minlength=rows)


def slopes_by_hand(table, copies, nonlinearity):
    """The default rule by enumeration, with one refit for each row left out."""
    y, weights, models = table.y.to_numpy(), copies * table.w.to_numpy(), []
    for names in product(CURVES, repeat=2):
        x = np.column_stack([np.ones(len(y)), CURVES[names[0]](table.a), CURVES[names[1]](table.b)])

        def fit(w, x=x):
            return np.linalg.lstsq(x * np.sqrt(w)[:, None], y * np.sqrt(w))[0]

        errors = [table.w[i] * (y[i] - x[i] @ fit(weights * (table.index != i))) ** 2 for i in table.index]
        slopes = fit(weights)[1:] * np.ptp(x[:, 1:], axis=0) / np.ptp(table[["a", "b"]].to_numpy(), axis=0)
        level = max(nonlinearity["a", names[0]], nonlinearity["b", names[1]])
        models.append((level, weights @ (y - x @ fit(weights)) ** 2, np.repeat(errors, copies), slopes))
    models.sort(key=lambda model: model[:2])
    front = [m for index, m in enumerate(models) if all(m[1] < earlier[1] for earlier in models[:index])]
    best = min((model[2] for model in front), key=np.mean)
    return next(m[3] for m in front if m[2].mean() <= best.mean() + best.std(ddof=1) / np.sqrt(len(best)))


def test_each_draw_repeats_the_rule(generated):
    table = generated(24, noise=0.7).assign(w=np.linspace(0.5, 2, 24))
    contest = qr.compete(table, "y", transforms=list(CURVES), weights="w")
    nonlinearity = contest.candidates.table.set_index(["variable", "transform"]).nonlinearity
    stability = assess(contest, seed=1, resampling=FEW).stability
    expected = [slopes_by_hand(table, copies_in(draw, 24), nonlinearity) for draw in range(20)]
    assert_allclose(stability.slope_draws[:20], expected, rtol=1e-8)
    assert len(stability.predictors[0].transforms) > 1


def test_a_criterion_draw_is_the_contest_of_its_repeated_rows(generated):
    table = generated(50, lambda t: np.log(t.a)).assign(side=["left", "right"] * 25)
    options = {"transforms": list(CURVES), "criterion": "aic"}
    stability = assess(qr.compete(table, "y", **options), seed=1, resampling=FEW).stability
    models = [qr.compete(table.loc[table.index.repeat(copies_in(d, 50))], "y", **options).choose() for d in range(40)]
    chosen = pd.Series([model.transforms.get("b", "dropped") for model in models]).value_counts(normalize=True)
    b = stability.predictors[1]
    assert {share.transform or "dropped": share.share for share in b.transforms} == pytest.approx(chosen.to_dict())
    assert 0 < b.bends["dropped"] == pytest.approx(np.mean(stability.slope_draws[:, 1] == 0))
    assert stability.factors["side"] == pytest.approx(np.mean([bool(model.design.factors) for model in models]))


def test_the_interval_with_selection_holds_the_usual_one(steam_contest):
    stability = assess(steam_contest).stability
    slopes = stability.slopes
    assert (slopes.selection_lower <= slopes.usual_lower).all() and (slopes.usual_upper < slopes.selection_upper).all()
    assert_allclose(stability.bends.sum(axis=1), 1)
    assert stability.bends.idxmax(axis=1).tolist() == ["levels_off", "accelerates"]


def test_the_interval_covers_where_the_rule_prefers_a_line(generated):
    usual = aware = 0
    for seed in range(20):
        table = generated(400, lambda t: 3 * np.log(t.a) + t.b, noise=3, seed=seed)
        table["a"] = table.a**2  # still a logarithm, of a predictor crowded at its low end
        a = assess(qr.compete(table, "y"), resampling=FEW).stability.predictors[0]
        truth = 1.5 * np.ptp(np.log(table.a)) / np.ptp(table.a)
        usual += a.slope.lower <= truth <= a.slope.upper
        aware += a.lower <= truth <= a.upper
    assert usual <= 15 and aware >= 18


def test_draws_that_lose_a_rare_level_or_value_are_counted(generated):
    table = generated(40).assign(site=["far"] + ["near", "mid"] * 19 + ["near"], flag=np.eye(40)[1])
    table["dose"] = [0, 1, 5] + [0, 0, 1] * 12 + [1]
    stability = assess(qr.compete(table, "y"), seed=1, resampling=FEW).stability
    absent = np.array([copies_in(draw, 40)[:3] == 0 for draw in range(40)])
    by_name = {entry.variable: entry for entry in stability.predictors}
    assert (stability.failed, stability.incomplete) == (0, absent.any(axis=1).sum())
    assert (by_name["flag"].lost, by_name["dose"].lost) == (absent[:, 1].sum(), 0)
    assert by_name["dose"].bends["straight"] >= absent[:, 2].mean()
    assert np.isfinite(stability.slopes).all(axis=None)


def test_groups_are_drawn_whole(generated):
    """Ten copies of each row must not make the slopes look ten times as well known."""
    table = generated(40, lambda t: t.a + t.b).rename_axis("person").reset_index()
    contest = qr.compete(table.loc[table.index.repeat(10)], "y", ["a", "b"], transforms="x")
    grouped = assess(contest, resampling=Resampling(groups="person")).stability
    assert (grouped.plan.unit, grouped.plan.units) == ("groups", 40)
    assert_allclose(grouped.slope_draws.std(axis=0), qr.fit("y ~ a + b", table).slopes.std_error, rtol=0.25)


def test_hac_errors_bring_blocks(generated):
    waves = np.random.default_rng(0).normal(size=(2, 1009))
    a, errors = (np.convolve(wave, np.ones(10), "valid") for wave in waves)
    table = pd.DataFrame({"a": a, "y": a + errors})
    blocks, rows = (assess(qr.compete(table, "y", transforms="x", covariance=c)).stability for c in ("HAC", "HC3"))
    assert (blocks.plan.unit, rows.plan.unit) == ("blocks", "rows")
    assert blocks.slope_draws.std() > 2 * rows.slope_draws.std()


def test_a_large_sample_is_drawn_in_bundles(generated):
    contest = qr.compete(generated(30_000), "y")
    stability = assess(contest).stability
    assert (stability.plan.bundles, stability.plan.panel_rows) == (500, 4_000)
    assert stability.same_model == 1
    assert_allclose(stability.slope_draws.std(axis=0), contest.choose().slopes.std_error, rtol=0.15)


@pytest.mark.parametrize(
    ("options", "held"),
    [({"max_nonlinearity": 0.1}, "screening"), ({"robust": "huber"}, "robustness_weights")],
)
def test_what_was_held_fixed_is_recorded(generated, options, held):
    assert assess(qr.compete(generated(60), "y", **options), resampling=FEW).stability.plan.held_fixed == (held,)


def test_a_pick_is_refitted_while_the_rule_votes(generated):
    contest = qr.compete(generated(200), "y")
    model = contest.pick({"a": "x^1.5", "b": None})
    stability = assess(contest, model, resampling=FEW).stability
    a, b = stability.predictors
    assert (stability.plan.held_fixed, stability.same_model, a.share) == (("pick",), 0, 0)
    assert a.bends["levels_off"] == 1 and b.bend == "dropped"
    assert stability.slope_draws[:, 0].mean() == pytest.approx(a.slope.estimate, abs=a.slope.std_error)
    assert b.lower == 0 and b.upper > 0.5


def test_a_curve_that_turns_gets_no_interval(generated):
    contest = qr.compete(generated(150, lambda t: t.b - (t.a - 5) ** 2), "y", two_terms=True)
    stability = assess(contest, resampling=FEW).stability
    a, b = stability.predictors
    assert stability.plan.held_fixed == ("second_terms",)
    assert a.bend is None and np.isnan(a.lower)
    assert not a.transforms and b.share == stability.same_model > 0.9
    assert 0.9 < b.lower < 1 < b.upper < 1.1


@pytest.mark.parametrize(("predictors", "criterion"), [(["a"], None), (["a", "b", "side"], "bic")])
def test_a_monotone_pair_is_refitted_in_each_draw(generated, predictors, criterion):
    table = generated(300, lambda t: t.a**3 / 100 - 10 / t.a).assign(side=["left", "right"] * 150)
    stability = assess(qr.compete(table, "y", predictors, two_terms=True, criterion=criterion)).stability
    a = stability.predictors[0]
    assert a.bend is None and a.lower <= a.slope.lower
    assert stability.slope_draws[:, 0].std() == pytest.approx(a.slope.std_error, rel=0.3)
