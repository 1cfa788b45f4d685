"""What every family in the registry must do, whatever its response."""

import json
import pickle
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
import pytest
from scipy.optimize import minimize

import quasireport as qr
from quasireport.families.common.projection import Projection
from quasireport.families.generalised.gamma import Gamma
from quasireport.families.partial.family import PartialLikelihood
from quasireport.families.registry import FAMILIES, family_from_record

ROWS = 400


@pytest.fixture(params=FAMILIES, ids=lambda family: "-".join(filter(None, family.options.values())))
def model(request):
    random, family = np.random.default_rng(3), request.param
    x = random.uniform(0, 2, ROWS)
    amounts = random.gamma(6, np.exp(x) / 6)
    responses = (amounts, random.poisson(3 * amounts), 1 * (random.random(ROWS) < (1 + x) / 4))
    y = next(y for y in responses if family.supports(y).all())
    y = np.digitize(y, [1.5, 2.5, 4]) if family.name == "ordinal" else y
    data = pd.DataFrame({"x": x, "y": y, "matched": np.arange(ROWS) // 4})
    if "status" in family.outcome_options:
        data = data.assign(y=np.minimum(y, leaves := random.uniform(0, 12, ROWS)), status=y < leaves)
    columns = {role: role for role in ("status", "matched") if role in family.outcome_options}
    return qr.fit("y ~ x", data, **family.options, **columns)


def test_the_quick_fit_is_that_of_statsmodels(model):
    found = model.estimator.solve(model.sample, model.basis())
    assert found.params == pytest.approx(model.fit.params, abs=1e-3)
    assert found.deviance < found.null_deviance


def test_a_row_left_out_is_predicted_as_a_refit_would(model):
    family, basis = model.estimator, model.basis()
    moves = family.left_out(model.solution, basis) - model.solution.eta
    row = int(np.argsort(np.abs(moves))[-ROWS // 4])
    sets = np.arange(ROWS) if model.sample.dependence.sets is None else model.sample.dependence.sets
    others = np.flatnonzero(sets != sets[row])
    params = family.fit(rest := model.sample.take(others), basis[others], model.covariance, intercept=True).params
    if family.name == "ordinal":  # its approximation holds the thresholds fixed
        params = minimize(lambda params: family.row_losses(rest, basis[others] @ params).sum(), params).x
    # A robust fit's approximation holds the robustness weights fixed.
    tolerance = 0.5 if family.resists_outliers else 0.05
    # A partial likelihood only compares rows, so its moves are measured from the average row's.
    centre = basis.mean(axis=0) * isinstance(family, PartialLikelihood)
    assert moves[row] == pytest.approx((basis[row] - centre) @ (params - model.fit.params), rel=tolerance)


def test_simulated_outcomes_are_possible_and_centred_on_the_fit(model):
    family, sample = model.estimator, model.sample
    simulate = family.simulator(model.solution, Projection.of(sample, model.design), sample.dependence)
    simulate, random = pickle.loads(pickle.dumps(simulate)), np.random.default_rng(0)
    draws = [simulate(random) for _ in range(50)]
    assert all(family.supports(draw.y).all() for draw in draws)
    observed, expected = np.mean([family.outcomes(draw, model.fitted_means) for draw in draws], axis=(0, 2))
    assert observed == pytest.approx(expected, rel=0.02)


def test_the_fitted_family_is_saved_whole(model):
    assert family_from_record(json.loads(json.dumps(model.estimator.record()))) == model.estimator


def test_saved_parameters_may_be_arrays():
    @dataclass(frozen=True)
    class WithArrays(Gamma):
        cuts: tuple[float, ...] = ()
        labels: tuple[str, ...] = ()

    fitted = WithArrays((-1.5, 0.0, 2.0), ("low", "high"))
    assert WithArrays().restored(json.loads(json.dumps(fitted.record()))) == fitted
    with pytest.raises(TypeError):
        WithArrays().restored({"cuts": [None], "labels": []})


def test_the_further_columns_of_an_outcome_stay_with_their_rows():
    data = pd.DataFrame({"x": np.arange(30.0), "y": np.arange(30) % 7, "years": np.arange(1.0, 31)})
    sample = qr.fit("y ~ x", data, exposure="years").sample
    for part in (sample.take(np.array([9, 2, 2])), sample.thinned(5)):
        assert part.companions["exposure"].values.tolist() == part.rows.tolist()


def test_validate_reads_a_companion_that_predict_does_not_need():
    data = pd.DataFrame({"x": np.arange(30.0), "y": np.arange(30) % 7, "dead": [0, 1, np.nan] * 10})
    model = qr.fit("y ~ x", data, family="poisson")
    vars(model)["predictor"] = replace(model.predictor, companions={"status": "dead"})
    assert model.predict(data[["x"]])["prediction"].notna().all()
    assert qr.validate(model, data).sample.companions["status"].values.tolist() == [0, 1] * 10
