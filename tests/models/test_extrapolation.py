"""Beyond the fitted range, a prediction is the equation's value, with a flag."""

import json

import numpy as np
import pandas as pd
import pytest

import quasireport as qr
from quasireport.models.partial_residuals import single_rows
from quasireport.saved import to_json

SALES = [100, 150, 180, 300, 350, 590, 700, 1150, 1400, 2200, 2700, 4000]
GROWTH = pd.DataFrame({"year": range(2013, 2025), "sales": SALES})
CALIBRATION = pd.DataFrame({"conc": range(50, 101, 10), "signal": [105.2, 124.6, 145.3, 164.8, 185.4, 204.9]})


def test_growth_goes_on_growing_and_the_model_holds():
    model = qr.compete(GROWTH, "sales").choose()
    later = pd.DataFrame({"year": [2025, 2026, 2027], "sales": [5600, 7800, 11000]})
    found = model.predict(later)
    np.testing.assert_allclose(found["prediction"][1:], [7799, 10892], atol=1)
    assert found["prediction"].between(found["lower"], found["upper"]).all()
    assert (found["flag"] == "outside the fitted range: year").all()
    assert qr.validate(model, later).verdict != "do_not_use"


def test_a_calibration_line_holds_below_its_standards():
    found = qr.compete(CALIBRATION, "signal").choose().predict({"conc": [5, 10, 20]})
    np.testing.assert_allclose(found["prediction"], [15, 25, 45], atol=0.2)


def test_only_the_recommendation_has_a_floor_and_it_is_saved(tmp_path):
    model, below = qr.compete(CALIBRATION, "signal").choose(), {"conc": [-50.0]}
    (path := tmp_path / "model.json").write_text(to_json(model), encoding="utf-8")
    for predictor in (model, qr.load(path)):
        assert predictor.mean.floor == 0
        assert predictor.predict(below)[["prediction", "lower"]].to_numpy().tolist() == [[0, 0]]
    assert qr.fit("signal ~ conc", CALIBRATION).predict(below)["prediction"][0] == pytest.approx(-95, abs=0.5)
    assert qr.compete(CALIBRATION.assign(signal=CALIBRATION.signal - 150), "signal").choose().mean.floor is None


@pytest.mark.parametrize("response", ["signal", None, 3, [], {}, {"name": "signal", "power": 0, "base": 7}])
def test_a_malformed_response_in_a_saved_file_is_an_error_with_its_cause(tmp_path, response):
    record = json.loads(to_json(qr.fit("signal ~ conc", CALIBRATION)))
    record["prediction"]["response"] = response
    (path := tmp_path / "model.json").write_text(json.dumps(record), encoding="utf-8")
    with pytest.raises(qr.InputError, match=r"damaged.*(response|power)"):
        qr.load(path)


@pytest.fixture(scope="module")
def cut_off():
    """A plane that is cut off at zero in a third of the rows."""
    x, z, noise = np.random.default_rng(0).normal(size=(3, 300))
    return pd.DataFrame({"x": x, "z": z, "y": np.maximum(1 + 2 * x + z + noise / 3, 0)})


LINES = {"family": "gaussian", "transforms": "x", "response_transform": "none", "interactions": False}


def test_an_effect_under_a_floor_that_binds_is_that_of_the_predictions(cut_off):
    model = qr.compete(cut_off, "y", **LINES).choose()
    grid = model.margins["x"].at([-2.0, 1.0])
    means = [model.predict(cut_off.assign(x=x))["prediction"].mean() for x in grid.values]
    np.testing.assert_allclose(grid.means.values, means)
    assert grid.change().estimate == pytest.approx(means[1] - means[0])
    # A lone predictor's points are the data, though its line runs below zero.
    lone = qr.compete(cut_off, "y", ["x"], **LINES).choose().margins["x"].at(np.sort(cut_off["x"]))
    np.testing.assert_allclose(single_rows(lone, np.arange(300), own_units=True), cut_off["y"], atol=1e-9)


def test_a_pattern_that_the_floor_mends_does_not_count_against_the_model(cut_off):
    floored = qr.compete(cut_off, "y", **LINES).choose()
    own, plain = (qr.assess(model, quick=True).diagnostics for model in (floored, qr.fit("y ~ x + z", cut_off)))
    assert own["functional_form"].size < plain["functional_form"].size - 0.05


def test_a_study_of_one_effect_has_no_floor_and_does_not_repeat_its_subject(cut_off):
    contest = qr.compete(cut_off, "y", effect="x", **LINES)
    assert contest.choose().mean.floor is None
    assert not contest.options["keep"]
