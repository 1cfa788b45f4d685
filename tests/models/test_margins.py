"""The engine of effects, against `predict` and statsmodels, and the plots against the tables."""

import numpy as np
import pandas as pd
import pytest
import statsmodels.formula.api as smf

import quasireport as qr
from quasireport.models.partial_residuals import grouped_rows, single_rows
from quasireport.report.figures.effect import EffectPlots
from quasireport.report.wording.study import StudyResults

RESPONSES = {
    "amount": {},
    "np.log(amount)": {},
    "np.sqrt(amount)": {},
    "event": {},
    "cost": {"family": "gamma"},
    "count": {"family": "poisson", "exposure": "years"},
}


def table_of(rows):
    random = np.random.default_rng(0)
    x, z, g = random.uniform(1, 9, rows), random.normal(size=rows), random.choice(list("abc"), rows)
    eta = 0.8 * np.log(x) + 0.5 * z + 0.9 * (g == "b") + 0.1 * x * (g == "c") - 1
    table = pd.DataFrame({"x": x, "z": z, "g": g, "years": random.uniform(1, 3, rows)})
    return table.assign(
        amount=5 + np.exp(eta + random.normal(0, 0.3, rows)),
        cost=lambda rows: rows.amount,
        event=(random.logistic(size=rows) < eta).astype(int),
        count=random.poisson(table.years * np.exp(eta)),
    )


TABLE = table_of(400)


def average_predictions(model, table, name, values):
    return [model.predict(table.assign(**{name: value}))["prediction"].mean() for value in values]


def study_of(model):
    report = qr.Report(model, quick=True)
    return StudyResults(report.evidence, report.options)


@pytest.mark.parametrize("terms", ["np.log(x) + z + g", "x * g + z"])
@pytest.mark.parametrize("left", RESPONSES)
def test_a_plot_shows_the_average_of_what_predict_gives(left, terms):
    model = qr.fit(f"{left} ~ {terms}", TABLE, **RESPONSES[left])
    study, unit = study_of(model), 100 if left == "event" else 1
    for name, values, written in (("x", [2, 7.5], [2, 7.5]), ("g", [0, 1, 2], "abc")):
        fit, lower, upper = EffectPlots(study, name).band(model.margins[name].at(values))
        assert fit / unit == pytest.approx(average_predictions(model, TABLE, name, written), rel=1e-9)
        assert (lower < fit).all() and (fit < upper).all()
    given = model.margins["x"].within("g")["c"].at([2, 7.5]).means.values
    assert given == pytest.approx(average_predictions(model, TABLE.assign(g="c"), "x", [2, 7.5]), rel=1e-9)


@pytest.mark.parametrize("left", ["np.log(amount)", "event"])
@pytest.mark.parametrize("terms", ["np.log(x) + z + g", "x * g + z"])
def test_many_rows_are_all_averaged_over(left, terms):
    table = table_of(30_000)
    model = qr.fit(f"{left} ~ {terms}", table)
    expected = average_predictions(model, table, "x", [2, 7.5])
    assert model.margins["x"].at([2, 7.5]).means.values == pytest.approx(expected, rel=1e-5)


def test_a_risk_difference_has_statsmodels_delta_method_error():
    table = TABLE.assign(treated=1.0 * (TABLE.g == "b"))
    peer = smf.logit("event ~ treated + x + z", table).fit(disp=0).get_margeff(dummy=True)
    found = qr.fit("event ~ treated + x + z", table).margins["treated"].at([0, 1]).means.difference()
    assert (found.estimate, found.std_error) == pytest.approx((peer.margeff[0], peer.margeff_se[0]), rel=1e-5)


def test_the_gradient_within_an_interaction_is_that_of_the_average_prediction():
    peer = smf.logit("event ~ x * z", TABLE).fit(disp=0)

    def difference(params):
        low, high = (params @ [np.ones(400), np.full(400, x), TABLE.z, x * TABLE.z] for x in (2, 7))
        return np.mean(1 / (1 + np.exp(-high)) - 1 / (1 + np.exp(-low)))

    params = peer.params.to_numpy()
    gradient = np.array([(difference(params + step) - difference(params - step)) / 2e-6 for step in 1e-6 * np.eye(4)])
    found = qr.fit("event ~ x * z", TABLE).margins["x"].at([2, 7]).means.difference()
    assert found.std_error == pytest.approx(np.sqrt(gradient @ peer.cov_params() @ gradient), rel=1e-5)


def test_page_one_the_ratios_and_the_plot_give_a_level_one_probability():
    model = qr.fit("event ~ I(g == 'b') + x * z", TABLE)
    two = qr.fit("event ~ x * arm + z", TABLE.assign(arm=np.where(TABLE.g == "b", "new", "old")))
    for fitted, name in ((model, "z"), (two, "arm")):
        plots = EffectPlots(study_of(fitted), name)
        ends = [0, 1] if name == "arm" else plots.found.typical[:2]
        tabled = fitted.ratios.set_index("variable").loc[name, ["mean_at_start", "mean_at_end"]].tolist()
        assert plots.band(plots.margin.at(ends))[0] / 100 == pytest.approx(plots.found.means)
        assert name == "z" or tabled == pytest.approx(plots.found.means)  # a number's ratios are for its middle half


def test_under_a_root_levels_differ_by_their_predictions():
    table = TABLE.assign(y=(TABLE.g.map({"a": 1, "b": 2, "c": 5}) + TABLE.z / 20) ** 2)
    (found,) = qr.assess(qr.fit("np.sqrt(y) ~ g", table), quick=True).associations
    assert [shift.change.estimate for shift in found.levels] == pytest.approx([3, 24], rel=0.01)


@pytest.mark.parametrize("left", ["amount", "np.log(amount)", "np.sqrt(amount)"])
def test_a_lone_predictor_is_drawn_over_the_data(left):
    grid = qr.fit(f"{left} ~ np.log(x)", TABLE).margins["x"].at(np.linspace(1, 9, 20))
    np.testing.assert_allclose(single_rows(grid, np.arange(400), own_units=True), TABLE.amount)


def test_groups_of_rows_show_their_own_shares_of_the_event():
    table = TABLE.assign(x=TABLE.x // 3)
    centres, shares = grouped_rows(qr.fit("event ~ x", table).margins["x"].at([0, 1, 2]))
    assert centres == pytest.approx([0, 1, 2], abs=1e-12)
    assert shares == pytest.approx(table.groupby("x").event.mean().tolist(), abs=0.001)


def test_sampling_weights_weigh_the_averages_over_a_partner():
    table = TABLE.assign(y=TABLE.x * TABLE.z + TABLE.years / 10, w=np.exp(TABLE.z))
    model = qr.compete(table, "y", ["x", "z"], sampling_weights="w").choose()
    ends = [np.average(model.predict(table.assign(x=x))["prediction"], weights=table.w) for x in (2, 7)]
    assert model.interactions and model.profile("x", np.array([2.0, 7.0]))["fit"].tolist() == pytest.approx(ends)
    assert model.slopes.loc["x", "slope"] == pytest.approx(np.average(table.z, weights=table.w), rel=0.02)


def test_an_average_row_beyond_the_pole_of_a_reciprocal_raises_no_warning(recwarn):
    table = TABLE.assign(y=np.exp(TABLE.z))
    slopes = qr.fit("I(1 / y) ~ z", table).slopes
    assert not np.isfinite(slopes.loc["z", "original_slope"]) and not recwarn
