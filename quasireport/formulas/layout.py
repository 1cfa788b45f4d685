"""The columns of a formula, each a product of parts of its factors.

patsy decides which columns there are. Written down like this, they can be computed for any rows, and saved.
"""

import math
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import product
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
import patsy
from pandas.arrays import BooleanArray

from quasireport.arrays import Bools, Floats, Ints
from quasireport.errors import InputError
from quasireport.formulas.helpers import Categories, FactorExpression
from quasireport.formulas.parsing import ParsedFormula
from quasireport.limits import MAX_COEFFICIENTS
from quasireport.models.identification import require_rows
from quasireport.sample import Factor, Numeric, Sample
from quasireport.sample.sample import Columns
from quasireport.sample.table import level_name
from quasireport.terms.outline import Coding, FactorOutline, Outline, count_columns, design_info

_SHIFT_IT = "Shift the variable, as in np.log(x + 1), or use another term"


@dataclass(frozen=True, eq=False)
class FittedFactor:
    expression: FactorExpression
    variables: tuple[str, ...]
    categories: tuple[str, ...] | None
    """None if it is numeric."""

    def values(self, inputs: Mapping[str, Any], rows: int) -> Any:
        return self.coded(self.expression.fitted(inputs)[1], rows)

    def coded(self, value: Any, rows: int) -> Any:
        """A matrix of numbers, or each row's position among the categories, −1 if it has none."""
        if self.categories is None:
            return _matrix(self.expression, value, rows)
        found, known = _categorical(self.expression, value, rows), {name: i for i, name in enumerate(self.categories)}
        return np.array([*(known.get(level_name(category), -1) for category in found.categories), -1])[found.codes]


class FactorColumn(NamedTuple):
    """One column of a numeric factor, or a contrast, which has a number for each category."""

    factor: str
    column: int = 0
    contrast: Floats | None = None
    suffix: str = ""
    """What patsy adds to the factor's code to name it."""


class DesignColumn(NamedTuple):
    name: str
    term: tuple[str, ...]
    """The factors of its term. Some may have no part in this column."""
    parts: tuple[FactorColumn, ...]


@dataclass(frozen=True, eq=False)
class Layout:
    factors: Mapping[str, FittedFactor]
    """By their code in the formula."""
    columns: tuple[DesignColumn, ...]

    @property
    def owners(self) -> list[str | None]:
        """The columns' names, with None for the intercept."""
        return [column.name if column.term else None for column in self.columns]

    def variables(self, term: Iterable[str]) -> tuple[str, ...]:
        return tuple(dict.fromkeys(name for code in term for name in self.factors[code].variables))

    def matrix(self, inputs: Mapping[str, Any], rows: int, only: Sequence[int] | None = None) -> Floats:
        """NaN where a row is outside a factor's domain."""
        columns = self.columns if only is None else [self.columns[index] for index in only]
        codes = {part.factor for column in columns for part in column.parts}
        return multiplied(columns, {code: self.factors[code].values(inputs, rows) for code in codes}, rows)


def multiplied(columns: Sequence[DesignColumn], values: Mapping[str, Any], rows: int) -> Floats:
    matrix = np.ones((rows, len(columns)), order="F")
    with np.errstate(all="ignore"):
        for out, column in zip(matrix.T, columns, strict=True):
            for code, index, contrast, _ in column.parts:
                out *= values[code][:, index] if contrast is None else np.append(contrast, np.nan)[values[code]]
    return matrix


def inputs_from(columns: Columns, numeric: Iterable[Numeric], factors: Iterable[Factor]) -> dict[str, Any]:
    """Rows of a sample as an expression takes them."""
    inputs = {column.name: columns[column.name] for column in numeric}
    for factor in factors:
        if all(isinstance(value, bool) for value in factor.values):
            inputs[factor.name] = pd.array(factor.values, dtype="boolean")[columns[factor.name]]
        else:
            inputs[factor.name] = pd.Categorical.from_codes(columns[factor.name], pd.Series(factor.values))
    return inputs


class LaidOut(NamedTuple):
    layout: Layout
    outline: Outline
    values: dict[str, Any]
    """Of each factor, on the sample."""


