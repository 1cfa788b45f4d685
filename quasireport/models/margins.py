"""The fit at chosen values of a predictor, averaged over the rows' values of the others."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from quasireport.arrays import Floats
from quasireport.models.model import Model
from quasireport.models.profiles import average_rows

# Enough for an average that is only drawn or put into words.
_MOST_ROWS = 2_000


@dataclass(frozen=True, eq=False)
class Margin:
    """A factor's values are its level codes. Differences between rows are contrasts, however the design is coded."""

    model: Model
    variable: str
    given: Mapping[str, Any] = field(default_factory=dict)
    """Other predictors that are held at one value."""

    def contrasts(self, values: Any) -> Floats:
        """One row of the basis for each value. Only their differences have a meaning."""
        model, values = self.model, np.asarray(values)
        if not self.given and self.variable in model.effects:
            return model.effects[self.variable].contrasts(values.astype(np.float64))
        # Without a free partner, one row tells as much as all.
        free = set(partners_of(model, self.variable)) - set(self.given)
        return self._averaged(values, _MOST_ROWS if free else 1)

    def fit(self, values: Any) -> Floats:
        """On the model's scale."""
        return self._averaged(np.asarray(values), _MOST_ROWS // 10) @ self.model.fit.params

    def _averaged(self, values: np.ndarray, most: int) -> Floats:
        some = self.model.sample.thinned(most)
        held = {name: np.full(len(some), value) for name, value in self.given.items()}
        some = replace(some, columns={**some.columns, **held})
        return average_rows(self.model.design, some, self.variable, values)


def partners_of(model: Model, variable: str) -> list[str]:
    """The predictors with which this one shares a term."""
    shared = (c.variables for c in model.design.coefficients if variable in c.variables)
    return list(dict.fromkeys(name for names in shared for name in names if name != variable))
