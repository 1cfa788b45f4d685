"""A specification: factors, and elementary terms of the numeric predictors."""

from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from quasireport.arrays import Bools, Floats
from quasireport.curves.term import Term
from quasireport.sample.sample import Columns, Factor, Numeric
from quasireport.terms.design import Coefficient, Sweep


@dataclass(frozen=True)
class Specification:
    """Columns run as patsy orders them: the intercept, each factor's other levels, then the terms."""

    terms: tuple[Term, ...]
    factors: tuple[Factor, ...]
    formula: str = field(default="", compare=False)
    response_name: str = field(default="", compare=False, repr=False)
    coefficients: tuple[Coefficient, ...] = field(default=(), compare=False, repr=False)

    has_intercept = True

    @cached_property
    def first_term(self) -> int:
        return 1 + sum(len(factor.levels) - 1 for factor in self.factors)

    @property
    def width(self) -> int:
        return self.first_term + len(self.terms)

    @cached_property
    def one_term_each(self) -> bool:
        return len({term.variable for term in self.terms}) == len(self.terms)

    @cached_property
    def numeric(self) -> tuple[Numeric, ...]:
        return tuple(dict.fromkeys(Numeric(term.variable, term.low, term.high) for term in self.terms))

    @cached_property
    def to_terms(self) -> Floats:
        mapping = np.eye(self.width)
        for column, term in enumerate(self.terms, self.first_term):
            mapping[column, column] = 1 / term.scale
            mapping[0, column] = -term.offset / term.scale
        return mapping

    def basis(self, columns: Columns, rows: int, out: Floats | None = None) -> Floats:
        basis = np.empty((rows, self.width), order="F") if out is None else out
        basis[:, 0] = 1
        start = 1
        for factor in self.factors:
            stop = start + len(factor.levels) - 1
            basis[:, start:stop] = (columns[factor.name] == np.arange(1, len(factor.levels))[:, None]).T
            start = stop
        for column, term in enumerate(self.terms, start):
            term.shape(columns[term.variable], out=basis[:, column])
        return basis

    def term_values(self, columns: Columns, rows: int) -> Floats:
        values = self.basis(columns, rows)
        for column, term in enumerate(self.terms, self.first_term):
            values[:, column] = term.transform(columns[term.variable] + term.shift)
        return values

    def as_specification(self) -> "Specification":
        return self

    def sweep(self, variable: str) -> Sweep:
        own = [index for index, term in enumerate(self.terms) if term.variable == variable]
        terms = tuple(self.terms[index] for index in own)
        name = " + ".join(term.name for term in terms)
        return Sweep(np.array(own) + self.first_term, _Shapes(terms), name, terms[0] if len(own) == 1 else None)

    def undefined(self, columns: Columns, rows: int) -> dict[str, Bools]:
        found: dict[str, Bools] = {}
        for term in self.terms:
            x = columns[term.variable]
            bad = found.setdefault(term.variable, np.zeros(rows, dtype=bool))
            # A term is defined throughout its own range.
            beyond = np.flatnonzero((x < term.low) | (x > term.high))
            on_branch = term.transform.reaches(x[beyond] + term.shift, term.low + term.shift)
            bad[beyond] |= ~(np.isfinite(term.shape(x[beyond])) & on_branch)
        return found


@dataclass(frozen=True)
class _Shapes:
    """A class in place of a closure, so that models can be pickled."""

    terms: tuple[Term, ...]

    def __call__(self, x: Floats) -> Floats:
        return np.column_stack([term.shape(x) for term in self.terms])
