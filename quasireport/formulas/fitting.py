"""Fitting one formula to a table."""

import ast
import sys
from collections import ChainMap
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import Any, Unpack

import numpy as np
from pandas.arrays import BooleanArray

from quasireport.arrays import Ints
from quasireport.curves.transforms import IDENTITY
from quasireport.errors import InputError
from quasireport.expressions.grammar import unwrapped
from quasireport.expressions.values import numbers
from quasireport.families.choosing import (
    asked_terms,
    family_and_errors,
    family_request,
    for_fitting,
    read_outcome,
    with_computed_outcome,
)
from quasireport.families.common.covariance import Covariance
from quasireport.formulas.design import FormulaDesign
from quasireport.formulas.layout import require_defined
from quasireport.formulas.parsing import ParsedFormula, parse, recognise_response
from quasireport.formulas.spellings import spelled_options
from quasireport.kinds import with_worded_scale
from quasireport.models.model import Model
from quasireport.options import FitOptions, checked, takes
from quasireport.sample import Response, Sample, SampleRequest, Table, build_sample, prepare
from quasireport.sample.deriving import with_parts
from quasireport.sample.groupings import columns_of
from quasireport.sample.options import Column, parse_column
from quasireport.sample.outcomes import Outcomes


@takes(FitOptions)
def fit(formula: str, data: Any, *, namespace: Mapping[str, Any] | None = None, **options: Unpack[FitOptions]) -> Model:
    """Fit any patsy formula, such as ``"y ~ x + I(x**2)"``.

    A formula given here may hold any Python. For one that you do not trust, pass `namespace={}`.

    Args:
        formula: The model. It can use NumPy as `np`, patsy's helpers, and the caller's own functions.
        data: A pandas or Polars DataFrame. Rows that lack a value in a column used are removed and counted.
        namespace: Functions and constants for the formula, in place of the caller's. Empty, it allows only the
            listed functions.
    """
    (formula,), options = spelled_options([formula], checked(FitOptions, options))
    table = prepare(data, options)
    parsed = parse(formula, table, callers_namespace() if namespace is None else namespace)
    options = formula_options(parsed, table, options)
    sample = formula_sample(parsed, table, options)
    require_factors(sample, options["categorical"])
    sample = for_fitting(sample, options, parsed.random)
    family, covariance = family_and_errors(sample, options)
    model = Model.fitted_to(sample, FormulaDesign(parsed, sample), covariance, family)
    model.fit.require_standard_errors()
    return replace(with_sound_errors([model], options)[0], options=options)


def formula_options(parsed: ParsedFormula, table: Table, options: Any) -> Any:
    """With what the left side leaves no choice about."""
    bare = isinstance(parsed.response.tree, ast.Name)
    return with_worded_scale(table, parsed.response.columns[0], options) if bare else options


def with_sound_errors(models: Sequence[Model], options: FitOptions) -> list[Model]:
    """Formulas of the same rows, with a sandwich if no kind was asked for and their likelihood misstates the variance.

    The largest model decides for all, since a smaller one takes what it omits for overdispersion.
    """
    largest = max(models, key=lambda model: len(model.fit.params))
    if options["covariance"] or largest.sample.dependence or largest.sample.sampling_weights is not None:
        return list(models)
    if (covariance := largest.estimator.formula_errors(largest.solution, largest.basis())) == largest.covariance:
        return list(models)
    for kind in (covariance, Covariance("HC1")):  # HC3 does not exist where a row decides a coefficient alone
        refits = [Model.fitted_to(model.sample, model.design, kind, model.estimator) for model in models]
        if not any(refit.fit.lone_row for refit in refits):
            break
    return refits


def require_factors(sample: Sample, categorical: Sequence[str]) -> None:
    """A categorical column must be in C(), or the printed formula would fit another model in statsmodels."""
    for name in map(sample.table.find, categorical):
        if any(column.name == name for column in sample.numeric):
            raise InputError(f"'{name}' is declared categorical, but the formula takes it for numbers. Put it in C().")


def callers_namespace() -> Mapping[str, Any]:
    """The variables of whoever called the function that calls this one, as patsy would see them.

    There are none if this package was the caller: the formula then came from a file or a flag, and runs no code.
    """
    frame = sys._getframe(2)
    if frame.f_globals.get("__package__") and frame.f_globals["__package__"].split(".")[0] == "quasireport":
        return {}
    return ChainMap(dict(frame.f_locals), frame.f_globals)


def formula_sample(parsed: ParsedFormula, table: Table, options: FitOptions, within: Ints | None = None) -> Sample:
    """The complete rows of the formula's columns, among those `within`, with its left side as the response."""
    table, outcome = with_parts(table, parsed.parts), family_request(options)
    response, *others = parsed.response.columns
    # The formula itself says how each column is transformed and coded.
    columns = {name: parse_column(name, column) for name, column in (options["columns"] or {}).items()}
    # An expression takes a column of numbers as it is, whatever it makes of them.
    as_numbers = not isinstance(parsed.response.tree, ast.Name) and table.numbers(response)[1] is None
    request = SampleRequest(
        response=response,
        predictors=parsed.predictors,
        categorical=parsed.only_categorical,
        weights=options["weights"],
        columns={name: Column(label=column.label, unit=column.unit) for name, column in columns.items()},
        also_complete=[*others, *columns_of(asked_terms(table, options, parsed.random))],
        within=within,
        additive=False,
        read_outcome=partial(read_outcome, outcome, as_numbers=as_numbers),
    )
    sample = build_sample(table, request)
    if within is not None and (lost := set(parsed.parts) & {entry.column for entry in sample.removed}):
        require_defined(min(lost), np.isin(within, sample.rows), within, "Make it a column with --derive")
    return with_computed_outcome(_with_left_side(sample, parsed), outcome)


def _with_left_side(sample: Sample, parsed: ParsedFormula) -> Sample:
    left = parsed.response
    inner, transform, shift = recognise_response(left.tree)
    if isinstance(left.tree, ast.Name):
        return sample
    inputs = {name: sample.table.numbers(name)[0][sample.rows - 1] for name in left.columns}
    outcomes = sample.response.outcomes
    y = (
        left.evaluate(sample.table).to_numpy(float, na_value=np.nan)[sample.rows - 1]
        if outcomes
        else left.fitted(inputs)[1]
    )
    y = numbers(y) if isinstance(y, BooleanArray) else y
    if isinstance(y, np.ndarray) and y.size == len(sample):
        y = y.astype(np.float64).reshape(-1)
        require_defined(left.text, np.isfinite(y), sample.rows)
    if not (isinstance(y, np.ndarray) and y.shape == (len(sample),) and 1e-70 < np.ptp(y) < 1e70):
        raise InputError(f"The left side of '{parsed.text}' must give one column of numbers that vary.")
    if np.array_equal(y, sample.observed):
        return sample
    if outcomes and np.array_equal(y, 1 - sample.observed):
        return replace(sample, response=replace(sample.response, outcomes=Outcomes(*outcomes[::-1])), observed=y, y=y)
    observed = numbers(replace(left, tree=inner).fitted(inputs)[1]) if transform != IDENTITY else y
    # Only values of one sign can be taken back through a power.
    if transform != IDENTITY and observed.min() + shift < 0:
        inner, transform, shift, observed = unwrapped(left.tree), IDENTITY, 0.0, y
    name = inner.id if isinstance(inner, ast.Name) else ast.get_source_segment(left.text, inner) or left.text
    response = Response(name, transform, shift, derived=not isinstance(inner, ast.Name))
    return replace(sample, response=response, observed=observed, y=y)
