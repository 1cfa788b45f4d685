"""The contest as a scikit-learn regressor, and as a classifier of two classes."""

import warnings
from collections.abc import Sequence
from typing import Any, Self, Unpack

import numpy as np
import pandas as pd

from quasireport.api import compete
from quasireport.arrays import Floats
from quasireport.errors import InputError, quoted
from quasireport.options import SelectionOptions, checked, takes
from quasireport.sample import SampleRequest, Table, build_sample

try:
    from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin
    from sklearn.utils.multiclass import check_classification_targets, type_of_target
    from sklearn.utils.validation import (
        check_array,
        check_consistent_length,
        check_is_fitted,
        column_or_1d,
        validate_data,
    )
except ImportError as error:
    raise ImportError("The estimators need scikit-learn. Install it: pip install scikit-learn") from error


class _Estimator(BaseEstimator):
    @takes(SelectionOptions)
    def __init__(self, **options: Unpack[SelectionOptions]) -> None:
        # scikit-learn wants the values stored untouched, and checked only by `fit`.
        self.__dict__.update(checked(SelectionOptions, dict.fromkeys(options)), **options)

    def _fit(self, frame: pd.DataFrame, y: Any, response: Any, weights: Floats | None, family: str, kind: str) -> Self:
        """`kind` is the option that takes the weights."""
        check_consistent_length(frame, y)
        features = list(frame.columns)
        options = self.get_params(deep=False)

        response = _unused(response.strip() if isinstance(response, str) and response.strip() else "y", features)
        weights_name = None if weights is None else _unused("weight", [*features, response])
        frame[response] = y
        if weights_name:
            frame[weights_name] = weights
        weighting: Any = {kind: weights_name}
        given = checked(SelectionOptions, options)
        request = SampleRequest(
            response=response,
            keep=features,
            categorical=given["categorical"],
            weights=weights_name,
            columns=given["columns"] or {},
        )
        aliased, saturated = _surplus(frame, request)
        if saturated:
            options |= {"transforms": "x", "two_terms": False, "interactions": False}
        self.contest_ = compete(
            frame,
            response,
            features,
            exclude=aliased,
            progress=False,
            family=family,
            independent=True,
            **weighting,
            **options,
        )
        if gaps := [entry for entry in self.contest_.sample.removed if entry.reason != "zero_weight"]:
            raise InputError(f"X contains NaN or infinity ({gaps[0].describe()}). Impute or remove those rows first.")
        self.model_ = self.contest_.choose()
        self._features = features
        return self

    def _predict(self, X: Any) -> Floats:
        check_is_fitted(self, "model_")
        frame = self._frame(X, "no_validation", reset=False).set_axis(self._features, axis=1)
        predictions = self.model_.predict(frame)["prediction"].to_numpy(copy=True)
        if (empty := np.isnan(predictions)).any():
            predictions[empty] = self.model_.predict(self._moved_into_range(frame[empty]))["prediction"]
            warnings.warn(f"{empty.sum()} rows were moved into the fitted range to be predicted.", stacklevel=3)
        return predictions

    def _moved_into_range(self, rows: pd.DataFrame) -> pd.DataFrame:
        """Every value moves. Then each goes back, unless its row cannot be predicted with it."""
        moved, given = rows.copy(), {}
        for column in self.model_.sample.numeric:
            values = pd.to_numeric(rows[column.name], errors="coerce").astype(float)
            given[column.name] = values.replace([np.inf, -np.inf], np.nan)
            moved[column.name] = given[column.name].clip(column.low, column.high)
        result = self.model_.predict(moved)
        if (failed := result["flag"][result["prediction"].isna()]).size:
            raise InputError(f"Row {failed.index[0] + 1} of X cannot be predicted ({failed.iloc[0]}). Correct it.")
        for name, values in given.items():
            if not values.equals(inside := moved[name].copy()):
                moved[name] = values
                moved[name] = values.where(self.model_.predict(moved)["prediction"].notna(), inside)
        return moved

    def _frame(self, X: Any, y: Any, *, reset: bool) -> pd.DataFrame:
        """X with text names and a plain index, after scikit-learn's own checks."""
        if y is None:
            validate_data(self, X, y, skip_check_array=True)  # raises scikit-learn's own message
        if hasattr(X, "columns"):
            validate_data(self, X, reset=reset, skip_check_array=True)
            frame = Table(X).frame.reset_index(drop=True).infer_objects()
        else:
            rows = 3 if reset else 1
            frame = pd.DataFrame(
                validate_data(self, X, reset=reset, dtype=np.float64, ensure_min_samples=rows), copy=False
            )
        names = getattr(self, "feature_names_in_", [f"x{index}" for index in range(frame.shape[1])])
        return frame.set_axis([str(name).strip() for name in names], axis=1)


