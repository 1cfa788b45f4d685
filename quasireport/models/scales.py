"""The scales on which an effect is told: the step in a predictor, and the change in the response."""

import math
from typing import Literal, NamedTuple

import numpy as np

from quasireport.models.fitted import FittedDesign


class Change(NamedTuple):
    """A change in the response on its `EffectScale`, with its 95% interval. A perfect fit's has NaN for both ends."""

    estimate: float
    lower: float
    upper: float
    direction: Literal["higher", "lower", "unclear"]


class Increment(NamedTuple):
    """A rise in a predictor: by `size` units or percentage points, by `size` per cent, or to twice its value."""

    kind: Literal["units", "points", "percent", "doubling"]
    size: float = 1.0

    @property
    def is_ratio(self) -> bool:
        return self.kind in ("percent", "doubling")

    @property
    def is_elasticity(self) -> bool:
        return self == ("percent", 1)

    @property
    def length(self) -> float:
        """In the predictor's own units or, for a ratio, in those of its logarithm."""
        if self.is_ratio and not self.is_elasticity:
            return math.log(2 if self.kind == "doubling" else 1 + self.size / 100)
        return self.size if self.kind == "units" else self.size / 100

    def between(self, start: float, end: float) -> float:
        """How many of them lead from one value to another."""
        return (math.log(end / start) if self.is_ratio else end - start) / self.length


class EffectScale(NamedTuple):
    """Turns a change in the linear predictor into a 'difference', a 'percent', or a ratio that the family names.

    Percentage 'points' are differences of average predictions, and `Grid` gives their factor for each pair of values.
    """

    name: str
    """Its sentences are under `effect.NAME` in the locales."""
    factor: float = 1.0
    """What a change in the linear predictor is first multiplied by."""

    @classmethod
    def of(cls, model: FittedDesign) -> "EffectScale":
        """The family's own, unless the response is transformed."""
        response = model.sample.response
        if not response.transformed:
            return cls(name := model.estimator.effect_scale, 100.0 if name == "points" else 1.0)
        if response.transform.power == 0 and not response.shift:
            return cls("percent", math.log(response.transform.inverse(np.ones(1))[0]))
        return cls("difference", float(model.mean.slope(model.mean_row[None] @ model.fit.params)[0]))

    @property
    def compounds(self) -> bool:
        return self.name not in ("difference", "points")

    def change(self, estimate: float, lower: float, upper: float, *, elasticity: bool = False) -> Change:
        """An elasticity is the limit for a small rise, and so does not compound."""
        values = self.factor * np.array([estimate, lower, upper] if self.factor > 0 else [estimate, upper, lower])
        with np.errstate(over="ignore"):
            if self.name == "percent":
                amounts = 100 * (values if elasticity else np.expm1(values))
            else:
                amounts = np.exp(values) if self.compounds else values
        unclear = np.isnan(estimate) or values[1] <= 0 <= values[2]
        return Change._make([*amounts.tolist(), "unclear" if unclear else "lower" if values[0] < 0 else "higher"])
