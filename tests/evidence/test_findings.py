import json
from typing import get_args

import numpy as np
import pandas as pd
import pytest

import quasireport as qr
from quasireport.evidence import Finding, Resampling, assess
from quasireport.evidence.effects.shapes import slopes_by_part
from quasireport.evidence.findings import Kind


def quick(table, **options):
    return assess(qr.compete(table, "y", **options), quick=True)


def test_clean_linear_data_raise_nothing(generated):
    assert assess(qr.compete(generated(200, lambda t: t.a - t.b, seed=1), "y")).findings == ()


@pytest.mark.parametrize("skip", [False, True])
def test_noise_comes_first_with_or_without_resampling(generated, skip):
    first = assess(qr.compete(generated(100, lambda t: 0 * t.a), "y"), quick=skip).findings[0]
    assert (first.kind, first.severity) == ("no_predictive_value", "serious")


def test_an_inverted_u_is_reported_with_its_peak_and_sides(generated):
    evidence = quick(generated(200, lambda t: t.b - 0.3 * (t.a - 6) ** 2), two_terms=False)
    first = evidence.findings[0]
    assert (first.kind, first.severity, first.variables) == ("turning_point", "serious", ("a",))
    assert first.value == pytest.approx(6, abs=0.2)
    second = first.source
    assert (second.shape, second.grade, sum(side.rows for side in second.sides)) == ("peak", "strong", 200)
    assert [side.slope.estimate for side in second.sides] == pytest.approx([1.5, -1.2], abs=0.15)
    assert second.loo_gain == pytest.approx(1 - second.test.model.loo_error / evidence.model.loo_error)


def test_a_turn_that_rests_on_one_row_or_is_slight_is_graded_down(generated, kinds):
    table = generated(100, lambda t: t.a + t.b)
    table.loc[0, ["a", "y"]] = 20, 0
    evidence = quick(table, two_terms=False)
    assert evidence.second_terms[0].grade in ("few_rows", "no_better_prediction")
    slight = quick(generated(9_000, lambda t: t.b - 0.008 * (t.a - 5.5) ** 2), max_nonlinearity=0)
    assert slight.second_terms[0].grade == "small"
    assert "turning_point" not in kinds(evidence) and kinds(slight)["second_term"] == "note"


def test_a_steep_curve_gets_slopes_over_thirds_of_the_rows(generated, kinds):
    evidence = quick(generated(300, lambda t: 20 / t.a + t.b, noise=0.05))
    assert list(evidence.parts) == ["a"] and "steep_curve" in kinds(evidence)
    for part in evidence.parts["a"]:
        assert part.rows == pytest.approx(100, abs=1)
        assert part.slope.estimate == pytest.approx(-20 / (part.low * part.high), rel=0.01)


def test_parts_survive_a_predictor_that_is_mostly_zero():
    x = np.r_[np.zeros(80), np.arange(1, 21.0)]
    model = qr.fit("y ~ np.sqrt(x)", pd.DataFrame({"x": x, "y": np.sqrt(x) + np.sin(np.arange(100))}))
    assert [(part.low, part.high) for part in slopes_by_part(model)["x"]] == [(0, 7), (7, 13), (13, 20)]


@pytest.mark.parametrize("skip", [False, True])
def test_a_challenger_that_wins_is_named(generated, skip):
    contest = qr.compete(generated(100, lambda t: t.a * t.b), "y", criterion="r2", challengers=["y ~ a", "y ~ a * b"])
    (found,) = [finding for finding in assess(contest, quick=skip).findings if finding.kind == "challenger_wins"]
    assert found.formula == "y ~ a * b" and found.value > 0.05


@pytest.mark.parametrize("options", [{}, {"two_terms": True}, {"robust": "huber"}])
def test_a_challenger_may_use_other_columns_and_be_assessed_itself(generated, kinds, options):
    contest = qr.compete(generated(80).assign(c=np.arange(80) % 7), "y", ["a", "c"], challengers="y ~ a + b", **options)
    few = Resampling(draws=40, folds=3)
    assert "challenger_wins" in kinds(assess(contest, resampling=few))
    for skip in (False, True):
        evidence = assess(contest, contest.challengers[0], quick=skip, resampling=few)
        assert evidence.winners[0].model.formula == evidence.model.formula and "challenger_wins" not in kinds(evidence)


