"""Beyond the fitted range, a prediction is the equation's value, with a flag."""

import json

import numpy as np
import pandas as pd
import pytest

import quasireport as qr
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