def lay_out(parsed: ParsedFormula, sample: Sample, known: dict[Any, Any] | None = None) -> LaidOut:
    """A design that is too wide is refused before it is built. Formulas of the same rows can share what is `known`."""
    known = {} if known is None else known
    inputs, rows = inputs_from(sample.columns, sample.numeric, sample.factors), len(sample)
    factors, outlines, values = {}, {}, {}
    for code, written in parsed.factors.items():
        key = (code, *(factor.name for factor in sample.factors if factor.name in written.columns))
        if key not in known:
            expression, value = written.fitted(inputs)
            outline = _outline(code, expression, value, rows)
            categories = outline.categories and tuple(map(level_name, outline.categories))
            factor = FittedFactor(expression, written.columns, categories)
            known[key] = outline, factor, (coded := factor.coded(value, rows))
            remedy = "Let its levels or bins cover every value" if categories else _SHIFT_IT
            require_defined(expression.text, coded >= 0 if categories else np.isfinite(coded), sample.rows, remedy)
        outlines[code], factors[code], values[code] = known[key]
        if (width := sum(outline.columns for outline in outlines.values())) > MAX_COEFFICIENTS:
            require_rows(sample, width, spare=1)
    require_rows(sample, count_columns([[outlines[code] for code in term] for term in parsed.terms]), spare=1)
    try:
        for code, outline in outlines.items():
            if outline.categories and outline.contrast is not None:
                outlines[code] = replace(outline, contrast=Coding(outline.contrast, outline.categories))
        terms = [[outlines[code] for code in term] for term in parsed.terms]
        columns = _columns(design_info(terms))
    except (patsy.PatsyError, ValueError, TypeError, IndexError, AssertionError) as error:
        reason = getattr(error, "message", None) or error
        raise InputError(f"A contrast in '{parsed.text}' cannot be evaluated: {reason}. Correct its C().") from error
    require_rows(sample, len(columns), spare=1)
    return LaidOut(Layout(factors, columns), terms, values)


def require_defined(name: str, defined: Bools, rows: Ints, remedy: str = _SHIFT_IT) -> None:
    """No row is dropped for a value that a formula makes undefined: that model would win by having fewer rows."""
    if not defined.all():
        rows = rows[~defined.reshape(len(rows), -1).all(axis=1)]
        raise InputError(f"'{name}' is undefined in row {rows[0]} ({len(rows):,} in all). {remedy}.")


def _outline(code: str, expression: FactorExpression, value: Any, rows: int) -> FactorOutline:
    if not isinstance(value, Categories | pd.Categorical | BooleanArray):
        return FactorOutline(code, _matrix(expression, value, rows).shape[1])
    contrast, levels = value[1:] if isinstance(value, Categories) else (None, None)
    categories = _categorical(expression, value, rows).categories.tolist() if levels is None else levels
    if not isinstance(categories, Collection) or len({*map(level_name, categories)}) < max(len(categories), 2):
        raise InputError(f"'{code}' is constant in the rows used, or its levels repeat. Remove or correct it.")
    return FactorOutline(code, categories=tuple(categories), contrast=contrast)


def _categorical(expression: FactorExpression, value: Any, rows: int) -> pd.Categorical:
    value = value.data if isinstance(value, Categories) else value
    if getattr(value, "shape", None) != (rows,):
        raise InputError(f"'{expression.text}' cannot be evaluated: it must give one category for each row.")
    if isinstance(value, BooleanArray):
        return pd.Categorical.from_codes(value.to_numpy(dtype=np.int8, na_value=-1), [False, True])
    return pd.Categorical(value)


def _matrix(expression: FactorExpression, value: Any, rows: int) -> Floats:
    if not (isinstance(value, np.ndarray) and value.dtype.kind in "fiub" and value.shape[:1] == (rows,)):
        raise InputError(f"'{expression.text}' cannot be evaluated: it must give numbers for each row.")
    return value.astype(np.float64, copy=False).reshape(rows, math.prod(value.shape[1:]))


def _columns(info: patsy.DesignInfo) -> tuple[DesignColumn, ...]:
    columns = []
    for term, subterms in info.term_codings.items():
        for subterm in subterms:
            choices = [_parts(factor, subterm.contrast_matrices.get(factor)) for factor in subterm.factors]
            # In patsy's order the first factor changes fastest.
            codes = tuple(factor.code for factor in term.factors)
            columns += [(codes, parts[::-1]) for parts in product(*reversed(choices))]
    return tuple(DesignColumn(name, *column) for name, column in zip(info.column_names, columns, strict=True))


def _parts(factor: FactorOutline, coding: patsy.ContrastMatrix | None) -> list[FactorColumn]:
    if coding is None:
        return [FactorColumn(factor.code, i, suffix=f"[{i}]" * (factor.columns > 1)) for i in range(factor.columns)]
    pairs = zip(coding.matrix.T, coding.column_suffixes, strict=True)
    return [FactorColumn(factor.code, contrast=contrast, suffix=suffix) for contrast, suffix in pairs]