def test_what_the_sample_knows_is_reported(generated, kinds):
    table = generated(100)
    table["copy"] = table.y * 2 + np.sin(np.arange(100)) / 10
    table.loc[:14, "a"], table.loc[20:22, "b"] = np.nan, -999
    found = kinds(quick(table))
    assert (found["restates_response"], found["missing_code"]) == ("serious", "serious")
    assert found["rows_removed"] == "caution"


def test_a_close_but_noisy_predictor_does_not_condemn_the_model(generated, kinds):
    table = generated(200)
    table["length"] = table.y + np.random.default_rng(0).normal(scale=0.14 * table.y.std(), size=200)
    assert 0.975 < table.length.corr(table.y) ** 2 < 0.985
    assert kinds(quick(table))["restates_response"] == "caution"


def test_a_ratio_of_two_predictors_restates_the_response(kinds):
    made, tried, other = np.exp(np.random.default_rng(0).normal(size=(3, 80)) / 3)
    table = pd.DataFrame({"y": (100 * made / tried).round(1), "a": made, "b": tried, "c": other})
    (found,) = (each for each in quick(table).findings if each.kind == "restates_response")
    assert sorted(found.variables) == ["a", "b"]
    assert "restates_response" not in kinds(qr.assess(qr.compete(table, "y", ["a", "b"]), quick=True))


def test_down_weighted_rows_are_named(generated):
    table = generated(60)
    table.loc[[4, 9], "y"] += 30
    (found,) = [finding for finding in quick(table, robust="mm").findings if finding.kind == "down_weighted"]
    assert set(found.rows[:2]) == {5, 10}


def test_an_unproven_front_is_reported(kinds):
    rng = np.random.default_rng(0)
    table = pd.DataFrame(rng.uniform(1, 10, (60, 12))).add_prefix("x").assign(y=rng.normal(size=60))
    assert "unproven_front" in kinds(quick(table, budget=10))
    assert "unproven_search" in kinds(quick(table, budget=10, criterion="r2"))


def test_winners_say_how_far_they_lead(steam_contest, generated):
    capped = assess(steam_contest, steam_contest.choose(max_nonlinearity=0.1))
    winners = {(w.criterion, w.ceiling): w for w in capped.winners}
    assert winners["r2", 0.1].lead == 0
    assert (round(winners["aic", 0.1].model.r2, 4), round(winners["aic", None].model.r2, 4)) == (0.8731, 0.8979)
    aic = next(w for w in assess(steam_contest, steam_contest.linear).winners if w.criterion == "aic")
    assert round(aic.lead, 2) == 9.55
    bic = quick(generated(100, lambda t: t.a), max_nonlinearity=0).winners[-1]
    assert bic.model.formula == "y ~ a"


def test_a_screen_leaves_no_winners_above_it():
    contest = qr.compete(qr.datasets.steam(), "steam", transforms="paper", max_nonlinearity=0.2)
    assert {winner.ceiling for winner in assess(contest).winners} == {0.2}
    assert {winner.ceiling for winner in assess(contest, contest.choose(max_nonlinearity=0.1)).winners} == {0.1, 0.2}


def test_near_ties_are_the_top_of_the_enumeration(steam_contest):
    ties = assess(steam_contest, steam_contest.choose(max_nonlinearity=0.1)).near_ties
    listed = steam_contest.all_models.query("nonlinearity <= 0.1")
    assert [model.formula for model in ties.models] == listed.formula.tolist() and len(listed) == 6
    assert ties.deltas == pytest.approx(listed.aic - listed.aic.min())
    assert ties.weights == pytest.approx(listed.akaike_weight / listed.akaike_weight.sum())


