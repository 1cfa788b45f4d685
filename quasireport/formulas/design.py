"""The design of a formula, made well conditioned, and its text as statsmodels would fit the same model."""

import ast
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property, partial
from typing import Any

import numpy as np

from quasireport.arrays import Bools, Floats
from quasireport.curves.shape import discontinuity
from quasireport.curves.term import Term
from quasireport.curves.transforms import Power
from quasireport.errors import InputError
from quasireport.expressions import Expression
from quasireport.expressions.grammar import unwrapped
from quasireport.formulas.conditioning import Conditioner, Polynomial
from quasireport.formulas.layout import DesignColumn, FittedFactor, LaidOut, Layout, inputs_from, lay_out, multiplied
from quasireport.formulas.parsing import ParsedFormula, recognise
from quasireport.sample import Table
from quasireport.sample.sample import Columns, Factor, Numeric, Sample
from quasireport.terms.design import Coefficient, NoCurve, Sweep
from quasireport.terms.rescaling import MAX_CONDITION, origin_for, rescaled, unit_for
from quasireport.terms.spelling import Speller


@dataclass(eq=False, repr=False)
class LaidOutDesign:
    """A design that is given by a layout. It holds no data, so it is what a saved formula is loaded as."""

    rowwise = True

    formula: str
    response_name: str
    numeric: tuple[Numeric, ...]
    factors: tuple[Factor, ...]
    layout: Layout
    conditioner: Conditioner

    @property
    def has_intercept(self) -> bool:
        return not self.layout.columns[0].term

    @property
    def to_terms(self) -> Floats:
        return self.conditioner.to_terms

    def term_values(self, columns: Columns, rows: int) -> Floats:
        return self.layout.matrix(inputs_from(columns, self.numeric, self.factors), rows)

    def basis(self, columns: Columns, rows: int) -> Floats:
        return self.conditioner.basis(self.term_values(columns, rows), columns)

    def undefined(self, columns: Columns, rows: int) -> dict[str, Bools]:
        found: dict[str, Bools] = {}
        for column, bad in zip(self.layout.columns, ~np.isfinite(self.term_values(columns, rows)).T, strict=True):
            name = ":".join(column.term)
            found[name] = found.get(name, False) | bad
        return found

    def sweep(self, variable: str, columns: Columns, weights: Floats | None = None) -> Sweep | NoCurve:
        own = [i for i, column in enumerate(self.layout.columns) if variable in self.layout.variables(column.term)]
        terms = list(dict.fromkeys(self.layout.columns[index].term for index in own))
        if any(len(self.layout.variables(term)) > 1 for term in terms):
            return "interaction"
        if any(self.layout.factors[code].categories for term in terms for code in term):
            return "categorical"
        along = partial(self._along, variable, own)
        known = [_elementary(self.layout, term, self.numeric) for term in terms]
        if self._is_broken(variable, along, known):
            return "broken"
        name = " + ".join(found.name if found else ":".join(term) for found, term in zip(known, terms, strict=True))
        only = known[0] if len(known) == 1 else None
        monotone = only and isinstance(only.transform, Power) and not only.transform.obstacle(*only.shifted_range)
        single = Term.monotone(variable, only.transform, only.low, only.high, only.shift) if only and monotone else None
        return Sweep(np.arange(len(self.layout.columns)), along, name, single)

    def _is_broken(self, variable: str, along: Any, known: list[Term | None]) -> bool:
        column = next(column for column in self.numeric if column.name == variable)
        powers = [term for term in known if term and isinstance(term.transform, Power)]
        if len(powers) == len(known):
            return any(term.transform.obstacle(*term.shifted_range) == "pole" for term in powers)
        # One weighted sum shows a jump in any column, since jumps cannot cancel under irrational weights.
        mixture = np.sqrt(np.arange(2, len(self.layout.columns) + 2))
        with np.errstate(all="ignore"):
            return discontinuity(lambda x: along(x) @ mixture, column.low, column.high) is not None

    def _along(self, variable: str, own: list[int], x: Floats) -> Floats:
        """The basis, with the columns of the other variables held at their centres."""
        values = np.tile(self.conditioner.centre, (len(x), 1))
        values[:, own] = self.layout.matrix({variable: x}, len(x), own)
        middles = {polynomial.variable.name: polynomial.middle for polynomial in self.conditioner.polynomials}
        return self.conditioner.basis(values, {**middles, variable: x})

    @cached_property
    def coefficients(self) -> tuple[Coefficient, ...]:
        return tuple(map(self._coefficient, self.layout.columns))

    def _coefficient(self, column: DesignColumn) -> Coefficient:
        variables = self.layout.variables(column.term)
        if len(column.parts) == len(column.term) == len(variables) == 2:
            alone = (DesignColumn(part.factor + part.suffix, (part.factor,), (part,)) for part in column.parts)
            return Coefficient(column.name, variables=variables, product=tuple(map(self._coefficient, alone)))
        if len(column.term) == 1 and (contrast := column.parts[0].contrast) is not None:
            factor = self.layout.factors[column.term[0]]
            plain = getattr(unwrapped(factor.expression.tree, ("C", "I", "text")), "id", None)
            indicates = np.count_nonzero(contrast) == 1 == contrast.max()
            if factor.categories and indicates and plain in [known.name for known in self.factors]:
                return Coefficient(
                    column.name, factor=plain, level=factor.categories[contrast.argmax()], variables=(plain,)
                )
        term = _elementary(self.layout, column.term, self.numeric)
        crossed = tuple(self.layout.factors[code].variables for code in column.term)
        return Coefficient(column.name, term, variables=variables, crossed=crossed)


