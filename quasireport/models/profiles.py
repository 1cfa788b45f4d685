"""A predictor's curve with the rest of the model at its mean."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
import pandas as pd

from quasireport.arrays import Floats, variances_of
from quasireport.models.effects import Effect
from quasireport.sample import Sample
from quasireport.terms.design import Basis


@dataclass(frozen=True, eq=False)
class Profile:
    effect: Effect
    sample: Sample
    anchor: Floats
    """The basis of an average row, with this predictor moved to the bottom of its range."""

    @classmethod
    def of(cls, effect: Effect, sample: Sample, mean_row: Floats) -> "Profile":
        moved = effect.moved(sample.columns[effect.variable])
        anchor = mean_row.copy()
        anchor[effect.sweep.columns] -= np.average(moved, axis=0, weights=sample.weights)
        return cls(effect, sample, anchor)

    def at(self, x: Floats) -> Floats:
        return self.anchor @ self.effect.fit.params + self.effect.rise(x)

    def table(self, x: Floats | None = None) -> pd.DataFrame:
        effect, fit = self.effect, self.effect.fit
        x = np.linspace(effect.low, effect.high, 121) if x is None else np.asarray(x, dtype=np.float64)
        rows, curve = self.anchor + effect.contrasts(x), self.at(x)
        margin = fit.critical * np.sqrt(variances_of(rows, fit.covariance))
        start, end = self.at(np.array([effect.low, effect.high]))
        chord = start + (x - effect.low) / (effect.high - effect.low) * (end - start)
        return pd.DataFrame({"x": x, "fit": curve, "chord": chord, "lower": curve - margin, "upper": curve + margin})


def basis_at(design: Basis, sample: Sample, variable: str, value: float) -> Floats:
    """The basis if every row of the sample had this value of the variable. A factor's value is a level's code."""
    return design.basis({**sample.columns, variable: np.full(len(sample), value)}, len(sample))


def average_rows(design: Basis, sample: Sample, variable: str, values: Iterable[float]) -> Floats:
    """The mean row of `basis_at` each value."""
    return np.array([np.average(basis_at(design, sample, variable, x), 0, sample.weights) for x in values])
