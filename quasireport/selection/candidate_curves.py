"""The curves that the recommendation may give each predictor, each with its penalty.

Every bootstrap replicate and fold shares them. The response decides only which near-collinear predictor comes first.
"""

import math
from collections.abc import Collection, Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import combinations, compress
from typing import NamedTuple

import numpy as np

from quasireport.arrays import Floats
from quasireport.curves.pieces import AboveZero, Cap, Knot, LogKnot, ShiftedLog
from quasireport.curves.term import Term, shapes
from quasireport.curves.transforms import IDENTITY, LN, Power, RepeatedPower, Transform
from quasireport.sample import Factor, Numeric, Sample
from quasireport.selection.overlap import find_collinear, with_own_zeros
from quasireport.selection.policy import Policy
from quasireport.terms.candidates import Candidates, admit, shift_of
from quasireport.terms.pairs import can_take_a_pair, find_pairs
from quasireport.terms.specification import Specification

# The quantiles at which a knot may lie.
_KNOT_QUANTILES = np.array([0.05, *np.arange(1, 10) / 10, 0.95])
# To reach a rounder number, a knot may move this share of the way to the next knot.
_KNOT_LEEWAY = 0.02
_MOST_QUANTILES = 20_000
# A predictor with fewer steps between its values, such as a number of bedrooms, has no tail.
_FEWEST_STEPS = 6
# Over a range that data have, ln² x grows much as √x does.
_GROWTH: dict[type, float] = {Cap: 0.0, AboveZero: 0.0, LogKnot: 0.0, ShiftedLog: 0.0, RepeatedPower: 0.5}
# A trend's last knot lies within this share of its range.
_LAST_KNOT = 0.85


class Curve(NamedTuple):
    """The terms of one predictor that enter a model together. The first is the one that may interact."""

    terms: tuple[Term, ...]
    penalty: float
    """In BIC units."""
    natural: bool = False
    """Whether the curve has no penalty beside ln y, as ln x has none."""

    @property
    def is_smooth_term(self) -> bool:
        return len(self.terms) == 1 and not isinstance(self.terms[0].transform, Cap)

    @property
    def growth(self) -> float:
        """The power of x that the curve follows in the upper tail, from 0 for a logarithm to 1 for a line."""
        power = 0.0
        for term in self.terms:
            transform = term.transform
            power = max(power, transform.power if type(transform) is Power else _GROWTH.get(type(transform), 1.0))
            if power >= 1:
                return 1.0
        return power


@dataclass(frozen=True, eq=False)
class CandidateCurves:
    curves: dict[str, tuple[Curve, ...]]
    """Each numeric predictor's curves. The first is its straightest, and has no penalty.

    These and the factors are in the order of their names, so that a search takes one path whatever the table's order.
    """
    factors: tuple[Factor, ...]
    collinear: frozenset[str]
    """Predictors that are near-collinear with stronger ones. Each takes one term at most, and no interaction.

    Freer curves would only trace the small differences between measures of one thing.
    """
    logarithms: frozenset[str]
    """Those among them that are another predictor's logarithm, which enter only if they are kept."""
    rare_levels: dict[str, int]
    """The number of rare levels in each factor."""
    skewness: dict[str, float]
    order: dict[str, int]
    """Each predictor's place in the table."""
    beside_log: frozenset[str] = frozenset()
    """Predictors whose curves pay what they would beside ln y, whatever the response's scale."""

    @cached_property
    def layout(self) -> Specification:
        """Every column that some curve or factor uses, predictor by predictor."""
        terms = dict.fromkeys(term for curves in self.curves.values() for curve in curves for term in curve.terms)
        return Specification(tuple(terms), self.factors)

    @cached_property
    def straight(self) -> "CandidateCurves":
        """Only the curves that have no penalty, whose cross-products cost far less than those of all."""
        free = {
            name: tuple(c for c in own if not c.penalty or (c.natural and name in self.beside_log))
            for name, own in self.curves.items()
        }
        return replace(self, curves=free)

    def under_log_link(self, policy: Policy) -> "CandidateCurves":
        """A line in a long-tailed predictor sends the mean far off, as it does beside ln y. Others stay as usual."""
        return replace(self, beside_log=frozenset(n for n, skew in self.skewness.items() if skew > policy.long_tail))


