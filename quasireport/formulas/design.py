"""The design of a formula, built by patsy and made well conditioned."""

import re
from contextlib import suppress
from functools import cached_property, partial
from typing import Any

import numpy as np
import pandas as pd
import patsy

from quasireport.arrays import Bools, Floats
from quasireport.curves.shape import discontinuity
from quasireport.curves.term import Term
from quasireport.curves.transforms import Power, Transform
from quasireport.errors import InputError
from quasireport.formulas.conditioning import Conditioner, Polynomial
from quasireport.formulas.parsing import HELPERS, AliasedFactor, ParsedFormula, parse
from quasireport.formulas.recognition import recognise
from quasireport.models.design import Coefficient, NoCurve, Sweep
from quasireport.models.identification import require_rows
from quasireport.models.specification import Specification
from quasireport.sample.sample import Columns, Sample

# No row may be dropped here: a value that is not finite is reported instead.
_KEEP_ROWS = patsy.NAAction(NA_types=[])


def evaluate(parsed: ParsedFormula, terms: list[patsy.Term], data: dict[str, Any]) -> patsy.DesignMatrix:
    environment = patsy.EvalEnvironment([parsed.namespace])
    try:
        with np.errstate(all="ignore"):
            return patsy.dmatrix(patsy.ModelDesc([], terms), data, environment, NA_action=_KEEP_ROWS)
    except patsy.PatsyError as error:
        reason = error.message
        for name, alias in parsed.aliases.items():
            reason = reason.replace(alias, name)
        raise InputError(f"The formula '{parsed.text}' cannot be evaluated: {reason}. Correct that term.") from error


def require_finite(matrix: patsy.DesignMatrix, sample: Sample) -> None:
    bad = ~np.isfinite(matrix)
    if bad.any():
        row, column = np.argwhere(bad)[0]
        raise InputError(
            f"'{matrix.design_info.column_names[column]}' is undefined in row {sample.rows[row]} "
            f"({bad[:, column].sum():,} rows in all). Shift the variable, as in np.log(x + 1), or use another term."
        )


