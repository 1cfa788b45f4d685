"""Model averaging with Akaike weights, after Burnham and Anderson (2002, chapter 4; 2004)."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, cast

import numpy as np
import pandas as pd
from scipy.special import ndtri

from quasireport.arrays import Floats
from quasireport.errors import InputError
from quasireport.families.fit import small_sample_penalty
from quasireport.models.choice import Criterion
from quasireport.models.model import Model
from quasireport.models.profiles import average_rows
from quasireport.options import Option
from quasireport.sample import Numeric

# A model with less weight moves no figure, so it must not deny a row its prediction either.
_NEGLIGIBLE = 1e-10
_CRITERION = Option("", default="aicc", choices=("aic", "aicc", "bic"), hint=str)


def weights_from(criterion: Floats) -> tuple[Floats, Floats]:
    """Each value's distance from the least, and the Akaike weights that follow, among these models only."""
    if np.isnan(criterion).all():
        return criterion, criterion
    delta = criterion - np.nanmin(criterion)
    support = np.exp(-delta / 2)
    return delta, support / np.nansum(support)


def information_criterion(name: str | None) -> Criterion:
    return cast(Criterion, _CRITERION.check("criterion", name))


def on_own_scale(models: Sequence[Model], criterion: str) -> Floats:
    """With the Jacobian of each response's transform. One that does not exist cancels among models of one scale."""
    if (dispersion := shared_dispersion(models)) > 1:
        return np.array([_quasi(model, criterion, dispersion) for model in models])
    jacobians = np.array([model.sample.log_jacobian for model in models])
    shift = np.nan_to_num(jacobians) if share_a_scale(models) else jacobians
    return np.array([getattr(model, criterion) for model in models]) - 2 * shift


def shared_dispersion(models: Sequence[Model]) -> float:
    """Pearson's, in the largest of some Poisson models whose errors allow for overdispersion. Otherwise 1."""
    largest = max(models, key=lambda model: len(model.fit.params))
    found = largest.fit.solution
    if found is None or not found.distribution.can_overdisperse or largest.covariance.kind == "nonrobust":
        return 1.0
    return max(float(found.sample.row_weights @ found.pearson**2) / max(largest.fit.df_resid, 1), 1.0)


def _quasi(model: Model, criterion: str, dispersion: float) -> float:
    """QAIC, QAICc or QBIC. The plain ones would take the extra noise for evidence. The dispersion is a parameter."""
    rows, count = len(model.sample), len(model.fit.params) + 1
    price = math.log(rows) * count if criterion == "bic" else 2 * count
    price += small_sample_penalty(count, rows) if criterion == "aicc" else 0
    return (model.aic - 2 * len(model.fit.params)) / dispersion + price


def share_a_scale(models: Sequence[Model]) -> bool:
    return len({model.sample.response for model in models}) == 1