class FormulaDesign(LaidOutDesign):
    """A formula's design on a sample. Means, knots and other statistics are those of the sample's rows."""

    def __init__(
        self, parsed: ParsedFormula, sample: Sample, laid_out: LaidOut | None = None, given: Conditioner | None = None
    ) -> None:
        layout, self.outline, factors = laid_out or lay_out(parsed, sample)
        conditioner = given or Conditioner.fitted(
            multiplied(layout.columns, factors, len(sample)),
            sample.columns,
            layout.owners,
            polynomials_of(layout, sample.numeric),
        )
        formula = _pasteable(parsed, sample, layout, factors, conditioner)
        super().__init__(formula, parsed.response.text, sample.numeric, sample.factors, layout, conditioner)
        self.written = parsed.text
        rowwise = (self._is_rowwise(layout.factors[code], factors[code], sample) for code in factors)
        self.rowwise = all(rowwise) and not any(part.own_functions for part in parsed.parts.values())
        self._fitted_rows = None if self.rowwise else sample.columns

    def _is_rowwise(self, factor: FittedFactor, values: Any, sample: Sample) -> bool:
        """Whether a row's value depends on that row alone. Only a Python caller's code leaves that in doubt."""
        if not factor.expression.own_functions:
            return True
        # A function that uses other rows gives another value on a lone row. The extreme rows show that best.
        ranked = np.argsort(values.reshape(len(sample), -1)[:, 0], kind="stable")
        for row in ranked[[0, len(ranked) // 2, -1]]:
            inputs = inputs_from(sample.slice(np.array([row])), self.numeric, self.factors)
            try:
                if not np.allclose(factor.values(inputs, 1)[0], values[row], rtol=1e-10, atol=0):
                    return False
            except InputError:
                return False
        return True

    def term_values(self, columns: Columns, rows: int) -> Floats:
        if not self.rowwise and columns is not self._fitted_rows:
            raise InputError(
                f"A term of '{self.written}' depends on other rows, so it cannot be computed for new ones. "
                "Add the term to the table as a column."
            )
        return super().term_values(columns, rows)

    def sweep(self, variable: str, columns: Columns, weights: Floats | None = None) -> Sweep | NoCurve:
        return super().sweep(variable, columns) if self.rowwise else "not_rowwise"


def _elementary(layout: Layout, term: tuple[str, ...], numeric: tuple[Numeric, ...]) -> Term | None:
    """The term as a power or logarithm of one column, if it is written as one."""
    column = next((column for column in numeric if layout.variables(term) == (column.name,)), None)
    if column is None or len(term) != 1:
        return None
    form = recognise(layout.factors[term[0]].expression.tree, column.name)
    if form is None or not form.exact:
        return None
    with np.errstate(all="ignore"):
        found = Term.of_any_shape(column.name, form.transform, column.low, column.high, form.shift)
    return found if np.isfinite(found.scale) else None


def polynomials_of(layout: Layout, numeric: tuple[Numeric, ...]) -> tuple[Polynomial, ...]:
    places = {
        (found.variable, found.transform, found.shift): place
        for place, column in enumerate(layout.columns)
        if not layout.columns[0].term and (found := _elementary(layout, column.term, numeric))
    }
    polynomials = [Polynomial(column, []) for column in numeric]
    for column, powers in polynomials:
        while (key := (column.name, Power(len(powers) + 1.0), 0.0)) in places:
            powers.append(places[key])
    return tuple(polynomial for polynomial in polynomials if polynomial.columns)


def _pasteable(
    parsed: ParsedFormula, sample: Sample, layout: Layout, values: Mapping[str, Any], conditioner: Conditioner
) -> str:
    """The formula as written, unless statsmodels would then fit something else. `values` has each factor's."""
    ranges = {code: (float(x.min()), float(x.max())) for code, x in values.items() if x.shape[1:] == (1,)}
    sizes = {code: max(-low, high) for code, (low, high) in ranges.items()}
    spelled = {code: _without_overflow(parsed.factors[code], size, sample.table) for code, size in sizes.items()}
    # The basis is orthonormal, so the map to the formula's coefficients has the condition of the formula's columns.
    if _is_ill_conditioned(conditioner.to_terms):
        identity = Speller(sample).helper("I")
        units = {code: unit_for(size) for code, size in sizes.items()}
        scales = [np.prod([units.get(part.factor, 1.0) for part in column.parts]) for column in layout.columns]
        centre = _is_ill_conditioned(conditioner.to_terms * np.array(scales)[:, None])
        for code, (low, high) in ranges.items():
            origin = origin_for(low, high) if centre and _has_margins(code, parsed) else 0.0
            unit = unit_for(high - low) if origin else units[code]
            spelled[code] = rescaled(spelled[code], origin, unit, identity=identity)
        for variable, places in conditioner.polynomials if centre else ():
            codes = [layout.columns[place].term[0] for place in places]
            if len(codes) > 1 and not any(code in term for code in codes for term in parsed.terms if len(term) > 1):
                # Over a wide range, high powers are still nearly dependent unless they start from its middle.
                digits = 1 - int(np.floor(np.log10(variable.high - variable.low)))
                origin, unit = round((variable.low + variable.high) / 2, digits), 10.0 ** (1 - digits)
                for power, code in enumerate(codes, 1):
                    spelled[code] = rescaled(codes[0], origin, unit, power, identity)
    # For a yes/no response in words, statsmodels would take the first level as the event, so it is recoded.
    recoded = sample.response.outcomes and isinstance(parsed.response.tree, ast.Name)
    left = Speller(sample).response if recoded else parsed.response.text
    if all(code == text for code, text in spelled.items()):
        return parsed.text if left == parsed.response.text else parsed.text.replace(parsed.response.text, left, 1)
    terms = [":".join(spelled.get(code, code) for code in term) for term in parsed.terms if term]
    terms += [term.text for term in parsed.random]
    return f"{left} ~ {' + '.join(['0'] * (() not in parsed.terms) + terms)}"


def _is_ill_conditioned(mapping: Any) -> bool:
    return bool(np.isfinite(mapping).all() and np.linalg.cond(mapping) > MAX_CONDITION)


def _has_margins(code: str, parsed: ParsedFormula) -> bool:
    """Whether other terms take up a constant that is subtracted from this factor."""
    terms = {frozenset(term) for term in parsed.terms}
    return all(term - {code} in terms for term in terms)


def _without_overflow(factor: Expression, size: float, table: Table) -> str:
    """pandas computes the cube of a column of integers in integers, and lets it overflow in silence."""
    text = factor.text.encode()
    names = [node for node in ast.walk(factor.tree) if isinstance(node, ast.Name)]
    for end, name in sorted(((node.end_col_offset, node.id) for node in names), reverse=True):
        dtype = table.series(name).dtype
        if dtype.kind in "iu" and size >= 2.0 ** (8 * dtype.itemsize - (dtype.kind == "i")):
            text = text[:end] + b".astype('float64')" * (not text[end:].startswith(b".astype")) + text[end:]
    return text.decode()
