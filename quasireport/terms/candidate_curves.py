"""The curves that the recommendation may give each predictor, and the price that each has to earn.

They depend on the predictors alone, never on the response, so every draw and fold can share them.
"""

import math
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import combinations
from typing import NamedTuple

import numpy as np

from quasireport.arrays import Floats
from quasireport.curves.pieces import AboveZero, Knot, LogKnot, ShiftedLog
from quasireport.curves.term import Term
from quasireport.curves.transforms import IDENTITY, LN, Power, RepeatedPower, Transform
from quasireport.sample import Factor, Numeric, Sample
from quasireport.terms.candidates import Candidates, admit, shift_of
from quasireport.terms.overlap import find_shadows, with_own_zeros
from quasireport.terms.pairs import can_take_a_pair, find_pairs
from quasireport.terms.specification import Specification

# Prices, in units of BIC's price for one coefficient. They rise with the freedom that a curve has.
_LOG, _POWER, _SHIFTED_LOG, _JUMP, _PAIR, _KNOT, _TWO_KNOTS = 0.7, 1.0, 1.5, 1.5, 2.0, 2.5, 5.0

# On a narrower range, as of years, a power or a logarithm is a straight line under another name.
_WIDE = 1.2
_WIDE_FOR_LOG_KNOTS = 5.0
# Where a knot may lie. Each stretch of a broken line needs this many rows, and this share of them.
_KNOT_QUANTILES = np.array([0.05, *np.arange(1, 10) / 10, 0.95])
_FEWEST_ROWS, _LEAST_SHARE = 8, 0.04
# To reach a rounder number, a knot may move this share of the way to the next.
_KNOT_LEEWAY = 0.02
# Two knots must be this far apart, as a share of the rows or of the knots' range, or they make a step out of noise.
_APART = 0.16
# A term rests on a few rows when this share of the rows holds this share of its sum of squares.
_FEW_ROWS, _MOST_OF_IT = 0.005, 0.35
# A quadratic does so when it keeps less than this share of its bend without them.
_LEAST_BEND_LEFT = 0.4
# A predictor with no more values than this is a count or a code, and nobody would log it without need.
_MOST_CODES = 8
FEWEST_ROWS_A_LEVEL = 5
"""The coefficient of a rarer level is little more than its rows' own errors."""
_MOST_ROWS_EXAMINED = 20_000


class Curve(NamedTuple):
    """The terms of one predictor that enter a model together. The first is the one that may interact."""

    terms: tuple[Term, ...]
    price: float
    natural: bool = False
    """Whether it costs nothing beside ln y, as ln x does for a measured quantity."""


@dataclass(frozen=True, eq=False)
class CandidateCurves:
    curves: dict[str, tuple[Curve, ...]]
    """By numeric predictor. The first is its straightest, and is free."""
    factors: tuple[Factor, ...]
    shadows: frozenset[str]
    """Predictors that all but repeat earlier ones. Each costs more to have, and takes one term and no interaction.

    Freer curves would only trace the small differences between measures of one thing.
    """

    logarithms: frozenset[str]
    """Shadows that are another predictor's logarithm. That one has the curve, so these enter only if they are kept."""

    rare_levels: dict[str, int]
    """How many each factor has."""

    @cached_property
    def layout(self) -> Specification:
        """Every column that some curve or factor uses, predictor by predictor."""
        terms = dict.fromkeys(term for curves in self.curves.values() for curve in curves for term in curve.terms)
        return Specification(tuple(terms), self.factors)


def find_candidate_curves(
    sample: Sample, candidates: Candidates, listed: Collection[str], two_terms: bool | None
) -> CandidateCurves:
    """A predictor that is `listed` takes the analyst's own transforms, and pairs of them only on request."""
    shadows, logarithms = find_shadows(sample, listed)
    found, jumping = {}, with_own_zeros(sample)
    for column, index in zip(sample.numeric, candidates.straightest, strict=True):
        x, straightest = _examined(sample.columns[column.name]), candidates.terms[index]
        values = int(np.count_nonzero(np.diff(x))) + 1
        if column.name in listed:
            offered = _listed_curves(sample, column, candidates, values, with_pairs=bool(two_terms))
        else:
            offered = _usual_curves(sample, column, x, values, may_jump=column.name in jumping)
        several = two_terms is not False and column.name not in shadows
        curves = [c for c in offered if c.terms != (straightest,) and (len(c.terms) == 1 or several)]
        terms = [*dict.fromkeys([straightest, *(term for curve in curves for term in curve.terms)])]
        shares = share_of_few_rows(np.array([term.shape(x) for term in terms]).T)
        fragile = {t for t, share in zip(terms, shares, strict=True) if share > max(_MOST_OF_IT, shares[0] + 1e-9)}
        found[column.name] = (Curve((straightest,), 0.0), *(c for c in curves if fragile.isdisjoint(c.terms)))
    rare = {f.name: int(np.sum(np.bincount(sample.columns[f.name]) < FEWEST_ROWS_A_LEVEL)) for f in sample.factors}
    return CandidateCurves(found, sample.factors, shadows, logarithms, rare)


def _bend_is_shared(curve: Curve, x: Floats) -> bool:
    """Whether what the second term adds to the first survives the loss of the few lowest or highest rows."""
    few = max(1 + (len(x) >= 20), few_of(len(x)))
    columns = np.array([term.shape(x) for term in curve.terms])

    def added(rows: slice) -> float:
        centred = columns[:, rows] - columns[:, rows].mean(axis=1, keepdims=True)
        (first, both), (_, second) = centred @ centred.T
        return float(second - both * both / first) if first > 0 else 0.0

    return min(added(slice(few, None)), added(slice(-few))) >= _LEAST_BEND_LEFT * added(slice(None))


