"""A study of one effect: its procedure, its figures against refits and published values, and its document."""

import json

import numpy as np
import pandas as pd
import pytest
import statsmodels.formula.api as smf
from scipy.special import expit

import quasireport as qr
from quasireport.evidence.effects.confounding import e_value, robustness_value


def study(rows=400, seed=0, drive=1.0):
    """`a` confounds strongly, `b` hardly predicts the response, and `g` is a factor. The effect of `t` is 0.5."""
    random = np.random.default_rng(seed)
    table = pd.DataFrame({"a": random.normal(size=rows), "b": random.normal(size=rows)})
    table["g"] = random.choice(["p", "q", "r"], rows)
    table["t"] = random.binomial(1, expit(drive * (table.a + table.b)))
    mean = 0.5 * table.t + table.a + 0.02 * table.b
    return table.assign(y=mean + random.normal(size=rows), event=random.binomial(1, expit(mean)))


def effect_of(formula, table, **options):
    return qr.assess(qr.fit(formula, table, effect=options.pop("effect", "t"), **options), quick=True).effect


def of_contest(table, response="y", **options):
    others = [name for name in ("y", "event") if name != response and name in table]
    contest = qr.compete(table, response, effect="t", exclude=others, progress=False, **options)
    return qr.assess(contest, quick=True)


def by_ols(formula, table):
    fit = smf.ols(formula, table).fit()
    return fit.params["t"], *fit.conf_int().loc["t"]


@pytest.mark.parametrize("rule", [{}, {"criterion": "bic"}])
def test_no_adjuster_is_dropped_for_predicting_little(rule):
    table = study()
    assert "b" not in qr.compete(table, "y", exclude="event", keep="t", **rule).choose().margins
    evidence = of_contest(table, **rule)
    assert all(entry.model.margins.keys() == {"a", "b", "g", "t"} for entry in evidence.shortlist.entries)


def test_the_shortest_model_of_many_adjusters_is_found():
    random = np.random.default_rng(0)
    table = pd.DataFrame(random.normal(size=(300, 10)), columns=[*"tabcdefghi"])
    table["y"] = table.h**2 + table.i**2 + random.normal(size=300)
    assert len(qr.compete(table, "y", effect="t").choose(max_terms=10).coefficients) == 11


def test_bends_that_drive_the_exposure_leave_no_bias():
    """Each is too faint in the response to be chosen for that. The errors are set against the true model's."""
    errors = []
    for seed in range(12):
        random = np.random.default_rng(seed)
        table = pd.DataFrame(random.normal(size=(500, 4)), columns=[*"abcd"])
        bends = table.a**2 + table.b**2 + table.c * table.d
        table["t"] = random.binomial(1, expit(0.8 * (bends - 2)))
        table["y"] = 0.5 * table.t + 0.06 * bends + table.a + random.normal(size=500)
        true = smf.ols("y ~ t + a + b + c * d + I(a**2) + I(b**2)", table).fit()
        contest = qr.compete(table, "y", effect="t", progress=False)
        estimates = [model.margins["t"].at([0, 1]).change().estimate for model in (contest.choose(), contest.linear)]
        errors.append((np.array(estimates) - true.params["t"]) / true.bse["t"])
    adjusted, straight = np.mean(errors, axis=0)
    assert abs(adjusted) < 0.25 and straight > 0.75


def test_the_adjusters_curves_do_not_depend_on_the_size_of_the_effect():
    table = study().assign(y=lambda rows: rows.y + np.abs(rows.a))
    formulas = {of_contest(table.assign(y=table.y + size * table.t)).model.formula for size in (-0.5, 0, 3)}
    assert len(formulas) == 1 and formulas != {of_contest(study()).model.formula}


@pytest.mark.parametrize(("drive", "interacts"), [(0.3, True), (3, False)])
def test_the_effect_may_vary_only_where_the_groups_overlap(drive, interacts):
    table = study(drive=drive).assign(y=lambda rows: rows.y + 2 * rows.t * rows.a)
    evidence = of_contest(table)
    assert bool(evidence.effect.margin.partners) == interacts
    assert ("poor_overlap" in [finding.kind for finding in evidence.findings]) != interacts


def test_crude_adjusted_and_each_left_out_are_those_of_refits():
    table = study()
    effect = effect_of("y ~ t + a + I(a**2) + b * g", table)
    assert effect.leading[:3] == pytest.approx(by_ols("y ~ t + a + I(a**2) + b * g", table))
    assert effect.crude["difference"][:3] == pytest.approx(by_ols("y ~ t", table))
    rest = {"a": "b * g", "b": "a + I(a**2) + g", "g": "a + I(a**2) + b"}
    refits = {name: by_ols(f"y ~ t + {terms}", table) for name, terms in rest.items()}
    for name, figures in refits.items():
        assert effect.left_out[name][:3] == pytest.approx(figures)
    estimates = [effect.leading.estimate, *(figures[0] for figures in refits.values())]
    assert effect.range == pytest.approx((min(estimates), max(estimates)))


