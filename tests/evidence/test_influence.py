import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm

import quasireport as qr
from quasireport.evidence import assess
from quasireport.evidence.effects.associations import shifts_without
from quasireport.families.common.projection import Projection

PARABOLA = pd.DataFrame({"x": [-1, 0, 0, 1, 4], "y": [0, -2, -1, 0, -10]})


@pytest.mark.parametrize(
    "options", [{"criterion": "r2"}, {"transforms": "paper", "max_nonlinearity": 0.1, "screen": False}]
)
def test_rows_7_and_19_carry_the_curvature_of_the_steam_data(options):
    evidence = assess(qr.compete(qr.datasets.steam(), "steam", **options), quick=True)
    (found,) = evidence.influence.decisive
    assert (found.rows, found.decides, found.masked) == ((7, 19), "curvature", True)
    assert (found.variables, found.shared_value) == (("working_days",), 11)
    assert (round(found.lead, 2), round(found.lead_without, 2)) == (9.55, 0.82)
    assert evidence.findings[0].rows == (7, 19)


def test_rows_keep_their_numbers_in_a_shuffled_table_with_gaps():
    steam = qr.datasets.steam().sample(frac=1, random_state=1)
    table = pd.concat([pd.DataFrame({"steam": [np.nan], "temperature": 50.0, "working_days": 20}), steam])
    (found,) = assess(qr.compete(table, "steam"), quick=True).influence.decisive
    assert table.working_days.iloc[np.array(found.rows) - 1].tolist() == [11, 11]


@pytest.mark.parametrize("robust", [None, "mm", "huber"])
def test_row_5_turns_the_parabola(robust):
    evidence = assess(qr.fit("y ~ x + I(x**2)", PARABOLA, robust=robust))
    first = evidence.findings[0]
    assert (first.kind, first.severity, first.rows) == ("rows_decide_direction", "serious", (5,))
    assert "row 5" in first.describe()
    (reversal,) = first.source.reversals
    assert reversal.what == "bend" and reversal.before < 0 < reversal.after


def test_the_parabola_is_refitted_without_row_5():
    influence = assess(qr.fit("y ~ x + I(x**2)", PARABOLA)).influence
    (found,) = influence.decisive
    assert found.without.coefficients["estimate"].tolist() == pytest.approx([-1.5, 0, 1.5], abs=1e-12)
    assert round(found.distance, 1) == round(influence.table.cooks_distance[5], 1) == 148.2
    assert round(influence.table.leverage[5], 3) == 0.996


def test_the_four_giant_stars_mask_each_other(reference_data, kinds):
    stars = pd.read_csv(reference_data / "tables" / "stars.csv").set_axis(["temperature", "light"], axis=1)
    (found,) = assess(qr.fit("light ~ temperature", stars)).influence.decisive
    assert (found.rows, found.decides, found.masked) == ((11, 20, 30, 34), "direction", True)
    robust = assess(qr.fit("light ~ temperature", stars, robust="mm"))
    assert not robust.influence.decisive
    assert "down_weighted" in kinds(robust) and "no_predictive_value" not in kinds(robust)


def test_a_cluster_that_is_extreme_in_no_single_predictor_is_found():
    rng = np.random.default_rng(0)
    a = rng.normal(size=80)
    table = pd.DataFrame({"a": a, "b": a + rng.normal(0, 0.15, 80)})
    table["y"] = 3 * table.a - table.b + rng.normal(0, 0.3, 80)
    table.loc[[10, 20, 30, 40]] = rng.normal([1, -1, -4], 0.02, (4, 3))
    found = assess(qr.fit("y ~ a + b", table)).influence.decisive[0]
    assert (found.rows, found.decides) == ((11, 21, 31, 41), "direction")


def test_an_outlier_that_hides_a_curve_decides_the_choice(generated):
    table = generated(100, noise=0.3)
    table.loc[(table.a - 5).abs().idxmin(), "y"] += 60
    evidence = assess(qr.compete(table, "y", criterion="r2"), quick=True)
    found = next(entry for entry in evidence.influence.decisive if entry.decides == "choice")
    assert table.y[found.rows[0] - 1] == table.y.max()
    assert evidence.model.transforms["b"] != "x" and found.choice_without.transforms == {"a": "ln", "b": "x"}


def test_curvature_that_every_row_supports_is_blamed_on_none(generated):
    assert not assess(qr.compete(generated(100), "y"), quick=True).influence.decisive


def test_deletions_agree_with_refitting(plots):
    model = qr.fit("crop ~ soil + dose", plots, weights="area")
    groups = np.array([[0, 5, 9], [2, 3, 50]])
    deleted = Projection.of(model.sample, model.design).without(groups)
    x, y, w = model.result.model.exog, plots.crop.to_numpy(), plots.area.to_numpy()
    for group, rss, distance in zip(groups, deleted.rss, deleted.distance, strict=True):
        refit = sm.WLS(*(np.delete(part, group, axis=0) for part in (y, x, w))).fit()
        assert rss == pytest.approx(refit.ssr)
        assert distance == pytest.approx(w @ (x @ refit.params - model.fitted) ** 2 / 4 / model.result.scale)


def test_the_only_row_of_a_level_is_named_and_breaks_nothing(plots):
    plots.loc[7, "soil"] = "peat"
    influence = assess(qr.compete(plots, "crop"), quick=True).influence
    assert influence.sole_rows == (8,)
    assert influence.table.cooks_distance.isna().tolist() == [row == 7 for row in range(60)]


def test_thinned_plots_keep_the_extremes(generated):
    influence = assess(qr.fit("y ~ a + b", generated(20_000))).influence
    assert len(influence.plotted.rows) <= 2_020
    extremes = [points.table.agg(["min", "max"]) for points in (influence.points, influence.plotted)]
    columns = ["fitted", "studentised", "quantile"]
    pd.testing.assert_frame_equal(extremes[0][columns], extremes[1][columns])
    pd.testing.assert_series_equal(extremes[0].loc["max"], extremes[1].loc["max"])


def test_named_rows_that_hold_a_whole_level_leave_its_shift_unknown(plots):
    plots["soil"] = np.where(plots.index.isin([7, 8]), "peat", "loam")
    plots.loc[[7, 8], "crop"] += [600, -100]
    evidence = assess(qr.fit("crop ~ soil + dose", plots), quick=True)
    changes = shifts_without(evidence.model, evidence.associations, (8, 9), None).changes
    step = next(entry.increment.size for entry in evidence.associations if entry.variable == "dose")
    slope = sm.OLS.from_formula("crop ~ dose", plots.drop([7, 8])).fit().params["dose"]
    assert changes["dose"].estimate == pytest.approx(slope * step)
    assert np.isnan(changes["soil"].estimate)