def find_candidate_curves(
    sample: Sample, candidates: Candidates, listed: Collection[str], two_terms: bool | None, policy: Policy
) -> CandidateCurves:
    """A predictor that is `listed` takes the analyst's own transforms, and pairs of them only on request."""
    collinear, logarithms = find_collinear(sample, listed, policy)
    found, skewness, jumping = {}, {}, with_own_zeros(sample)
    calendar = sample.table.preparation.calendar
    for column, index in zip(sample.numeric, candidates.straightest, strict=True):
        x, straightest = _quantiles(sample, column), candidates.terms[index]
        skewness[column.name] = _skewness(x) if _steps(x) >= _FEWEST_STEPS else 0.0
        if column.name in listed:
            offered = _listed_curves(sample, column, candidates, policy, with_pairs=bool(two_terms))
        else:
            offered = _usual_curves(sample, column, candidates, x, policy, may_jump=column.name in jumping)
            offered = filter(_can_be_continued, offered) if calendar and column.name == calendar.trend else offered
        if column.name in sample.dependence.slopes:  # every curve keeps the term about which its random slopes vary
            paired = (c if c.terms[1:] else Curve((straightest, *c.terms), c.penalty + 1) for c in offered)
            offered = (c for c in paired if c.terms[0] == straightest != c.terms[1])
        several = two_terms is not False and column.name not in collinear
        curves = [c for c in offered if (several if c.terms[1:] else c.terms[0] != straightest)]
        terms = [*dict.fromkeys([straightest, *(term for curve in curves for term in curve.terms)])]
        shares = policy.share_of_few_rows(shapes(terms, x).T)
        # A curve is barred if a few rows would decide it, unless they would decide the straight line as much.
        fragile = set(compress(terms, shares > max(policy.leverage_limit, shares[0] + 1e-9)))
        curves = [c for c in curves if fragile.isdisjoint(c.terms)] if fragile else curves
        found[column.name] = (Curve((straightest,), 0.0), *curves)
    rare = {
        f.name: int(np.sum(np.bincount(sample.columns[f.name], sample.frequencies) < policy.rare_level_rows))
        for f in sample.factors
        if not (calendar and f.name in calendar.seasons)  # whose levels are all equally common
    }
    factors = tuple(sorted(sample.factors, key=lambda factor: factor.name))
    order = {name: place for place, name in enumerate([f.name for f in sample.factors] + [*found])}
    return CandidateCurves(dict(sorted(found.items())), factors, collinear, logarithms, rare, skewness, order)


def _steps(x: Floats) -> int:
    """From one value to the next. Here and below, `x` holds a column's quantiles, in order."""
    return int(np.count_nonzero(x[1:] != x[:-1]))


def _skewness(x: Floats) -> float:
    scaled = (x - x.sum() / len(x)) / (x[-1] - x[0] or 1.0)
    return float((scaled * scaled) @ scaled * math.sqrt(len(x)) / max(scaled @ scaled, 1e-100) ** 1.5)


def _can_be_continued(curve: Curve) -> bool:
    """Forecasts continue a trend's last piece, so that must be straight, and not rest on the last few dates."""
    line, *knots = curve.terms
    last = line.low + _LAST_KNOT * (line.high - line.low)
    return not line.curved and all(type(knot.transform) is Knot and knot.transform.at <= last for knot in knots)


def _quantiles(sample: Sample, column: Numeric) -> Floats:
    """The column in order, each row as often as it counts. A long one is represented by evenly spaced ranks."""
    x, count = sample.columns[column.name], min(max(len(sample), sample.effective_size), _MOST_QUANTILES)
    if sample.multiplicity is not None:
        return np.array(sample.quantiles(x, np.linspace(0, 1, count).tolist()))
    return np.sort(x)[(np.arange(count) * ((len(x) - 1) / max(count - 1, 1))).round().astype(np.int64)]


def _single(term: Term, policy: Policy) -> Curve:
    logged = term.transform == LN
    return Curve((term,), policy.log_penalty if logged else policy.power_penalty, logged and policy.free_log_on_log)


def _bend(curve: Curve, x: Floats) -> Floats:
    """What the second term adds to the first."""
    first, second = (values - values.sum() / len(x) for values in shapes(curve.terms, x))
    return second - first * (first @ second) / (first @ first)


def _listed_curves(
    sample: Sample, column: Numeric, candidates: Candidates, policy: Policy, *, with_pairs: bool
) -> Iterator[Curve]:
    yield from (_single(term, policy) for term in candidates.of(column.name))
    if with_pairs and can_take_a_pair(sample, column):
        pairs = find_pairs(sample, column, candidates)
        yield from (
            Curve(tuple(pairs.terms[index] for index in members), policy.quadratic_penalty) for members in pairs.members
        )