class FormulaDesign:
    def __init__(self, parsed: ParsedFormula, sample: Sample) -> None:
        self._parsed, self._sample = parsed, sample
        self.formula, self.response_name = parsed.text, parsed.response.written
        self.numeric, self.factors = sample.numeric, sample.factors
        self.has_intercept = patsy.INTERCEPT in parsed.terms
        matrix = evaluate(parsed, parsed.terms, self._aliased(sample.columns, len(sample)))
        self._info = matrix.design_info
        require_rows(sample, matrix.shape[1], spare=1)
        require_finite(matrix, sample)

        values = np.asarray(matrix)
        self._conditioner = Conditioner(values, sample.columns, self._info.column_names, self._polynomials())
        self._rowwise = self._is_rowwise(values)

    def __reduce__(self) -> tuple[Any, ...]:
        # patsy's designs cannot be pickled, so the formula is read again.
        functions = {name: value for name, value in self._parsed.namespace.items() if name not in HELPERS}
        return _rebuild, (self.formula, functions, self._sample)

    @property
    def to_terms(self) -> Floats:
        return self._conditioner.to_terms

    def _polynomials(self) -> list[Polynomial]:
        places = {
            (found.variable, found.transform, found.shift): span.start
            for term, span in self._info.term_slices.items()
            if self.has_intercept and (found := self._elementary(term))
        }
        polynomials = [Polynomial(column, []) for column in self.numeric]
        for column, powers in polynomials:
            while (key := (column.name, Power(len(powers) + 1.0), 0.0)) in places:
                powers.append(places[key])
        return [polynomial for polynomial in polynomials if polynomial.columns]

    def _aliased(self, columns: Columns, rows: int) -> Any:
        data = {self._parsed.aliases[column.name]: columns[column.name] for column in self.numeric}
        for factor in self.factors:
            codes, levels = columns[factor.name], pd.Series(factor.values)
            # Numbers and booleans stay usable in arithmetic. Text is far quicker as a categorical.
            plain = levels.dtype.kind in "fiub" and self._sample.table.series(factor.name).dtype != "category"
            data[self._parsed.aliases[factor.name]] = (
                levels.to_numpy()[codes] if plain else pd.Categorical.from_codes(codes, levels)
            )
        return pd.DataFrame(data, index=pd.RangeIndex(rows), copy=False)

    def _build(self, columns: Columns, rows: int) -> Floats:
        with np.errstate(all="ignore"):
            (matrix,) = patsy.build_design_matrices([self._info], self._aliased(columns, rows), NA_action=_KEEP_ROWS)
        return np.asarray(matrix)

    def _is_rowwise(self, values: Floats) -> bool:
        """Whether a row's terms depend on that row alone, which x - x.mean() or a lag does not."""
        rows = np.array([len(values) - 1, 0])
        try:
            return np.allclose(self._build(self._sample.slice(rows), 2), values[rows], rtol=1e-10, atol=0)
        except patsy.PatsyError:
            return False

    def term_values(self, columns: Columns, rows: int) -> Floats:
        if not self._rowwise and columns is not self._sample.columns:
            raise InputError(
                f"A term of '{self.formula}' depends on other rows, so it cannot be computed for new ones. "
                "Use center(x) or standardize(x), or add the term to the table as a column."
            )
        try:
            return self._build(columns, rows)
        except patsy.PatsyError:
            # Splines refuse a whole batch for one row beyond their knots, so such rows are set aside.
            beyond = np.logical_or.reduce(
                [(columns[c.name] < c.low) | (columns[c.name] > c.high) for c in self.numeric]
            )
            values = np.full((rows, len(self._info.column_names)), np.nan)
            with suppress(patsy.PatsyError):
                inside = np.flatnonzero(~beyond)
                values[inside] = self._build({name: x[inside] for name, x in columns.items()}, len(inside))
            return values

    def basis(self, columns: Columns, rows: int) -> Floats:
        return self._conditioner.basis(self.term_values(columns, rows), columns)

    def undefined(self, columns: Columns, rows: int) -> dict[str, Bools]:
        bad = ~np.isfinite(self.term_values(columns, rows))
        return {term.name(): np.asarray(bad[:, span].any(axis=1)) for term, span in self._info.term_slices.items()}

    def sweep(self, variable: str) -> Sweep | NoCurve:
        terms = [term for term in self._info.terms if variable in _variables(term)]
        if any(len(_variables(term)) > 1 for term in terms):
            return "interaction"
        if any(self._info.factor_infos[factor].type == "categorical" for term in terms for factor in term.factors):
            return "categorical"
        if not self._rowwise:
            return "not_rowwise"
        known = [self._elementary(term) for term in terms]
        if self._is_broken(variable, known):
            return "broken"
        name = " + ".join(found.name if found else term.name() for found, term in zip(known, terms, strict=True))
        only = known[0] if len(known) == 1 else None
        monotone = only and isinstance(only.transform, Power) and not only.transform.obstacle(*only.shifted_range)
        single = Term.monotone(variable, only.transform, only.low, only.high, only.shift) if only and monotone else None
        return Sweep(np.arange(len(self._info.column_names)), partial(self._along, variable), name, single)

    def _is_broken(self, variable: str, known: list[Term | None]) -> bool:
        column = next(column for column in self.numeric if column.name == variable)
        powers = [term for term in known if term and isinstance(term.transform, Power)]
        if len(powers) == len(known):
            return any(term.transform.obstacle(*term.shifted_range) == "pole" for term in powers)
        # A break in any column is a break in a mixture of them whose weights are unrelated.
        mixture = np.sqrt(np.arange(2, len(self._info.column_names) + 2))
        with np.errstate(all="ignore"):
            return discontinuity(lambda x: self._along(variable, x) @ mixture, column.low, column.high) is not None

    def _along(self, variable: str, x: Floats) -> Floats:
        columns = self._sample.slice(np.zeros(len(x), dtype=np.int64))
        return self.basis({**columns, variable: x}, len(x))

    def _elementary(self, term: patsy.Term, *, exactly: bool = True) -> Term | None:
        """The term as a power or logarithm of one column, if it is written as one or as a multiple of one."""
        column = next((column for column in self.numeric if _variables(term) == {column.name}), None)
        if column is None or len(term.factors) != 1:
            return None
        form = recognise(term.factors[0].code, self._parsed.aliases[column.name])
        if form is None or (exactly and not form.exact):
            return None
        with np.errstate(all="ignore"):
            found = Term.of_any_shape(column.name, form.transform, column.low, column.high, form.shift)
        return found if np.isfinite(found.scale) else None

    def _factor_of(self, term: patsy.Term) -> str | None:
        """The factor, if the term is nothing but its main effect."""
        if len(term.factors) == 1 and self._info.factor_infos[term.factors[0]].type == "categorical":
            return next((factor.name for factor in self.factors if _variables(term) == {factor.name}), None)
        return None

    @cached_property
    def coefficients(self) -> tuple[Coefficient, ...]:
        found = []
        for term, span in self._info.term_slices.items():
            for name in self._info.column_names[span]:
                level = re.fullmatch(r"\[(?:T\.)?(.*)\]", name.removeprefix(term.name()), re.DOTALL)
                factor = next((f for f in self.factors if f.name == self._factor_of(term)), None)
                if factor and level and level[1] in map(str, factor.values):
                    index = [*map(str, factor.values)].index(level[1])
                    found.append(Coefficient(name, factor=factor.name, level=factor.levels[index]))
                else:
                    found.append(Coefficient(name, self._elementary(term)))
        return tuple(found)

    def as_specification(self) -> Specification | None:
        terms = [term for term in self._info.terms if term.factors and not self._factor_of(term)]
        known = [found for term in terms if (found := self._elementary(term, exactly=False))]
        if len(known) < len(terms) or not self._rowwise:
            return None
        # Polynomials are saved as they are fitted, from the middle of their range.
        shifts: dict[tuple[str, Transform, float], float] = {
            (polynomial.variable.name, Power(power + 1.0), 0.0): -polynomial.middle
            for polynomial in self._polynomials()
            for power in range(len(polynomial.columns))
        }
        known = [
            Term.of_any_shape(
                t.variable, t.transform, t.low, t.high, shifts.get((t.variable, t.transform, t.shift), t.shift)
            )
            for t in known
        ]
        return Specification(tuple(known), self.factors, self.formula, self.response_name)


def _variables(term: patsy.Term) -> set[str]:
    factors: tuple[AliasedFactor, ...] = term.factors
    return {name for factor in factors for name in factor.variables}


def _rebuild(formula: str, namespace: dict[str, Any], sample: Sample) -> FormulaDesign:
    return FormulaDesign(parse(formula, sample.table, namespace), sample)
