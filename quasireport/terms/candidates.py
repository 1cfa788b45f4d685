"""The terms that each predictor may take, and the reason for each one that it may not."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import compress
from typing import Literal

import numpy as np
import pandas as pd

from quasireport.arrays import Floats, Ints
from quasireport.curves.catalogues import Catalogue, parse_catalogue
from quasireport.curves.nonlinearity import TIE
from quasireport.curves.term import Term
from quasireport.curves.transforms import IDENTITY, Custom, Obstacle, Transform
from quasireport.errors import InputError
from quasireport.language import Language
from quasireport.limits import MAX_CANDIDATES
from quasireport.sample import Column, Factor, Numeric, Sample
from quasireport.terms.specification import Specification

ExclusionReason = Obstacle | Literal["two_values", "random_slope", "above_ceiling"]


@dataclass(frozen=True)
class Exclusion:
    variable: str
    transform: Transform
    reason: ExclusionReason
    term: Term | None = None
    """The admissible term, when it was only screened out."""

    def describe(self) -> str:
        return Language("en")(f"exclusion.{self.reason}").clause()


@dataclass(frozen=True, eq=False)
class Candidates:
    """Terms run predictor by predictor, in the sample's order, and within each from concave to convex."""

    terms: tuple[Term, ...]
    exclusions: tuple[Exclusion, ...]
    factors: tuple[Factor, ...]
    held: tuple[Term, ...] = ()
    """Terms of further predictors, which are in every model and are not searched."""

    @cached_property
    def layout(self) -> Specification:
        """Every column that some specification uses."""
        return Specification((*self.held, *self.terms), self.factors)

    @cached_property
    def predictors(self) -> list[str]:
        """Those searched: numeric ones, then factors."""
        return [*dict.fromkeys(term.variable for term in self.terms), *(factor.name for factor in self.factors)]

    def specification(self, choice: Ints, blocks: Iterable[bool] | None = None) -> Specification:
        """From the index of each predictor's term, or -1, and whether each factor is in."""
        factors = self.factors if blocks is None else tuple(compress(self.factors, blocks))
        return Specification((*self.held, *(self.terms[index] for index in choice.tolist() if index >= 0)), factors)

    def around(self, held: tuple[Term, ...]) -> "Candidates":
        """Those of the other predictors, when some have these terms."""
        settled = {term.variable for term in held}
        return Candidates(tuple(term for term in self.terms if term.variable not in settled), (), self.factors, held)

    @cached_property
    def variable(self) -> Ints:
        """The position of each term's predictor."""
        order = {name: index for index, name in enumerate(dict.fromkeys(term.variable for term in self.terms))}
        return np.array([order[term.variable] for term in self.terms], dtype=np.int64)

    @cached_property
    def nonlinearity(self) -> Floats:
        return np.array(
            [0.0 if term.transform == IDENTITY else term.nonlinearity for term in self.terms], dtype=np.float64
        )

    @property
    def models(self) -> int:
        return math.prod(np.bincount(self.variable).tolist())

    def of(self, variable: str) -> list[Term]:
        return [term for term in self.terms if term.variable == variable]

    @cached_property
    def straightest(self) -> Ints:
        """The least nonlinear term of each predictor."""
        order = np.lexsort((self.nonlinearity, self.variable))
        return order[np.unique(self.variable, return_index=True)[1]]

    @property
    def table(self) -> pd.DataFrame:
        return pd.DataFrame(
            [(term.variable, term.name, term.nonlinearity, term.arc_nonlinearity) for term in self.terms],
            columns=["variable", "transform", "nonlinearity", "arc_nonlinearity"],
        )

    @property
    def excluded(self) -> pd.DataFrame:
        return pd.DataFrame(
            [(entry.variable, entry.transform.name, entry.describe()) for entry in self.exclusions],
            columns=["variable", "transform", "reason"],
        )


