import pickle

import numpy as np
import pandas as pd
import polars as pl
import pytest
from sklearn.compose import make_column_transformer
from sklearn.model_selection import GridSearchCV, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder
from sklearn.utils.estimator_checks import check_dataframe_column_names_consistency, parametrize_with_checks

import quasireport as qr


@pytest.mark.filterwarnings("ignore:.*left out")
@parametrize_with_checks([qr.QuasilinearRegressor(), qr.QuasilinearClassifier()])
def test_scikit_learns_own_checks(estimator, check):
    check(estimator)


def test_feature_names_are_checked():
    check_dataframe_column_names_consistency("QuasilinearRegressor", qr.QuasilinearRegressor())


@pytest.mark.parametrize("convert", [lambda frame: frame, pl.from_pandas])
def test_it_equals_the_contest_and_pickles(plots, convert):
    X = plots[["dose", "rain", "soil"]]
    regressor = qr.QuasilinearRegressor().fit(convert(X), plots.crop, sample_weight=plots.area)
    expected = qr.compete(plots, "crop", weights="area").choose()
    assert regressor.model_.formula == expected.formula
    assert regressor.contest_.exact
    np.testing.assert_allclose(pickle.loads(pickle.dumps(regressor)).predict(convert(X)), expected.fitted)


@pytest.mark.filterwarnings("ignore:Other features determine")
def test_pipelines_cross_validation_and_grid_search(plots):
    X = plots[["dose", "rain", "soil"]]
    encode = make_column_transformer((OneHotEncoder(), ["soil"]), remainder="passthrough")
    pipeline = make_pipeline(encode, qr.QuasilinearRegressor())
    assert cross_val_score(pipeline, X, plots.crop).mean() > 0.85
    search = GridSearchCV(pipeline, {"quasilinearregressor__max_nonlinearity": [0, 1]}).fit(X, plots.crop)
    assert search.best_params_ == {"quasilinearregressor__max_nonlinearity": 1}


def test_a_value_outside_the_domain_is_moved_into_range_with_a_warning(plots):
    regressor = qr.QuasilinearRegressor(transforms="ln").fit(plots[["dose"]], plots.crop)
    with pytest.warns(UserWarning, match="moved into the fitted range"):
        zero, least = regressor.predict(pd.DataFrame({"dose": [0, plots.dose.min()]}))
    assert zero == pytest.approx(least)


def test_only_the_value_outside_the_domain_is_moved():
    a, b = np.random.default_rng(0).uniform(1, 9, (2, 60))
    X = pd.DataFrame({"a": a, "b": b})
    regressor = qr.QuasilinearRegressor(columns={"a": {"transform": "ln"}, "b": {"transform": "x"}}, criterion="r2")
    with pytest.warns(UserWarning, match="2 rows were moved"):
        found = regressor.fit(X, np.log(a) + b).predict(pd.DataFrame({"a": [0, 20, -3], "b": [50, 50, -7]}))
    np.testing.assert_allclose(found, np.log([a.min(), 20, a.min()]) + np.array([50, 50, -7]))


def test_gaps_in_a_data_frame_are_refused(plots):
    regressor = qr.QuasilinearRegressor().fit(plots[["dose"]], plots.crop)
    plots.loc[2, "dose"] = np.nan
    with pytest.raises(ValueError, match="Row 3"):
        regressor.predict(plots[["dose"]])
    with pytest.raises(ValueError, match="NaN"):
        regressor.fit(plots[["dose"]], plots.crop)