def _usual_curves(
    sample: Sample, column: Numeric, candidates: Candidates, x: Floats, policy: Policy, *, may_jump: bool
) -> Iterator[Curve]:
    shift, values = shift_of(sample, column.name), _steps(x) + 1
    if values < 3:
        return
    low, high = column.low + shift, column.high + shift

    def term(transform: Transform, by: float = 0.0) -> Term:
        return Term.monotone(column.name, transform, column.low, column.high, by)

    powers: list[Transform] = [LN, Power(0.5), Power(-1.0), Power(2.0)] if 0 <= policy.least_range * low < high else []
    known = {each.transform: each for each in candidates.of(column.name)}
    singles = {p: t for p in powers if isinstance(t := known.get(p) or admit(sample, column, p), Term)}
    yield from (_single(single, policy) for power, single in singles.items() if power != Power(2.0))
    line, log = term(IDENTITY), singles.get(LN)
    quadratics = []
    if 1e-100 < column.high - column.low < 1e100:
        quadratics.append(Curve((line, singles.get(Power(2.0)) or _square(column)), policy.quadratic_penalty))
    if log and values > 3:
        log_square = Term.of_any_shape(column.name, RepeatedPower(0.0), column.low, column.high, shift)
        quadratics.append(Curve((log, log_square), policy.quadratic_penalty))
    bends = np.array([_bend(curve, x) for curve in quadratics]).reshape(-1, len(x))
    yield from compress(quadratics, policy.share_of_few_rows(bends.T) < policy.leverage_limit)

    if column.low == 0 and not shift:
        zeros = int(np.searchsorted(x, 0, "right"))
        least = float(sample.columns[column.name].min(where=sample.columns[column.name] > 0, initial=math.inf))
        yield Curve((term(ShiftedLog(least)),), policy.shifted_log_penalty)
        if zeros < len(x) and _skewness(x) > policy.long_tail:
            typical = float(f"{x[(zeros + len(x)) // 2]:.1g}")
            yield Curve(
                (term(ShiftedLog(typical if typical > 2 * least else least)),), policy.shifted_log_penalty, True
            )
        if may_jump and min(zeros, len(x) - zeros) >= policy.piece_rows:
            jump = term(AboveZero())
            yield Curve((line, jump), policy.jump_penalty)
            yield Curve((term(LogKnot(least)), jump), policy.jump_penalty + policy.log_penalty)
            if root := singles.get(Power(0.5)):
                yield Curve((root, jump), policy.jump_penalty + policy.power_penalty)

    places = sorted({*x[(_KNOT_QUANTILES * (len(x) - 1)).round().astype(np.int64)].tolist()}) if values > 3 else []
    below, through = x.searchsorted(places).tolist(), x.searchsorted(places, "right").tolist()

    def piece(transform: Transform, rise: float, by: float = 0.0) -> Term:
        return Term(column.name, transform, column.low, column.high, by, rise)

    knots = [
        (piece(Knot(at), column.high - at), at, end)
        for at, start, end in zip(_rounded(places, x), below, through, strict=True)
        if min(start, len(x) - end) >= policy.piece_rows
    ]
    for knot, at, _ in knots:
        yield Curve((piece(Cap(at), at - column.low),), policy.cap_penalty)
        yield Curve((line, knot), policy.knot_penalty)
        if log:
            yield Curve(
                (log, piece(LogKnot(at + shift), float(np.log(high) - np.log(at + shift)), shift)), policy.knot_penalty
            )
    for (first, left, start), (second, right, end) in combinations(knots, 2):
        spacing = max((end - start) / len(x), (right - left) / (places[-1] - places[0]))
        if spacing >= policy.knot_spacing and end - start >= policy.piece_rows:
            yield Curve((line, first, second), 2 * policy.knot_penalty)


def _rounded(places: list[float], x: Floats) -> Iterator[float]:
    """The knots with as few digits as will do, since a reader takes every digit to matter."""
    for before, place, after in zip([float(x[0]), *places], places, [*places[1:], float(x[-1])], strict=False):
        digits, leeway = 1, _KNOT_LEEWAY * min(place - before, after - place)
        while abs((shorter := float(f"{place:.{digits}g}")) - place) > leeway:
            digits += 1
        yield shorter


def _square(column: Numeric) -> Term:
    """x², centred on a round value if the range is far from zero, where it would be near-collinear with x."""
    span = column.high - column.low
    origin = round(column.low + span / 2, -math.floor(math.log10(span / 2))) if column.low * column.high > 0 else 0.0
    return Term(column.name, Power(2.0), column.low, column.high, -origin + 0.0, span * span)