def find_candidates(sample: Sample, catalogue: Catalogue, screen: float | None) -> Candidates:
    """Every admissible term, less those with nonlinearity above `screen`."""
    plain = Column()
    offers = [_offer(column, sample.options.get(column.name, plain), catalogue) for column in sample.numeric]
    if (count := sum(map(len, offers))) > MAX_CANDIDATES:
        raise InputError(
            f"There are {count:,} candidate terms, and the limit is {MAX_CANDIDATES:,}. "
            "Use fewer predictors or a shorter list of transforms."
        )
    terms: list[Term] = []
    exclusions: list[Exclusion] = []
    for column, offer in zip(sample.numeric, offers, strict=True):
        forced = sample.options.get(column.name, plain).transform is not None
        outcomes = [_screened(admit(sample, column, transform, forced=forced), screen) for transform in offer]
        # Random slopes vary about the equation's own, so it must have that straight term.
        if sloped := column.name in sample.dependence.slopes and not forced:
            outcomes = [
                Exclusion(column.name, transform, "random_slope") for transform in offer if transform != IDENTITY
            ]
        if sloped or (column.two_valued and not forced and IDENTITY not in offer):
            outcomes.append(admit(sample, column, IDENTITY))
        admitted = [outcome for outcome in outcomes if isinstance(outcome, Term)]
        exclusions += [outcome for outcome in outcomes if isinstance(outcome, Exclusion)]
        if not admitted:
            raise no_term_error(column, exclusions[-len(offer) :])
        terms += sorted(admitted, key=lambda term: term.bend) if len(admitted) > 1 else admitted
    return Candidates(tuple(terms), tuple(exclusions), sample.factors)


def _offer(column: Numeric, options: Column, catalogue: Catalogue) -> list[Transform]:
    own = options.transforms if options.transform is None else options.transform
    offer = (catalogue if own is None else parse_catalogue(own)).offer(
        column.low + options.shift, column.high + options.shift
    )
    if options.transform is not None and len(offer) > 1:
        raise InputError(f"'{column.name}' can be forced to one transform only. For a list, use 'transforms'.")
    return offer


def admit(sample: Sample, column: Numeric, transform: Transform, *, forced: bool = False) -> Term | Exclusion:
    """The term, if the transform is finite, continuous and strictly monotone on the predictor's range."""
    if transform == IDENTITY:
        return Term(column.name, IDENTITY, column.low, column.high, 0.0, column.high - column.low)
    if column.two_valued and not forced:
        return Exclusion(column.name, transform, "two_values")
    shift = shift_of(sample, column.name)
    with np.errstate(all="ignore"):
        if isinstance(transform, Custom):
            _try_out(transform, column, shift)
        if obstacle := transform.obstacle(column.low + shift, column.high + shift):
            return Exclusion(column.name, transform, obstacle)
        term = Term.monotone(column.name, transform, column.low, column.high, shift)
        # Beyond these sizes the term's coefficient could not be written down.
        if not (1e-290 < abs(term.scale) < 1e290 and math.isfinite(term.offset)):
            return Exclusion(column.name, transform, "not_finite")
        if isinstance(transform, Custom) and not np.isfinite(term.shape(sample.columns[column.name])).all():
            return Exclusion(column.name, transform, "not_finite")
    return term


def shift_of(sample: Sample, variable: str) -> float:
    return float(sample.options[variable].shift) if variable in sample.options else 0.0


def _try_out(transform: Custom, column: Numeric, shift: float) -> None:
    x = np.linspace(column.low, column.high, 5) + shift
    try:
        values, alone = transform(x.copy()), transform(x[1:3].copy())
    except Exception as error:
        raise InputError(
            f"The transform '{transform.name}' fails on '{column.name}': {error}. "
            "It must take a NumPy array and return one, as np.log1p does."
        ) from error
    if values.shape != x.shape or alone.shape != (2,) or not np.allclose(values[1:3], alone, equal_nan=True):
        raise InputError(
            f"The transform '{transform.name}' must return one number for each value, from that value alone. "
            "Replace anything like x.mean() in it by a constant."
        )


def _screened(outcome: Term | Exclusion, screen: float | None) -> Term | Exclusion:
    if screen is not None and isinstance(outcome, Term) and outcome.nonlinearity > screen + TIE:
        return Exclusion(outcome.variable, outcome.transform, "above_ceiling", outcome)
    return outcome


def no_term_error(column: Numeric, exclusions: Sequence[Exclusion]) -> InputError:
    reasons = "; ".join(f"'{entry.transform.name}', because {entry.describe()}" for entry in exclusions[:4])
    screened = any(entry.reason == "above_ceiling" for entry in exclusions)
    return InputError(
        f"'{column.name}' runs from {column.low:g} to {column.high:g} and cannot take {reasons}. "
        f"Allow 'x' or another transform, or {'raise the ceiling' if screened else 'give the column a shift'}."
    )
