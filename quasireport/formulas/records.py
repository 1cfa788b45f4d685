"""A formula's design as plain data for JSON, and back.

Each factor is saved as an expression of the closed grammar, with its means and knots written in. Loading runs no code.
"""

from collections.abc import Callable, Mapping
from typing import Any

import numpy as np

from quasireport.arrays import Floats
from quasireport.errors import InputError, missing_function
from quasireport.formulas.conditioning import Conditioner, Polynomial
from quasireport.formulas.design import FormulaDesign, LaidOutDesign
from quasireport.formulas.helpers import FactorExpression
from quasireport.formulas.layout import DesignColumn, FactorColumn, FittedFactor, Layout
from quasireport.limits import MAX_COEFFICIENTS
from quasireport.sample import Factor, Numeric, Table
from quasireport.terms.design import Design


def design_record(design: Design) -> dict[str, Any] | None:
    """None if a term depends on other rows, or holds Python other than a call of a named function."""
    assert isinstance(design, FormulaDesign)
    factors, conditioner = design.layout.factors, design.conditioner
    codes = {name: factor.expression.code for name, factor in factors.items()}
    if not design.rowwise or None in codes.values():
        return None
    return {
        "numeric": [{"name": column.name, "low": column.low, "high": column.high} for column in design.numeric],
        "factors": [
            {"name": factor.name, "levels": list(factor.levels), "values": list(map(_plain, factor.values))}
            for factor in design.factors
        ],
        "functions": sorted({name for factor in factors.values() for name in factor.expression.own_functions}),
        "expressions": {
            name: {"code": codes[name], "categories": factor.categories and list(factor.categories)}
            for name, factor in factors.items()
        },
        "columns": [
            {"name": column.name, "term": list(column.term), "parts": list(map(_part_record, column.parts))}
            for column in design.layout.columns
        ],
        "polynomials": {polynomial.variable.name: polynomial.columns for polynomial in conditioner.polynomials},
        **{name: getattr(conditioner, name).tolist() for name in ("centre", "scale", "triangle")},
    }


def _plain(value: Any) -> Any:
    finite = isinstance(value, float) and np.isfinite(value)
    return value if finite or isinstance(value, str | int) else str(value)


def _part_record(part: FactorColumn) -> dict[str, Any]:
    how = {"column": part.column} if part.contrast is None else {"contrast": part.contrast.tolist()}
    return {"expression": part.factor, **how}


def design_from_record(
    record: Mapping[str, Any], formula: str, functions: Mapping[str, Callable[..., Any]]
) -> LaidOutDesign:
    """A damaged record raises ValueError, TypeError or LookupError. `functions` are the analyst's own, by name."""
    for name in record["functions"]:
        if name not in functions:
            raise missing_function(name)
    try:
        design = _design(record, formula, {name: functions[name] for name in record["functions"]})
        # One row shows whether every part exists, so that no fault waits for the first prediction.
        row = {column.name: np.array([column.low]) for column in design.numeric}
        design.basis(row | {factor.name: np.zeros(1, dtype=np.int64) for factor in design.factors}, 1)
    except (InputError, AttributeError) as error:
        raise ValueError(error) from error
    return design


def _design(record: Mapping[str, Any], formula: str, functions: Mapping[str, Callable[..., Any]]) -> LaidOutDesign:
    numeric = {str(c["name"]): Numeric(str(c["name"]), *_finite([c["low"], c["high"]], 2)) for c in record["numeric"]}
    factors = tuple(
        Factor(str(entry["name"]), tuple(map(str, entry["levels"])), tuple(map(_plain, entry["values"])))
        for entry in record["factors"]
    )
    _require(all(column.low < column.high for column in numeric.values()), "a range is empty")
    _require(all(0 < len(factor.levels) == len(factor.values) for factor in factors), "a factor lacks levels")
    width = len(record["columns"])
    _require(0 < width <= MAX_COEFFICIENTS >= len(record["expressions"]), "the number of columns is impossible")

    names = Table({name: [] for name in [*numeric, *(factor.name for factor in factors)]})
    fitted = {code: _factor(entry, names, functions) for code, entry in record["expressions"].items()}
    layout = Layout(fitted, tuple(_column(entry, fitted) for entry in record["columns"]))
    polynomials = tuple(Polynomial(numeric[name], list(places)) for name, places in record["polynomials"].items())
    places = [place for polynomial in polynomials for place in polynomial.columns]
    possible = {place for place in places if type(place) is int and 0 < place < width}
    _require(len(places) == len(possible), "a polynomial has impossible columns")
    scale, triangle = _finite(record["scale"], width), _finite(record["triangle"], width, width)
    _require((scale > 0).all() and (np.diag(triangle) > 0).all(), "a scale is not positive")
    conditioner = Conditioner(polynomials, _finite(record["centre"], width), scale, triangle)
    return LaidOutDesign(formula, "", tuple(numeric.values()), factors, layout, conditioner)


def _factor(entry: Mapping[str, Any], names: Table, functions: Mapping[str, Callable[..., Any]]) -> FittedFactor:
    expression = FactorExpression.restored(str(entry["code"]), names, functions)
    _require(not expression.uses_other_rows, "an expression depends on other rows")
    categories = None if entry["categories"] is None else tuple(map(str, entry["categories"]))
    return FittedFactor(expression, expression.columns, categories)


def _column(entry: Mapping[str, Any], factors: Mapping[str, FittedFactor]) -> DesignColumn:
    parts = []
    for part in entry["parts"]:
        code = part["expression"]
        if (categories := factors[code].categories) is None:
            _require(type(part["column"]) is int and part["column"] >= 0, "a column has no such position")
            parts.append(FactorColumn(code, part["column"]))
        else:
            parts.append(FactorColumn(code, contrast=_finite(part["contrast"], len(categories))))
    term, used = tuple(entry["term"]), [part.factor for part in parts]
    _require(
        {*used} <= {*term} <= {*factors} and len({*used}) == len(used) >= bool(term), "a column is not of its term"
    )
    return DesignColumn(str(entry["name"]), term, tuple(parts))


def _finite(numbers: Any, *shape: int) -> Floats:
    values = np.array(numbers, dtype=np.float64).reshape(shape)
    _require(np.isfinite(values).all(), "a number is missing or infinite")
    return values


def _require(condition: Any, fault: str) -> None:
    if not condition:
        raise ValueError(fault)