@dataclass(frozen=True, eq=False, repr=False)
class AveragedModel:
    """Models of the same rows, each counted by its weight. Intervals include the disagreement between them."""

    models: tuple[Model, ...]
    weights: Floats
    predictors: tuple[str, ...]

    @classmethod
    def of(cls, models: Sequence[Model], criterion: str, offered: Sequence[str] = ()) -> "AveragedModel":
        """`offered` may name predictors that no model took."""
        weights = np.nan_to_num(weights_from(on_own_scale(models, criterion))[1])
        if not weights.any():
            raise InputError(f"No model has a value of '{criterion}': the fit is perfect, or the rows are too few.")
        names = dict.fromkeys([*offered, *(name for model in models for name in _variables(model))])
        return cls(tuple(models), weights, tuple(names))

    def __repr__(self) -> str:
        return f"<Average of {len(self.models):,} models for {self.models[0].sample.response.name}>"

    @property
    def importance(self) -> pd.Series:
        """By predictor, most important first: the summed weight of the models that use it."""
        sums = [self.weights @ [name in _variables(model) for model in self.models] for name in self.predictors]
        series = pd.Series(sums, pd.Index(self.predictors, name="variable"), dtype=float, name="importance")
        return series.sort_values(ascending=False, kind="stable")

    @property
    def _counted(self) -> tuple[list[Model], Floats]:
        kept = np.flatnonzero(self.weights > _NEGLIGIBLE)
        return [self.models[index] for index in kept], self.weights[kept] / self.weights[kept].sum()

    def predict(self, data: Any, *, level: float = 0.95) -> pd.DataFrame:
        """The weighted mean of the models' predictions, with an interval for a new row and every model's flags."""
        models, weights = self._counted
        each = [model.predict(data, level=level) for model in models]
        values, lower, upper = (np.array([one[name] for one in each]) for name in ("prediction", "lower", "upper"))
        mean = weights @ values
        below, above = (_margin(weights, values, ends - values, level) for ends in (lower, upper))
        # A mixture's interval lies within those of its parts, and so respects whatever bounds they do.
        ends = {"lower": np.maximum(mean - below, lower.min(axis=0)), "upper": np.minimum(mean + above, upper.max(0))}
        flags = pd.MultiIndex.from_arrays([one["flag"] for one in each])
        codes, distinct = flags.factorize()
        texts = ["; ".join(dict.fromkeys(filter(None, "; ".join(row).split("; ")))) for row in distinct]
        return pd.DataFrame({"prediction": mean, **ends, "flag": pd.array(texts, "str").take(codes)}, each[0].index)

    @property
    def slopes(self) -> pd.DataFrame:
        """By numeric predictor: the averaged slope k, its unconditional standard error, and its 95% interval.

        A model without the predictor counts as 0. `turning` is the weight of the models whose curve turns, which no
        one slope describes. If the models differ in the response's scale, slopes are in its own units.
        """
        models, weights = self._counted
        numeric = {column.name: column for model in self.models for column in model.design.numeric}
        own_units, critical = not share_a_scale(self.models), np.array([model.fit.critical for model in models])
        rows = {}
        for name in filter(numeric.__contains__, self.predictors):
            values, errors = np.array([_slope(model, numeric[name], own_units) for model in models]).T
            mean, margin = weights @ values, _margin(weights, values, critical * errors, 0.95)
            turns = [name in model.effects and bool(model.effects[name].turning_points) for model in models]
            error = math.sqrt(weights @ (errors**2 + (values - mean) ** 2))
            rows[name] = mean, error, mean - margin, mean + margin, weights @ turns
        columns = ["slope", "std_error", "lower", "upper", "turning"]
        return pd.DataFrame(rows.values(), pd.Index(list(rows), name="variable"), columns)


def _variables(model: Model) -> list[str]:
    return [column.name for column in model.design.numeric] + [factor.name for factor in model.design.factors]


def _margin(weights: Floats, values: Floats, margins: Floats, level: float) -> Floats:
    """The unconditional half-width. Each model's own keeps its t quantile."""
    return np.sqrt(weights @ (margins**2 + (ndtri((1 + level) / 2) * (values - weights @ values)) ** 2))


def _slope(model: Model, column: Numeric, own_units: bool) -> tuple[float, float]:
    """From one end of the range to the other, averaged over any interaction, and its standard error."""
    if column.name not in _variables(model):
        return 0.0, 0.0
    if column.name not in model.effects and model.no_curve.get(column.name) not in ("interaction", "categorical"):
        return math.nan, math.nan
    rows = average_rows(model.design, model.sample, column.name, (column.low, column.high))
    ends, response = rows @ model.fit.params, model.sample.response
    if own_units and response.transformed:  # by the delta method
        back = model.retransformation
        with np.errstate(all="ignore"):
            rows = rows * (back.factor / response.transform.derivative(response.transform.inverse(ends)))[:, None]
            ends = back.mean(ends)
    span = column.high - column.low
    return float(ends[1] - ends[0]) / span, model.fit.estimate((rows[1] - rows[0]) / span).std_error
