"""From a change on the model's scale to the one that is reported. A new kind of effect is one more scale here."""

import math
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from quasireport.arrays import Floats
from quasireport.evidence.results.associations import Change, ScaleName
from quasireport.models.model import Model

_AMOUNTS: dict[ScaleName, Callable[[Floats], Floats]] = {
    "difference": lambda changes: changes,
    "percent": lambda changes: 100 * np.expm1(changes),
    "odds_ratio": np.exp,
    "rate_ratio": np.exp,
}


@dataclass(frozen=True)
class EffectScale:
    name: ScaleName
    factor: float = 1.0
    """What a change on the model's scale is first multiplied by."""

    @classmethod
    def of(cls, model: Model) -> "EffectScale":
        response = model.sample.response
        if likelihood := model.estimator.likelihood:
            return cls(likelihood.ratio)
        if not response.transformed:
            return cls("difference")
        if response.transform.power == 0 and not response.shift:
            return cls("percent", math.log(response.transform.inverse(np.ones(1))[0]))
        # The slope of the mean response at the average fit. Under a square root, that is its average over the rows.
        around = model.fitted.mean() + 1e-4 * model.sample.y.std() * np.array([-1, 1])
        means = model.retransformation.mean(around)
        return cls("difference", float(np.diff(means)[0] / np.diff(around)[0]))

    @property
    def compounds(self) -> bool:
        return self.name != "difference"

    def change(self, estimate: float, lower: float, upper: float, *, elasticity: bool = False) -> Change:
        """An elasticity is the limit for a small rise, and so does not compound."""
        values = self.factor * np.array([estimate, lower, upper] if self.factor > 0 else [estimate, upper, lower])
        with np.errstate(over="ignore"):
            amounts = (100 * values if elasticity else _AMOUNTS[self.name](values)).tolist()
        if np.isnan(estimate) or values[1] <= 0 <= values[2]:
            return Change(amounts[0], amounts[1], amounts[2], "unclear")
        return Change(amounts[0], amounts[1], amounts[2], "lower" if values[0] < 0 else "higher")
