"""Fitting one formula to a table."""

import sys
from collections import ChainMap
from collections.abc import Mapping
from dataclasses import replace
from typing import Any, Unpack

import numpy as np
import pandas as pd
import patsy

from quasireport.arrays import Ints
from quasireport.curves.transforms import IDENTITY, Power
from quasireport.errors import InputError
from quasireport.formulas.design import FormulaDesign, evaluate, require_finite
from quasireport.formulas.parsing import ParsedFormula, parse
from quasireport.formulas.recognition import recognise
from quasireport.models.fitting import Covariance
from quasireport.models.model import Model
from quasireport.models.robust import parse_robust
from quasireport.options import FitOptions, checked, takes
from quasireport.sample import ColumnsLike, Response, Sample, SampleRequest, Table, build_sample
from quasireport.sample.options import Column, parse_column


@takes(FitOptions)
def fit(formula: str, data: Any, *, namespace: Mapping[str, Any] | None = None, **options: Unpack[FitOptions]) -> Model:
    """Fit any patsy formula, such as ``"y ~ x + I(x**2)"``.

    A formula is Python code and is evaluated, so take formulas only from sources that you trust.

    Args:
        formula: The model. It can use NumPy as `np`, patsy's helpers, and the caller's own functions.
        data: A pandas or Polars DataFrame. Rows that lack a value in a column used are removed and counted.
        namespace: Functions and constants for the formula, in place of the caller's.
    """
    options = checked(FitOptions, options)
    table = Table(data)
    parsed = parse(formula, table, callers_namespace() if namespace is None else namespace)
    sample = formula_sample(parsed, table, weights=options["weights"], columns=options["columns"] or {})
    errors = Covariance.parse(options["covariance"], options["lags"], len(sample))
    method = parse_robust(options["robust"], errors)
    model = Model.fitted_to(sample, FormulaDesign(parsed, sample), errors)
    model.fit.require_standard_errors()
    return replace(model.refitted_robustly(method) if method else model, options=options)


def callers_namespace() -> Mapping[str, Any]:
    """The variables of whoever called the function that calls this one, as patsy would see them."""
    frame = sys._getframe(2)
    return ChainMap(dict(frame.f_locals), frame.f_globals)


def formula_sample(
    parsed: ParsedFormula,
    table: Table,
    *,
    weights: str | None,
    columns: ColumnsLike,
    within: Ints | None = None,
) -> Sample:
    """The complete rows of the formula's columns, with its left side as the response."""
    response, *others = [name for name in parsed.aliases if name in parsed.response.variables]
    # The formula itself says how each column is transformed and coded.
    options = {name: parse_column(name, column) for name, column in columns.items()}
    request = SampleRequest(
        response=response,
        predictors=parsed.predictors,
        categorical=[name for name in parsed.only_categorical if name in parsed.predictors],
        weights=weights,
        columns={name: Column(label=column.label, unit=column.unit) for name, column in options.items()},
        also_complete=others,
        within=within,
    )
    sample = build_sample(table, request)
    data = {parsed.aliases[name]: table.numbers(name)[0][sample.rows - 1] for name in (response, *others)}
    matrix = evaluate(parsed, [patsy.Term([parsed.response])], pd.DataFrame(data))
    if matrix.shape[1] != 1 or np.ptp(np.asarray(matrix)) == 0:
        raise InputError(f"The left side of '{parsed.text}' must give one column of numbers that vary.")
    require_finite(matrix, sample)
    y = np.array(matrix)[:, 0]
    form = None if others else recognise(parsed.response.code, parsed.aliases[response])
    if np.array_equal(y, sample.observed):
        return sample
    # Only values of one sign can be taken back through a power.
    curved = form and form.exact and form.transform != IDENTITY and sample.observed.min() + form.shift >= 0
    if form and curved and isinstance(form.transform, Power):
        return replace(sample, response=Response(response, form.transform, form.shift), y=y)
    return replace(sample, response=Response(parsed.response.written, derived=True), observed=y, y=y)
