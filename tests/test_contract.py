"""The equation that a reviewer signs is the model: every way to a prediction gives the same one, in every family.

A new family joins by being in the registry. One that is no GLM of a positive amount also needs an entry in `LISTED`.
"""

import html
import re
import shutil
import subprocess
import warnings
from collections.abc import Callable
from functools import cache
from typing import NamedTuple

import numpy as np
import openpyxl
import pandas as pd
import patsy
import pytest
import statsmodels.api as sm
import statsmodels.formula.api as smf
from scipy.optimize import minimize
from scipy.special import expit
from statsmodels.miscmodels.ordinal_model import OrderedModel

import quasireport as qr
from quasireport.families import registry
from quasireport.options import FitOptions, declared
from quasireport.saved import to_json

ROWS, COPIED_ROWS = 160, 12
RATINGS = np.array([1, 2, 3, 5])
PREDICTORS = ["dose", "year", "site"]
TERMS = "np.log(dose) + year + I(year**2) + site * dose"


@cache
def table():
    random = np.random.default_rng(5)
    dose, year, site = random.uniform(1, 20, ROWS), random.integers(1990, 2020, ROWS), random.choice([*"abc"], ROWS)
    eta = 1.1 * np.log(dose) - 2 + (year - 2005) / 20 + 0.7 * (site == "b")
    time, noise = random.uniform(1, 3, ROWS), random.normal(size=ROWS)
    columns = {
        "level": 40 + 8 * eta + noise,
        "amount": np.exp(3 + eta + noise / 3),
        "ill": np.where(random.logistic(size=ROWS) < 1.5 * eta, "yes", "no"),
        "visits": random.poisson(np.exp(eta) * time),
        "calls": random.negative_binomial(3, 3 / (3 + 4 * np.exp(eta))),
        "precision": random.uniform(0.5, 2, ROWS),
        "copies": random.integers(1, 4, ROWS),
        "inflation": random.uniform(100, 400, ROWS),
        "clinic": np.arange(ROWS) % 20,
        "months": random.exponential(20 * np.exp(-eta)),
        "ended": random.choice([0, 1], ROWS, p=[0.3, 0.7]),
        "pair": np.arange(ROWS) % 40,
    }
    levels, slopes = random.normal(size=(2, 20))[:, columns["clinic"]]
    columns |= {"ward": columns["clinic"], "score": columns["level"] + 3 * levels + slopes * dose / 4}
    columns |= {
        "tested": (tested := random.integers(5, 30, ROWS)),
        "dead": random.binomial(tested, expit(eta + noise / 2)),
        "share": expit(eta + noise / 2),
        "claims": random.gamma(random.poisson(np.exp(eta) * time), 50),
        "rating": RATINGS[np.digitize(eta + random.logistic(size=ROWS), [-1, 0.5, 2])],
    }
    return pd.DataFrame({**columns, "site": site, "year": year, "time": time, "dose": dose})


def new_rows():
    """The last two lie outside the fitted ranges, one of them far enough to reach a floor at zero."""
    rows = table()[:COPIED_ROWS].assign(ward="—")  # a mixed model's equation is that of a new group
    rows.loc[rows.index[-2:], ["dose", "year"]] = [[30, 2026], [0.01, 1985]]
    return rows


def least_squares(model, weights):
    return smf.wls(model.formula, table(), weights=weights).fit()


def reweighted(model, weights):
    """A robust fit is the least-squares fit under its own robustness weights."""
    lines = model.sample.rows - 1
    return least_squares(model, weights * np.bincount(lines, model.robust.weights) / np.bincount(lines))


def glm(family):
    def fit(model, weights):
        exposure = table()[name] if (name := model.sample.exposure_name) else None
        return smf.glm(model.formula, table(), family=family(model), var_weights=weights, exposure=exposure).fit()

    return fit


def generalised_least_squares(model, weights):
    """With the dense covariance of the rows that the model's variance components give."""
    intercept, slope, residual = model.variance_components["sd"]
    shared = intercept * slope * model.variance_components["correlation"][1]
    z, wards = np.column_stack([np.ones(ROWS), table()["dose"]]), table()["ward"].to_numpy()
    covariance = (wards == wards[:, None]) * (z @ [[intercept**2, shared], [shared, slope**2]] @ z.T)
    return smf.gls(model.formula, table(), sigma=covariance + np.diag(residual**2 / weights)).fit()


def out_of_trials(model, weights):
    shares = table().assign(dead=table()["dead"] / table()["tested"])
    return smf.glm(model.formula, shares, family=sm.families.Binomial(), var_weights=weights * shares["tested"]).fit()