class QuasilinearRegressor(RegressorMixin, _Estimator):
    """Choose one transform for each feature, and fit the result by least squares.

    The parameters are those of `quasireport.compete`. In a DataFrame, text and categorical columns are factors.
    The columns of an array are called x0, x1 and so on.

    A feature that others determine, such as the last column of a one-hot code, is left out with a warning. With
    more features than the rows can determine, the first ones are fitted as straight lines.

    Attributes:
        contest_: The contest, for `quasireport.Report(regressor.contest_, regressor.model_)`.
        model_: The chosen model.
    """

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        frame = self._frame(X, y, reset=True)
        values = check_array(column_or_1d(y, warn=True), ensure_2d=False, dtype=np.float64, input_name="y")
        return self._fit(
            frame, values, getattr(y, "name", None), _weights(sample_weight, len(values)), "gaussian", "weights"
        )

    def predict(self, X: Any) -> Floats:
        """A value outside its transform's domain, such as 0 for ln, is moved into the fitted range, with a warning."""
        return self._predict(X)


class QuasilinearClassifier(ClassifierMixin, _Estimator):
    """The regressor's counterpart for two classes, by logistic regression.

    Whole-number sample weights count as so many rows. Any others are scaled to a mean of 1.

    Attributes:
        classes_: The two classes. The model is of the probability of the second.
        contest_: The contest.
        model_: The chosen model.
    """

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.classifier_tags.multi_class = False
        return tags

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        frame = self._frame(X, y, reset=True)
        labels = check_array(column_or_1d(y, warn=True), ensure_2d=False, dtype=None, input_name="y")
        check_classification_targets(labels)
        if (kind := type_of_target(labels, input_name="y")) != "binary":
            raise InputError(f"Only binary classification is supported, and y is {kind}. Use a OneVsRestClassifier.")
        classes, codes = np.unique(labels, return_inverse=True)
        check_consistent_length(frame, codes)
        weights = _weights(sample_weight, len(codes))
        if len(np.unique(codes if weights is None else codes[weights > 0])) < 2:
            raise InputError("The rows that count have only one class. Add rows of the other.")
        kind = "weights" if weights is None or (weights % 1).any() else "frequencies"
        self._fit(frame, codes, getattr(y, "name", None), weights, "binomial", kind)
        self.classes_ = classes
        return self

    def predict_proba(self, X: Any) -> Floats:
        """A column for each of `classes_`."""
        chances = self._predict(X)
        return np.column_stack([1 - chances, chances])

    def predict(self, X: Any) -> Any:
        likelier = self._predict(X) > 0.5
        return self.classes_[likelier.astype(np.int64)]


def _weights(sample_weight: Any, rows: int) -> Floats | None:
    if sample_weight is None:
        return None
    if np.isscalar(sample_weight):
        sample_weight = np.full(rows, sample_weight)
    weights = check_array(sample_weight, ensure_2d=False, dtype=np.float64, input_name="sample_weight")
    if weights.shape != (rows,):
        raise InputError(f"sample_weight has shape {weights.shape}. Give one weight for each of the {rows} rows.")
    if not (weights > 0).any():
        raise InputError("Every sample weight is zero or less. At least one weight must be non-zero and positive.")
    return weights


def _surplus(frame: pd.DataFrame, request: SampleRequest) -> tuple[list[str], bool]:
    """The features that cannot be estimated, with a warning, and whether that is for lack of rows."""
    left_out = build_sample(Table(frame), request).left_out
    names = [entry.column for entry in left_out if entry.reason in ("constant", "redundant", "too_many")]
    saturated = any(entry.reason == "too_many" for entry in left_out)
    if names:
        cause = "There are too few rows for" if saturated else "Other features determine"
        warnings.warn(f"{cause} {quoted(names)}, which are left out.", stacklevel=4)
    return names, saturated


def _unused(name: str, taken: Sequence[str]) -> str:
    while name in taken:
        name += "_"
    return name