def few_of(rows: int) -> int:
    """So many rows must not decide a term or a scale by themselves."""
    return max(1, int(_FEW_ROWS * rows))


def share_of_few_rows(columns: Floats) -> Floats:
    """For each column, the share of its sum of squares that its most extreme rows hold."""
    squares, few = (columns - columns.mean(axis=0)) ** 2, few_of(len(columns))
    return np.partition(squares, -few, axis=0)[-few:].sum(axis=0) / np.maximum(squares.sum(axis=0), 1e-300)


def _examined(x: Floats) -> Floats:
    """In order. A long column is represented by evenly spaced ranks, which include both ends."""
    return np.sort(x)[np.linspace(0, len(x) - 1, min(len(x), _MOST_ROWS_EXAMINED)).round().astype(np.int64)]


def _single(term: Term, values: int) -> Curve:
    logged = term.transform == LN
    return Curve((term,), _LOG if logged else _POWER, logged and values > _MOST_CODES)


def _listed_curves(
    sample: Sample, column: Numeric, candidates: Candidates, values: int, *, with_pairs: bool
) -> Iterator[Curve]:
    yield from (_single(term, values) for term in candidates.of(column.name))
    if with_pairs and can_take_a_pair(sample, column):
        pairs = find_pairs(sample, column, candidates)
        yield from (Curve(tuple(pairs.terms[index] for index in members), _PAIR) for members in pairs.members)


def _usual_curves(sample: Sample, column: Numeric, x: Floats, values: int, *, may_jump: bool) -> Iterator[Curve]:
    shift = shift_of(sample, column.name)
    if values < 3:
        return
    low, high = column.low + shift, column.high + shift

    def term(transform: Transform, by: float = 0.0) -> Term:
        return Term.monotone(column.name, transform, column.low, column.high, by)

    powers: list[Transform] = [LN, Power(0.5), Power(-1.0), Power(2.0)] if 0 <= _WIDE * low < high else []
    singles = {t.transform: t for power in powers if isinstance(t := admit(sample, column, power), Term)}
    yield from (_single(single, values) for single in singles.values())
    line, log = term(IDENTITY), singles.get(LN)
    quadratics = []
    if 1e-100 < column.high - column.low < 1e100:
        quadratics.append(Curve((line, singles.get(Power(2.0)) or _square(column)), _PAIR))
    if log and values > 3:
        log_square = Term.of_any_shape(column.name, RepeatedPower(0.0), column.low, column.high, shift)
        quadratics.append(Curve((log, log_square), _PAIR))
    yield from (curve for curve in quadratics if _bend_is_shared(curve, x))

    fewest = max(_FEWEST_ROWS, _LEAST_SHARE * len(x))
    if column.low == 0 and not shift:
        zeros = int(np.searchsorted(x, 0, "right"))
        least = float(sample.columns[column.name].min(where=sample.columns[column.name] > 0, initial=math.inf))
        yield Curve((term(ShiftedLog(least)),), _SHIFTED_LOG)
        if may_jump and min(zeros, len(x) - zeros) >= fewest:
            jump = term(AboveZero())
            yield Curve((line, jump), _JUMP)
            yield Curve((term(LogKnot(least)), jump), _JUMP + _LOG)
            yield from (Curve((root, jump), _JUMP + _POWER) for root in [singles.get(Power(0.5))] if root)

    places = np.unique(x[(_KNOT_QUANTILES * (len(x) - 1)).round().astype(np.int64)]) if values > 3 else x[:0]
    below, through = np.searchsorted(x, places).tolist(), np.searchsorted(x, places, "right").tolist()
    knots = [
        (term(Knot(at)), at, end)
        for at, start, end in zip(_rounded(places, x), below, through, strict=True)
        if min(start, len(x) - end) >= fewest
    ]
    for knot, at, _ in knots:
        yield Curve((line, knot), _KNOT)
        if log and high > _WIDE_FOR_LOG_KNOTS * low:
            yield Curve((log, term(LogKnot(at + shift), shift)), _KNOT)
    for (first, left, start), (second, right, end) in combinations(knots, 2):
        apart = end - start >= _APART * len(x) or right - left >= _APART * (places[-1] - places[0])
        if apart and end - start >= fewest:
            yield Curve((line, first, second), _TWO_KNOTS)


def _rounded(places: Floats, x: Floats) -> Iterator[float]:
    """Each place in an ordered column with the fewest digits that will do, since a reader takes them all to matter."""
    gaps = np.diff(places, prepend=x[0], append=x[-1])
    for place, gap in zip(places.tolist(), np.minimum(gaps[:-1], gaps[1:]).tolist(), strict=True):
        shorter = (float(f"{place:.{digits}g}") for digits in range(1, 18))
        yield next(each for each in shorter if abs(each - place) <= _KNOT_LEEWAY * gap)


def _square(column: Numeric) -> Term:
    """Far from zero, it is taken from a round value within the range, or x would all but determine it."""
    span = column.high - column.low
    origin = round(column.low + span / 2, -math.floor(math.log10(span / 2))) if column.low * column.high > 0 else 0.0
    return Term(column.name, Power(2.0), column.low, column.high, -origin + 0.0, span * span)