def ordered_logit(model, weights):
    """The expected rating, from statsmodels' likelihood under the lines' weights."""
    x = centred_terms(model)
    plain = OrderedModel(table()["rating"], x(table()), distr="logit")
    params = minimize(lambda params: -weights @ plain.loglikeobs(params), plain.start_params, jac="3-point").x
    return lambda new: plain.predict(params, x(new)) @ RATINGS


def cox(model, weights):
    """Each line's risk by the horizon, from the partial likelihood written out for times that are not tied."""
    times, ended, x = table()["months"].to_numpy(), table()["ended"].to_numpy() * weights, centred_terms(model)
    if model.sample.size > ROWS:  # the copies of a line are tied
        times, ended, x = (each[model.sample.rows - 1] for each in (times, table()["ended"].to_numpy(), x(table())))
        x, rows, weights = centred_terms(model), x, np.ones(len(times))
        slopes = sm.PHReg(times, rows, ended, ties="efron").fit().params
    else:
        rows, at_risk = x(table()), (times >= times[:, None]) * weights.to_numpy()
        fit = minimize(lambda b: ended @ (np.log(at_risk @ np.exp(rows @ b)) - rows @ b), 0 * rows[0], jac="3-point")
        slopes = fit.x
    hazards = weights * np.exp(rows @ slopes)
    gone = np.array([hazards[:at][times[:at] == time].sum() for at, time in enumerate(times)])
    totals = (times >= times[:, None]) @ hazards - gone
    baseline = np.sum((ended / totals)[times <= model.estimator.horizon])
    return lambda new: 1 - np.exp(-baseline * np.exp(x(new) @ slopes))


def conditional_logit(model, weights):
    x, cases = centred_terms(model), table()["ill"] == "yes"
    with warnings.catch_warnings(action="ignore"):  # of the sets with one outcome
        slopes = sm.ConditionalLogit(cases, x(table()), groups=table()["pair"]).fit(method="newton").params
    return lambda new: np.exp(x(new) @ np.asarray(slopes))


def centred_terms(model):
    """A function of any rows: the formula's columns by patsy, made orthonormal on the table."""
    matrix = patsy.dmatrix(model.formula.split("~")[1], table())
    centre = matrix.mean(axis=0)[1:]
    scaling = np.linalg.inv(np.linalg.qr(matrix[:, 1:] - centre, mode="r")) * np.sqrt(ROWS)
    return lambda rows: (np.asarray(patsy.dmatrix(matrix.design_info, rows))[:, 1:] - centre) @ scaling


class Listed(NamedTuple):
    response: str
    options: dict
    by_statsmodels: Callable
    """Given the model and the weights of the table's lines."""
    refuses: tuple[str, ...] = ()
    mean: Callable | None = None
    """Of the linear predictor, if statsmodels predicts none. `by_statsmodels` then gives a function of new rows."""


LISTED = {
    "gaussian": Listed("level", {"family": "gaussian"}, least_squares),
    "robust": Listed("level", {"robust": "huber"}, reweighted, refuses=("sampling weights",)),
    "mixed": Listed(
        "score", {"random": "ward", "random_slope": "dose"}, generalised_least_squares, ("sampling weights",)
    ),
    "binomial": Listed("ill", {"family": "binomial"}, glm(lambda model: sm.families.Binomial())),
    "poisson": Listed("visits", {"family": "poisson", "exposure": "time"}, glm(lambda model: sm.families.Poisson())),
    "negative-binomial": Listed("calls", {"family": "negative-binomial"}, glm(lambda model: model.result.family)),
    "trials": Listed("dead", {"trials": "tested"}, out_of_trials, refuses=("precisions",)),
    "fractional": Listed("share", {"family": "fractional"}, glm(lambda model: sm.families.Binomial())),
    "tweedie": Listed("claims", {"family": "tweedie", "exposure": "time"}, glm(lambda model: model.result.family)),
    "ordinal": Listed("rating", {"family": "ordinal"}, ordered_logit),
    "cox": Listed("months", {"status": "ended"}, cox, mean=lambda eta: 1 - np.exp(-np.exp(eta))),
    "conditional-logistic": Listed(
        "ill", {"matched": "pair"}, conditional_logit, ("precisions", "frequencies", "sampling weights"), np.exp
    ),
}
FAMILIES = {
    family.name: Listed("amount", {"family": family.name}, glm(lambda model: model.result.family))
    for family in registry.FAMILIES
} | LISTED
ROW_OPTIONS = {
    "plain": {},
    "precisions": {"weights": "precision"},
    "frequencies": {"frequencies": "copies"},
    "sampling weights": {"sampling_weights": "inflation"},
    "groups": {"groups": "clinic"},
}
# Each scale of the response: as a formula writes it, and its inverse.
SCALES = {
    "ln": ("np.log(amount)", np.exp),
    "sqrt": ("np.sqrt(amount)", lambda eta: np.maximum(eta, 0) ** 2),
    "shifted": ("np.log10(amount + 1)", lambda eta: 10**eta),
    "reciprocal": ("I(1 / level)", lambda eta: 1 / eta),
}


