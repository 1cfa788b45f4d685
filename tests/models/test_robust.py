import numpy as np
import pandas as pd
import pytest
from statsmodels.datasets import stackloss

import quasireport as qr


def test_huber_on_stack_loss_matches_r():
    model = qr.fit("STACKLOSS ~ AIRFLOW + WATERTEMP + ACIDCONC", stackloss.load_pandas().data, robust="huber")
    np.testing.assert_allclose(model.coefficients["estimate"], [-41.0265, 0.82937, 0.92611, -0.12785], rtol=1e-4)
    assert np.isnan([model.aic, model.aicc, model.bic]).all()
    assert 21 in model.sample.rows[model.robust.down_weighted]


def test_only_mm_survives_the_giant_stars(reference_data):
    stars = qr.read_table(reference_data / "tables" / "stars.csv")
    mm, huber = (qr.fit("log.light ~ log.Te", stars, robust=method) for method in ("mm", "huber"))
    assert mm.slopes["slope"].item() == pytest.approx(2.253, abs=0.003)
    assert round(mm.least_squares.slopes["slope"].item(), 3) == -0.413
    assert round(huber.slopes["slope"].item(), 3) == -0.429
    assert {11, 20, 30, 34} <= set(mm.sample.rows[mm.robust.down_weighted])


@pytest.mark.parametrize("unit", [1, 1e-12, 1e12])
def test_mm_with_a_factor_matches_lmrob_in_any_unit(plots, r_values, unit):
    data = plots.assign(crop=unit * (plots.crop + 30 * (plots.index < 6)))
    model = qr.fit("crop ~ soil + np.log(dose) + rain", data, robust="mm")
    gaps = (model.coefficients["estimate"] - unit * np.array(r_values["lmrob"])) / model.coefficients["std_error"]
    assert gaps.abs().max() < 0.02
    assert set(range(1, 7)) <= set(model.sample.rows[model.robust.down_weighted])


@pytest.mark.parametrize("seed", range(5))
@pytest.mark.parametrize("method", ["mm", "huber"])
def test_outliers_do_not_decide_the_transform(seed, method):
    rng = np.random.default_rng(seed)
    x = rng.uniform(1, 50, 150)
    y = 2 + 3 * np.log(x) + rng.normal(0, 0.15, 150)
    spoiled = rng.choice(np.flatnonzero(x > 25), 15, replace=False)
    y[spoiled] += rng.uniform(15, 40, 15)
    data = pd.DataFrame({"dose": x, "y": y})
    misled = qr.compete(data, "y").choose()
    assert (misled.response_transform, misled.transforms) != (None, {"dose": "ln"})
    contest = qr.compete(data, "y", robust=method)
    model = contest.choose()
    assert (model.response_transform, model.transforms) == (None, {"dose": "ln"})
    assert model.coefficients["estimate"].iloc[1] == pytest.approx(3, abs=0.1)
    assert set(spoiled) <= set(np.flatnonzero(model.robust.down_weighted))
    assert contest.front["aic"].isna().all()


@pytest.mark.parametrize("method", ["mm", "huber"])
def test_an_exact_line_with_one_outlier(method):
    data = pd.DataFrame({"x": np.arange(20.0), "y": 1 + 2 * np.arange(20.0)})
    data.loc[7, "y"] = 100
    model = qr.fit("y ~ x", data, robust=method)
    np.testing.assert_allclose(model.coefficients["estimate"], [1, 2], atol=1e-5)
    assert list(model.sample.rows[model.robust.down_weighted]) == [8]


def test_what_cannot_be_fitted_robustly_is_refused(plots):
    with pytest.raises(qr.InputError, match="at least 12 rows"):
        qr.compete(plots[:8], "crop", ["dose", "rain"], robust="mm")
    with pytest.raises(qr.InputError, match="same response"):
        qr.fit("crop ~ dose", plots.assign(crop=plots.crop.where(plots.index < 15, 0)), robust="mm")


@pytest.mark.parametrize("seed", range(3))
def test_a_long_table_with_bad_leverage_points_and_a_rare_level(seed):
    rng = np.random.default_rng(seed)
    x, site = rng.normal(size=(2, 20_000)), np.array(["rare"] * 3 + ["north", "south"] * 9_998 + ["north"])
    y = 2 * x[0] - x[1] + 50 * (site == "rare") + rng.normal(size=20_000)
    x[0, -6000:], y[-6000:] = rng.normal(8, 0.5, 6000), rng.normal(-10, 1, 6000)
    model = qr.fit("y ~ site + a + b", {"a": x[0], "b": x[1], "site": site, "y": y}, robust="mm")
    assert list(model.slopes["slope"]) == pytest.approx([2, -1], abs=0.04)
    assert model.coefficients.loc["site[T.rare]", "estimate"] == pytest.approx(50, abs=2)


def test_a_fold_may_lack_a_level(plots):
    plots.loc[7, "soil"] = "peat"
    plots.loc[8, "soil"] = "ash"  # the reference
    validation = qr.assess(qr.compete(plots, "crop", robust="mm", max_nonlinearity=0.1)).validation
    assert (validation.rows, validation.unscored) == (58, 2)
