"""Model averaging with Akaike weights, after Burnham and Anderson (2002, chapter 4; 2004)."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import ndtri

from quasireport.arrays import Floats
from quasireport.models.model import Model
from quasireport.sample import Numeric
from quasireport.terms.design import predictor_names

# A model with less weight moves no figure, so it must not deny a row its prediction either.
_NEGLIGIBLE = 1e-10


@dataclass(frozen=True, eq=False, repr=False)
class AveragedModel:
    """Models of the same rows, each counted by its weight. Intervals include the disagreement between them."""

    models: tuple[Model, ...]
    weights: Floats
    offered: Sequence[str]
    """Predictors to list even if no model took them."""
    own_units: bool
    """Whether slopes are in the response's own units, as they must be if the models differ in its scale."""

    @property
    def predictors(self) -> list[str]:
        used = (name for model in self.models for name in predictor_names(model.design))
        return [*dict.fromkeys([*self.offered, *used])]

    def __repr__(self) -> str:
        return f"<Average of {len(self.models):,} models for {self.models[0].sample.response.name}>"

    @property
    def importance(self) -> pd.Series:
        """By predictor, most important first: the summed weight of the models that use it."""
        used = [predictor_names(model.design) for model in self.models]
        sums = [self.weights @ [name in own for own in used] for name in self.predictors]
        series = pd.Series(sums, pd.Index(self.predictors, name="variable"), dtype=float, name="importance")
        return series.sort_values(ascending=False, kind="stable")

    @property
    def _counted(self) -> tuple[list[Model], Floats]:
        kept = np.flatnonzero(self.weights > _NEGLIGIBLE)
        return [self.models[index] for index in kept], self.weights[kept] / self.weights[kept].sum()

    def predict(self, data: Any, *, level: float = 0.95, date_order: str | None = None) -> pd.DataFrame:
        """The weighted mean of the models' predictions, with an interval for a new row and every model's flags."""
        models, weights = self._counted
        each = [model.predict(data, level=level, date_order=date_order) for model in models]
        values, lower, upper = (np.array([one[name] for one in each]) for name in ("prediction", "lower", "upper"))
        mean = weights @ values
        below, above = (_margin(weights, values, ends - values, level) for ends in (lower, upper))
        # A mixture's interval lies within those of its parts, and so respects whatever bounds they do.
        ends = {"lower": np.maximum(mean - below, lower.min(axis=0)), "upper": np.minimum(mean + above, upper.max(0))}
        flags = [*zip(*(one["flag"].tolist() for one in each), strict=True)]
        joined = {row: "; ".join(dict.fromkeys(filter(None, "; ".join(row).split("; ")))) for row in {*flags}}
        flag = pd.array([joined[row] for row in flags], "str")
        return pd.DataFrame({"prediction": mean, **ends, "flag": flag}, each[0].index)

    @property
    def slopes(self) -> pd.DataFrame:
        """By numeric predictor: the averaged slope k, its unconditional standard error, and its 95% interval.

        A model without the predictor counts as 0. `turning` is the weight of the models whose curve turns, which no
        one slope describes. If the models differ in the response's scale, slopes are in its own units.
        """
        models, weights = self._counted
        numeric = {column.name: column for model in self.models for column in model.design.numeric}
        critical = np.array([model.fit.critical for model in models])
        rows = {}
        for name in filter(numeric.__contains__, self.predictors):
            values, errors = np.array([_slope(model, numeric[name], self.own_units) for model in models]).T
            mean, margin = weights @ values, _margin(weights, values, critical * errors, 0.95)
            turns = [name in model.effects and bool(model.effects[name].turning_points) for model in models]
            error = math.sqrt(weights @ (errors**2 + (values - mean) ** 2))
            rows[name] = mean, error, mean - margin, mean + margin, weights @ turns
        columns = ["slope", "std_error", "lower", "upper", "turning"]
        return pd.DataFrame(rows.values(), pd.Index(list(rows), name="variable"), columns)


def _margin(weights: Floats, values: Floats, margins: Floats, level: float) -> Floats:
    """The unconditional half-width. Each model's own keeps its t quantile."""
    return np.sqrt(weights @ (margins**2 + (ndtri((1 + level) / 2) * (values - weights @ values)) ** 2))


def _slope(model: Model, column: Numeric, own_units: bool) -> tuple[float, float]:
    """From one end of the range to the other, averaged over any interaction, and its standard error."""
    if column.name not in predictor_names(model.design):
        return 0.0, 0.0
    if column.name not in model.effects and model.no_curve.get(column.name) not in ("interaction", "categorical"):
        return math.nan, math.nan
    found = model.margins[column.name].at([column.low, column.high]).slope(own_units=own_units)
    return found.estimate, found.std_error
