"""Which polynomial degree suits one predictor."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from quasireport import display
from quasireport.comparison import CRITERIA, Comparison
from quasireport.errors import InputError
from quasireport.families.common.covariance import Covariance
from quasireport.families.linear.least_squares import LeastSquares
from quasireport.formulas.design import FormulaDesign
from quasireport.formulas.parsing import parse
from quasireport.limits import MAX_DEGREE
from quasireport.models.model import Model
from quasireport.options import FitOptions, checked
from quasireport.sample import Sample, SampleRequest, build_sample, prepare
from quasireport.terms.spelling import Speller


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class DegreeComparison(Comparison):
    """Polynomials of degree 1 upwards in one predictor, fitted on the same rows and named by their degree."""

    variable: str

    def __repr__(self) -> str:
        return self.table.drop(columns="formula").to_string()

    def _repr_html_(self) -> str:
        return self.table.drop(columns="formula").to_html()

    @property
    def table(self) -> pd.DataFrame:
        """By degree. `loo_error` is the mean squared leave-one-out error, NaN if a row cannot be left out."""
        effects = [model.effects[self.variable] for model in self.models]
        columns = {name: self.own(name) for name in ("formula", "r2", "adj_r2", *CRITERIA, "loo_error")}
        return pd.DataFrame(columns, pd.RangeIndex(1, len(effects) + 1, name="degree")).assign(
            nonlinearity=[effect.nonlinearity for effect in effects],
            turning_points=[len(effect.turning_points) for effect in effects],
        )

    @property
    def best(self) -> dict[str, int]:
        """The degree that each criterion prefers, where it is defined. A perfect fit wins them all."""
        criteria = self.table[[*CRITERIA, "loo_error"]]
        if self.models[-1].fit.perfect:
            return dict.fromkeys(criteria, len(self.models))
        return {name: int(values.idxmin()) for name, values in criteria.items() if values.notna().any()}

    def figure(self, lang: str = "en") -> Any:
        """The curves over the data beside the criteria, as a matplotlib figure."""
        return display.figure(self, lang)


def compare_degrees(
    data: Any,
    response: str,
    predictor: str,
    *,
    max_degree: int = 5,
    others: Sequence[str] = (),
    weights: str | None = None,
    frequencies: str | None = None,
    sampling_weights: str | None = None,
) -> DegreeComparison:
    """Compare polynomials in `predictor`, with the `others` entered as they are.

    The degrees stop short of `max_degree` at a perfect fit, or when rows or distinct values run out.
    """
    table = prepare(data, checked(FitOptions, {"frequencies": frequencies, "sampling_weights": sampling_weights}))
    name = table.find(predictor)
    predictors = [name, *([others] if isinstance(others, str) else others)]
    request = SampleRequest(response=response, predictors=predictors, weights=weights, additive=False)
    return degrees_of(build_sample(table, request), name, max_degree)


def degrees_of(sample: Sample, variable: str, max_degree: int) -> DegreeComparison:
    """The comparison on an existing sample, whose other predictors enter as they are."""
    if not (isinstance(max_degree, int) and 1 <= max_degree <= MAX_DEGREE):
        raise InputError(f"The highest degree must be a whole number from 1 to {MAX_DEGREE}, not {max_degree}.")
    if variable not in [column.name for column in sample.numeric]:
        raise InputError(f"'{variable}' is a factor and has no degree. Choose a numeric predictor.")
    speller = Speller(sample)
    x = speller.column(variable)
    parts = [f"C({speller.column(factor.name)})" for factor in sample.factors]
    parts += [speller.column(other.name) for other in sample.numeric]

    models: list[Model] = []
    for degree in range(1, min(max_degree, len(np.unique(sample.columns[variable])) - 1) + 1):
        powers = [f"I({x} ** {power}.0)" for power in range(2, degree + 1)]
        try:
            design = FormulaDesign(parse(speller.formula(parts + powers), sample.table, {}), sample)
        except InputError:
            if not models:
                raise
            break
        models.append(Model.fitted_to(sample, design, Covariance.of(sample, None, None), LeastSquares()))
        if models[-1].fit.perfect:
            break
    return DegreeComparison(dict(enumerate(models, 1)), variable=variable)