@pytest.mark.parametrize(("last", "turns"), [(9.0, False), (6.0, True)])
def test_a_turn_in_the_gap_before_the_last_value_must_show_in_the_data(kinds, last, turns):
    year = np.repeat(np.arange(1.0, 11), 30)
    noise = np.random.default_rng(0).normal(0, 0.3, 300)
    evidence = quick(pd.DataFrame({"year": 70 + year, "y": np.where(year == 10, last, year) + noise}), criterion="r2")
    assert evidence.second_terms[0].turning_points[0] > (78 if turns else 79)
    assert ("turning_point" in kinds(evidence)) == turns


def test_every_kind_has_words():
    for kind in get_args(Kind):
        text = Finding(kind, "note", ("a",), tuple(range(1, 12)), 0.5, "y ~ a").describe()
        assert text.endswith(".") and "{" not in text


def subjects(plots):
    numbers = plots[["crop", "dose", "rain"]]
    yield qr.compete(plots, "crop", weights="area", response_transform="ln", covariance="HC3")
    yield qr.compete(plots, "crop", ["soil"])
    yield qr.compete(plots, "crop", ["area"], criterion="bic")
    yield qr.compete(numbers[:5], "crop")
    yield qr.compete(numbers[:9], "crop", criterion="aicc")
    yield qr.compete(numbers.assign(crop=np.log(plots.dose) + plots.rain), "crop")
    yield qr.compete(numbers, "crop", transforms="ln,x^2")
    yield qr.fit("crop ~ 1", plots)
    yield qr.fit("crop ~ 0 + soil", plots)
    yield qr.fit("crop ~ dose * soil + bs(rain, df=3)", plots, robust="huber")
    yield qr.fit("crop ~ I(dose - dose.mean())", plots.assign(dose=np.r_[400, plots.dose[1:]]))
    yield qr.fit("crop ~ dose", plots[:3])


def test_every_kind_of_subject_gives_tables_and_strict_json(plots):
    for subject in subjects(plots):
        evidence = assess(subject, resampling=Resampling(draws=40))
        record = json.loads(json.dumps(evidence.to_dict(), allow_nan=False))
        assert [entry["kind"] for entry in record["findings"]] == evidence.tables()["findings"].kind.tolist()


def test_parts_that_do_not_apply_say_why(steam_contest, plots):
    skipped = assess(steam_contest, quick=True)
    assert skipped.stability.reason == skipped.validation.reason == "quick"
    assert skipped.to_dict()["stability"] == {"unavailable": "quick"}
    alone = assess(qr.fit("crop ~ dose", plots[:5]))
    assert not alone.stability and alone.stability.reason == alone.winners.reason == "no_contest"
    assert alone.validation.reason == "too_few_rows"
    by_soil = assess(qr.compete(plots, "crop", ["dose"]), resampling=Resampling(groups="soil"))
    assert by_soil.stability.reason == "too_few_groups"


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"draws": 5}, "'draws' must be a whole number from 40"),
        ({"draws": 10**9}, "to 100,000"),
        ({"folds": 1}, "'folds'"),
        ({"workers": 0}, "'workers'"),
        ({"budget": "many"}, "'budget'"),
        ({"groups": "temprature"}, "Did you mean 'temperature'"),
    ],
)
def test_bad_options_are_refused(steam_contest, options, message):
    with pytest.raises(qr.InputError, match=message):
        assess(steam_contest, resampling=Resampling(**options))


def test_bad_subjects_are_refused(steam_contest, plots):
    with pytest.raises(qr.InputError, match="does not come from this contest"):
        assess(steam_contest, qr.fit("crop ~ dose", plots))
    with pytest.raises(qr.InputError, match="Pass a contest"):
        assess(plots)
    with pytest.raises(qr.InputError, match="'seed'"):
        assess(steam_contest, seed=-1)


@pytest.mark.parametrize("formula", ["y ~ I(a * b)", "y ~ a:b"])
def test_a_formula_of_one_product_has_predictive_value(generated, formula):
    found = assess(qr.fit(formula, generated(200, lambda t: t.a * t.b, seed=1)), quick=True)
    assert "no_predictive_value" not in {finding.kind for finding in found.findings}