class Case(NamedTuple):
    family: str
    rows: str
    made_by: str
    scale: str | None = None


CASES = [
    *(
        Case(family, rows, made_by)
        for family in FAMILIES
        for rows in ROW_OPTIONS
        for made_by in ("formula", "contest")
        if rows not in FAMILIES[family].refuses
    ),
    *(Case("gaussian", rows, "formula", "ln") for rows in ROW_OPTIONS),
    *(Case("gaussian", "plain", "formula", scale) for scale in ("shifted", "reciprocal")),
    *(Case("gaussian", rows, "contest", scale) for rows, scale in [("sampling weights", "ln"), ("groups", "sqrt")]),
    Case("mixed", "plain", "formula", "ln"),
    Case("robust", "plain", "contest", "ln"),
]
every_case = pytest.mark.parametrize("case", CASES, ids=lambda case: ", ".join(filter(None, case)))


class Reviewed(NamedTuple):
    model: qr.Model
    predictions: np.ndarray
    text: str
    latex: str
    spreadsheet: str
    script: str


@cache
def subject_of(case):
    """What a report is made from. The model comes last."""
    listed = FAMILIES[case.family]
    options = listed.options | ROW_OPTIONS[case.rows]
    if case.made_by == "formula":
        left = SCALES[case.scale][0] if case.scale else listed.response
        return [qr.fit(f"{left} ~ {TERMS}", table(), **options)]
    options |= {"response_transform": case.scale} if case.scale else {}
    options |= {} if {"groups", "random", "matched"} & set(options) else {"independent": True}
    contest = qr.compete(table(), "amount" if case.scale else listed.response, PREDICTORS, **options)
    return [contest, contest.choose()]


@cache
def reviewed(case):
    """The model, with what its document offers for copying."""
    subject = subject_of(case)
    page = qr.Report(*subject, quick=True, sections="decision,reproduction").html()
    copies = map(html.unescape, re.findall(r'<button type="button" value="([^"]*)"', page))
    script = html.unescape(re.findall(r"<pre><code>(.*?)</code>", page, re.DOTALL)[-1])
    return Reviewed(subject[-1], predicted(subject[-1]), *copies, script)


def predicted(model):
    return model.predict(new_rows())["prediction"].to_numpy()


def evaluated(line):
    functions = {"ln": np.log, "exp": np.exp, "sqrt": np.sqrt, "max": np.maximum}
    return eval(line.replace("^", "**"), {**functions, **new_rows().astype({"year": float})})


def latex_as_text(line):
    line = re.sub(r"\\(begin|end)\{aligned\}|(\\\\)?\n&?", "", line)
    line = re.sub(r"\\textit\{(.*?)\}", r"\1", re.sub(r"\\textrm\{(.*?)\}", r"'\1'", line))
    line = re.sub(r"\\left[(\[]|\{", "(", re.sub(r"\\right[)\]]|\}", ")", line))
    return re.sub(r"\\cdot|\\times", "*", line).replace("\\", "").replace(" = '", " == '")


def mean_from(result, case, model):
    """A statsmodels result's predictions for the new rows, in the response's own units."""
    rows, name = new_rows(), model.sample.exposure_name
    if callable(result):
        return result(rows)
    if mean := FAMILIES[case.family].mean:
        return mean(model.predictor.term_values(rows).to_numpy() @ result.params)
    values = np.asarray(result.predict(rows, **({"exposure": rows[name]} if name else {})))
    if values.ndim == 2:  # the share of each rating
        return values @ RATINGS
    if case.scale is None:
        floored = case.made_by == "contest" and case.family in ("gaussian", "robust", "mixed")
        return np.maximum(values, 0) if floored else values
    # The medians are raised so that those of the fitted rows add up to the observed total.
    inverse, shift = SCALES[case.scale][1], case.scale == "shifted"
    weights = line_weights(case, "frequencies", "sampling_weights") * (model.robust.weights if model.robust else 1)
    observed = np.average(table()[model.sample.response.name] + shift, weights=weights)
    median = np.average(inverse(result.predict(table())), weights=weights)
    return inverse(values) + observed - median if case.scale == "sqrt" else inverse(values) * observed / median - shift