def test_risks_are_averaged_over_the_rows():
    table = study()
    effect, fit = effect_of("event ~ t + a + b", table), smf.logit("event ~ t + a + b", table).fit(disp=0)
    without, treated = (fit.predict(table.assign(t=t)).mean() for t in (0, 1))
    difference = fit.get_margeff(dummy=True)
    assert effect.leading[:3] == pytest.approx((treated - without, *difference.conf_int()[0]), abs=1e-5)
    assert effect.adjusted["ratio"].estimate == pytest.approx(treated / without, rel=1e-5)
    assert effect.adjusted["odds_ratio"][1:3] == pytest.approx(np.exp(fit.conf_int().loc["t"]).tolist(), rel=1e-4)
    # The crude risk ratio has Katz's interval.
    events, rows = table.groupby("t").event.agg(["sum", "size"]).to_numpy().T
    reach = 1.959964 * np.sqrt((1 / events - 1 / rows).sum()) * np.array([0, -1, 1])
    assert effect.crude["ratio"][:3] == pytest.approx(events[1] / rows[1] / (events[0] / rows[0]) * np.exp(reach), 1e-4)


def test_sensitivity_has_its_published_values():
    """Darfur, in Cinelli and Hazlett (2020), and breastfeeding, in VanderWeele and Ding (2017)."""
    assert robustness_value(4.18445, 783) == pytest.approx(0.139, abs=5e-4)
    assert robustness_value(4.18445, 783, for_interval=True) == pytest.approx(0.076, abs=5e-4)
    assert [e_value(3.9), e_value(1.8), e_value(1 / 1.8)] == pytest.approx([7.26, 3, 3], abs=5e-3)


def test_a_confounder_as_strong_as_the_robustness_value_removes_the_effect():
    table = study()
    strength = effect_of("y ~ t + a + b", table, covariance="HC3").sensitivity.estimate
    table["noise"] = np.random.default_rng(1).normal(size=len(table))
    parts = [smf.ols(formula, table).fit().resid for formula in ("t ~ a + b", "y ~ t + a + b", "noise ~ y + t + a + b")]
    shares = np.sqrt([strength, (1 - strength) * strength, (1 - strength) ** 2])
    table["omitted"] = sum(share * part / np.linalg.norm(part) for share, part in zip(shares, parts, strict=True))
    assert by_ols("y ~ t + a + b + omitted", table)[0] == pytest.approx(0, abs=1e-8)


def test_overlap_is_that_of_a_logistic_propensity_score():
    table = study(drive=2)
    log_odds = smf.logit("t ~ a + b", table).fit(disp=0).fittedvalues - np.log(table.t.mean() / (1 - table.t.mean()))
    assert effect_of("y ~ t + a + b", table).overlap.share == pytest.approx(np.mean(np.abs(log_odds) > np.log(9)))
    assert effect_of("y ~ t + a + b", study(20, drive=0)).overlap.share == 0
    assert effect_of("y ~ t + a + b", table, effect="a").overlap.share == pytest.approx(
        smf.ols("a ~ t + b", table).fit().rsquared
    )


def test_groups_that_never_meet_give_no_effect_to_rely_on():
    table = study(60)
    clinics = table.assign(g=table.g + table.t.astype(str))
    for apart in (table.assign(a=table.a + 20 * table.t), clinics):
        assert ("poor_overlap", "serious") in [(found.kind, found.severity) for found in of_contest(apart).findings]


def test_a_low_r2_is_no_reason_against_an_effect():
    table = study(drive=0).assign(y=np.random.default_rng(3).normal(size=400))
    assert qr.assess(qr.fit("y ~ t + a + b", table), quick=True).verdict == "do_not_use"
    assert of_contest(table).verdict == "passed"


@pytest.mark.parametrize(
    ("options", "message"),
    [({"effect": "y"}, "another role"), ({"effect": "t", "exclude": "t"}, "excluded too"), ({"effect": "tt"}, "'t'")],
)
def test_a_subject_that_is_no_predictor_is_refused(options, message):
    with pytest.raises(qr.InputError, match=message):
        qr.compete(study(), "y", **options)


def test_the_document_and_the_json_lead_with_the_effect():
    table = study(drive=0.5)
    report = qr.Report(qr.compete(table, "y", ["a", "b"], effect="t", transforms="x"), quick=True)
    found, (estimate, lower, upper) = json.loads(report.json())["effect"], by_ols("y ~ t + a + b", table)
    assert [found["adjusted"][key] for key in ("estimate", "lower", "upper")] == pytest.approx([estimate, lower, upper])
    assert found["crude"]["estimate"] == pytest.approx(np.diff(table.groupby("t").y.mean()).item())
    assert found["range"][1] == pytest.approx(by_ols("y ~ t + b", table)[0])
    lead = str(report.summary()[0].body)
    assert f"+{estimate:.3f} after adjustment (95% interval {lower:.3f} to {upper:.3f})" in lead
    assert "None of these should be a consequence of" in report.html() and "subject:adjusters" in report.figures
