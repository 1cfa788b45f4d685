"""A specification: factors, elementary terms of the numeric predictors, and interactions of those."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import cached_property
from itertools import product

import numpy as np

from quasireport.arrays import Bools, Floats, Ints
from quasireport.curves.term import Term
from quasireport.curves.transforms import IDENTITY
from quasireport.sample.sample import Columns, Factor, Numeric, Sample
from quasireport.terms.design import Coefficient, Sweep
from quasireport.terms.interaction import Interaction, MainEffect, columns_of, products, variable_of, width_of


@dataclass(frozen=True)
class Specification:
    """The text fields are empty until a `Speller` fills them, since resampling needs none."""

    terms: tuple[Term, ...]
    factors: tuple[Factor, ...]
    interactions: tuple[Interaction, ...] = ()
    formula: str = field(default="", compare=False)
    response_name: str = field(default="", compare=False, repr=False)
    coefficients: tuple[Coefficient, ...] = field(default=(), compare=False, repr=False)

    has_intercept = True
    rowwise = True

    def __hash__(self) -> int:
        return self._hash

    @cached_property
    def _hash(self) -> int:
        # Of numbers alone, which hash alike in every process.
        return hash((*(term.scale for term in self.terms), self.width))

    @classmethod
    def of_lines(cls, numeric: Iterable[Numeric], factors: tuple[Factor, ...]) -> "Specification":
        return cls(tuple(Term(c.name, IDENTITY, c.low, c.high, 0.0, c.high - c.low) for c in numeric), factors)

    @cached_property
    def spans(self) -> dict[MainEffect | Interaction, slice]:
        """The columns of each part, after the intercept. In patsy's order, which sorts by the numeric terms used."""
        order: list[MainEffect | Interaction] = [*self.factors]
        order += [pair for pair in self.interactions if isinstance(pair.second, Factor)]
        by_level = [pair for pair in self.interactions if isinstance(pair.first, Factor)]
        for term in self.terms:
            order += [term, *(pair for pair in by_level if pair.second == term)] if by_level else [term]
        order += [pair for pair in self.interactions if isinstance(pair.first, Term)]
        spans, start = {}, 1
        for part in order:
            stop = start + (part.width if isinstance(part, Interaction) else width_of(part))
            spans[part], start = slice(start, stop), stop
        return spans

    @cached_property
    def width(self) -> int:
        return 1 + len(self.terms) + sum(map(width_of, self.factors)) + sum(pair.width for pair in self.interactions)

    def columns_for(self, *parts: MainEffect | Interaction) -> Ints:
        spans = [self.spans[part] for part in parts]
        return np.array([column for span in spans for column in range(span.start, span.stop)], dtype=np.int64)

    @cached_property
    def curves(self) -> dict[str, tuple[Term, ...]]:
        """The terms of each numeric predictor."""
        curves: dict[str, tuple[Term, ...]] = {}
        for term in self.terms:
            curves[term.variable] = (*curves.get(term.variable, ()), term)
        return curves

    @property
    def one_term_each(self) -> bool:
        return len(self.curves) == len(self.terms)

    @property
    def straight(self) -> bool:
        return not self.interactions and not any(term.curved for term in self.terms)

    @cached_property
    def numeric(self) -> tuple[Numeric, ...]:
        return tuple(Numeric(name, terms[0].low, terms[0].high) for name, terms in self.curves.items())

    @cached_property
    def to_terms(self) -> Floats:
        # Column j holds basis column j as a combination of the formula's columns.
        mapping = np.eye(self.width)
        for term in self.terms:
            column = self.spans[term].start
            mapping[[column, 0], column] = 1 / term.scale, -term.offset / term.scale
        for pair in self.interactions:
            factors = product(self.columns_for(pair.second), self.columns_for(pair.first))
            for column, (j, i) in zip(self.columns_for(pair), factors, strict=True):
                expanded = np.outer(mapping[[i, 0], i], mapping[[j, 0], j])
                mapping[[column, i, j, 0], column] = expanded.ravel()
        return mapping

    def basis(self, columns: Columns, rows: int, out: Floats | None = None) -> Floats:
        basis = np.empty((rows, self.width), order="F") if out is None else out
        basis[:, 0] = 1
        if together := self.straight and len(self.terms) > 8 and not any(term.shift for term in self.terms):
            # As `Term.shape`, in three passes for all the terms and not three for each.
            lines = basis[:, self.width - len(self.terms) : self.width]
            for line, term in zip(lines.T, self.terms, strict=True):
                line[:] = columns[term.variable]
            lines -= [term.low for term in self.terms]
            lines *= [1 / term.scale for term in self.terms]
            lines -= 0.5
        for part, span in self.spans.items():
            if isinstance(part, Term) and not together:
                part.shape(columns[part.variable], out=basis[:, span.start])
            elif isinstance(part, Factor):
                basis[:, span] = (columns[part.name] == np.arange(1, len(part.levels))[:, None]).T
        return self._with_products(basis)

    def _with_products(self, matrix: Floats) -> Floats:
        for pair in self.interactions:
            matrix[:, self.spans[pair]] = products(*(matrix[:, self.spans[part]] for part in pair.parts))
        return matrix

    def term_values(self, columns: Columns, rows: int) -> Floats:
        values = self.basis(columns, rows)
        for term in self.terms:
            values[:, self.spans[term].start] = term.transform(columns[term.variable] + term.shift)
        return self._with_products(values)

    def sweep(self, variable: str, columns: Columns, weights: Floats | None = None) -> Sweep:
        terms = self.curves[variable]
        pairs = [pair for pair in self.interactions if variable in pair.variables]
        shared = [
            (own, np.average(values := columns_of(other, columns), 0, weights if len(values) > 1 else None))
            for pair in pairs
            for own, other in (pair.parts, pair.parts[::-1])
            if isinstance(own, Term) and variable_of(own) == variable
        ]
        shapes = _Shapes((*((term, np.ones(1)) for term in terms), *shared))
        name = " + ".join(term.name for term in terms)
        return Sweep(self.columns_for(*terms, *pairs), shapes, name, terms[0] if len(terms) == 1 else None)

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


def straight_basis(sample: Sample) -> Floats:
    """Of the model that has every predictor as it is."""
    return Specification.of_lines(sample.numeric, sample.factors).basis(sample.columns, len(sample))


@dataclass(frozen=True, eq=False)
class _Shapes:
    """Terms of one variable, each times some constants. A class in place of a closure, so that it can be pickled."""

    terms: tuple[tuple[Term, Floats], ...]

    def __call__(self, x: Floats) -> Floats:
        return np.hstack([term.shape(x)[:, None] * multiples for term, multiples in self.terms])