def line_weights(case, *kinds):
    return table()[[column for kind, column in ROW_OPTIONS[case.rows].items() if kind in kinds]].prod(axis=1)


def test_the_choices_of_the_option_are_the_registered_families():
    assert set(declared(FitOptions)["family"].choices) == {family.name for family in registry.FAMILIES}


@every_case
def test_every_way_gives_the_same_prediction(case, tmp_path):
    model, expected, text, latex, _, script = reviewed(case)
    assert np.isfinite(expected).all()
    assert np.ptp(expected) > 0

    # The printed digits promise a thousandth of a typical prediction, within the fitted ranges.
    to_the_digits = pytest.approx(expected, rel=3e-3, abs=1e-3 * expected[:-2].mean())
    assert np.asarray(evaluated(text.split(" = ")[1])) == to_the_digits
    assert np.asarray(evaluated(latex_as_text(latex).split(" = ")[1])) == to_the_digits

    (path := tmp_path / "model.json").write_text(to_json(model))
    pd.testing.assert_frame_equal(qr.load(path).predict(new_rows()), model.predict(new_rows()))

    exec(script, names := {"data": table()})
    assert predicted(names["model"]) == pytest.approx(expected, rel=1e-9)

    assert mean_from(model.result, case, model) == pytest.approx(expected, rel=1e-7)
    weights = line_weights(case, "weights", "frequencies", "sampling_weights")
    refitted = FAMILIES[case.family].by_statsmodels(model, weights)
    assert mean_from(refitted, case, model) == pytest.approx(expected, rel=1e-4)


@pytest.mark.skipif(not shutil.which("soffice"), reason="needs LibreOffice")
def test_the_spreadsheet_formula_gives_it_when_pasted_beside_the_table(tmp_path):
    book, rows = openpyxl.Workbook(), new_rows()
    book.active.append([*rows.columns, *map(str, CASES)])
    for line, values in enumerate(rows.itertuples(index=False), 2):
        filled_down = (re.sub(r"\b([A-Z])2\b", rf"\g<1>{line}", reviewed(case).spreadsheet) for case in CASES)
        book.active.append([*values, *filled_down])
    book.save(path := tmp_path / "pasted.xlsx")
    profile = f"-env:UserInstallation={(tmp_path / 'profile').as_uri()}"
    subprocess.run(["soffice", profile, "--headless", "--convert-to", "csv", "--outdir", tmp_path, path], check=True)
    if not path.with_suffix(".csv").exists():
        pytest.skip("needs LibreOffice Calc")
    computed = pd.read_csv(path.with_suffix(".csv"), encoding_errors="replace")  # its encoding is the system's
    for case in CASES:
        assert computed[str(case)].to_numpy() == pytest.approx(reviewed(case).predictions, rel=1e-7), case


@pytest.mark.parametrize("family", FAMILIES)
def test_a_limit_on_the_terms_holds_and_loses_to_no_line_in_the_strongest_predictor(family):
    contest, _ = subject_of(Case(family, "plain", "contest"))
    short = [contest.choose(max_terms=limit) for limit in (1, 2)]
    for limit, model in enumerate(short, 1):
        fixed_part = re.sub(r" \+ \([^()]*\|[^()]*\)", "", model.formula)
        assert len(patsy.ModelDesc.from_formula(fixed_part).rhs_termlist) == 1 + limit
    line = qr.fit(f"{FAMILIES[family].response} ~ dose", table(), **FAMILIES[family].options)
    assert short[0].aic < line.aic + 0.1 if np.isfinite(line.aic) else short[0].r2 > line.r2
    assert {model.formula for model in short} <= {*contest.shortlist["formula"]}


@pytest.mark.parametrize("family", FAMILIES)
def test_an_effect_is_the_change_in_what_is_predicted(family):
    listed, rows = FAMILIES[family], table().assign(given=table()["site"] == "b")
    adjusted, shorter = (
        qr.fit(f"{listed.response} ~ given + {terms}", rows, effect="given", **listed.options)
        for terms in ("dose + year", "dose")
    )
    effect = qr.assess(adjusted, quick=True).effect
    for model, found in ((adjusted, effect.leading), (shorter, effect.left_out["year"])):
        off, on = (model.predict(rows.assign(given=given, ward="—"))["prediction"].mean() for given in (False, True))
        assert found.estimate == pytest.approx(on / off if "matched" in listed.options else on - off, rel=1e-3)
