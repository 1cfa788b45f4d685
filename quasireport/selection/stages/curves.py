"""The stage that gives each predictor the curve that pays for itself, or drops it."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from itertools import compress
from typing import NamedTuple

import numpy as np

from quasireport import search
from quasireport.arrays import Floats, Ints
from quasireport.curves.pieces import Knot, LogKnot
from quasireport.curves.term import Term
from quasireport.search.stepwise import Stepwise
from quasireport.selection.prices import entry_prices, size_prices, unit_price
from quasireport.selection.procedure import Selection
from quasireport.terms.candidate_curves import CandidateCurves
from quasireport.terms.interaction import MainEffect, variable_of, width_of
from quasireport.terms.specification import Specification

_Option = tuple[tuple[MainEffect, ...], float, bool]

_MOST_PROOFS = 3
# A predictor that repeats earlier ones blurs their effects, so it must remove this share of the RSS beyond its price.
_SHADOW = 0.05
# The degrees of freedom that leaving out one column uses up. Each curve uses one, and each knot one more.
_SPENT_ON_DROPPING = 0.5


class _Charge(NamedTuple):
    """What one option costs."""

    curve: float = 0.0
    curve_beside_log: float = 0.0
    """Beside ln y, ln x is the natural form, and costs no more than x."""
    width: int = 0
    doubts: int = 0
    """One for being a shadow, and one for each rare level. Each costs BIC's price."""
    share_of_rss: float = 0.0
    extra: float = 0.0


@dataclass(frozen=True, eq=False)
class Curves:
    """Minimises n ln RSS plus the prices. The outcomes are 'curved', with those predictors, and 'straight'.

    A descent tries every curve of each predictor in turn. The exact search then proves that, beside the curves of
    several terms which it found, no other single terms and no other subset of the predictors do better.
    """

    repertoire: CandidateCurves
    keep: frozenset[str]
    markup: float = 1.0
    """Multiplies the price of every curve."""
    entry: float = 1.0
    """Multiplies AIC's price for having a predictor at all."""
    surcharges: Mapping[str, float] = field(default_factory=dict)
    """Added to that price, by predictor."""

    @cached_property
    def _options(self) -> list[list[_Option]]:
        """For each factor and then each numeric predictor: nothing, its straightest form, and its other curves."""
        factors: list[Sequence[_Option]] = [[((factor,), 0.0, False)] for factor in self.repertoire.factors]
        return [[((), 0.0, False), *options] for options in (*factors, *self.repertoire.curves.values())]

    @cached_property
    def _parts(self) -> list[tuple[MainEffect, ...]]:
        return [parts for options in self._options for parts, *_ in options]

    @cached_property
    def _columns(self) -> list[list[int]]:
        """Of each option, in the repertoire's layout without its intercept."""
        spans = self.repertoire.layout.spans
        return [[c - 1 for part in parts for c in range(spans[part].start, spans[part].stop)] for parts in self._parts]

    @cached_property
    def _stepwise(self) -> Stepwise:
        columns = iter(self._columns)
        groups = [[next(columns) for _ in options] for options in self._options]
        return Stepwise([*(group[1][0] for group in groups), self.repertoire.layout.width - 1], groups)

    @cached_property
    def _tariff(self) -> tuple[Floats, ...]:
        return tuple(map(np.array, zip(*self._charges(), strict=True))) or (np.empty(0),) * len(_Charge._fields)

    def _charges(self) -> Iterator[_Charge]:
        for _, *options in self._options:
            name, repertoire = variable_of(options[0][0][0]), self.repertoire
            yield _Charge(extra=np.inf if name in self.keep else 0.0)
            shadow = name in repertoire.shadows and name not in self.keep
            doubts, extra = shadow + repertoire.rare_levels.get(name, 0), self.surcharges.get(name, 0.0)
            extra = np.inf if shadow and name in repertoire.logarithms else extra
            for parts, price, natural in options:
                yield _Charge(price, 0.0 if natural else price, width_of(parts[0]), doubts, shadow * _SHADOW, extra)

    def __call__(self, selection: Selection) -> Selection:
        rows, count = selection.rows, selection.rows.count
        usual, logged, entering, doubts, share, extra = self._tariff
        curving = logged if rows.sample.response.transform.power == 0 else usual
        widths, unit = entering[self._stepwise.first_options + 1], self.markup * unit_price(count)
        prices = np.where(usual > 0, np.inf, 0) if self.markup == np.inf else curving * unit
        prices += extra + np.where(entering > 0, entry_prices(count, self.entry * entering), 0)
        prices += unit_price(count) * doubts + count * share
        sizes = size_prices(len(rows), self.repertoire.layout.width)
        stepwise, straightest = self._stepwise, self._stepwise.first_options + 1
        gram, products = rows.products(self.repertoire)
        start = rows.shared.get_or_make((self.repertoire, "start"), lambda: stepwise.start(gram, straightest))
        response = start.correlations_with(products)
        descend = partial(stepwise.descend, start, response, prices, sizes[1:], count)

        picks = rows.memo.get_or_make((self.repertoire, prices.tobytes()), lambda: descend(straightest))
        proven, gap = False, 1.0
        for _ in range(_MOST_PROOFS if selection.effort.proofs else 0):
            best, ranking = self._proved(start.correlations, response, prices, sizes, selection, picks)
            unchanged = np.array_equal(best, picks)
            picks, proven, gap = best, ranking.exact, ranking.r2_gap
            if unchanged or np.array_equal(best, found := descend(best)):
                break
            picks, proven = found, False

        parts = [part for pick in picks for part in self._parts[pick]]
        terms = tuple(part for part in parts if isinstance(part, Term))
        design = Specification(terms, tuple(part for part in parts if not isinstance(part, Term)))
        curved = tuple(name for name, own in design.curves.items() if len(own) > 1 or own[0].curved)
        dropped = widths[picks == self._stepwise.first_options].sum()
        knots = sum(isinstance(term.transform, Knot | LogKnot) for term in terms)
        spent = float(len(curved) + knots + _SPENT_ON_DROPPING * dropped)
        return replace(selection, design=design, price=float(prices[picks].sum() + sizes[design.width])).noting(
            "curves", "curved" if curved else "straight", variables=curved, proven=proven, r2_gap=gap, spent=spent
        )

    @cached_property
    def _singles(self) -> list[list[int]]:
        """For each numeric predictor, its options of one term, from concave to convex."""
        firsts = self._stepwise.first_options.tolist()[len(self.repertoire.factors) :]
        return [
            sorted(
                (first + 1 + index for index, curve in enumerate(curves) if len(curve.terms) == 1),
                key=lambda option: getattr(self._parts[option][0], "bend", 0.0),
            )
            for first, curves in zip(firsts, self.repertoire.curves.values(), strict=True)
        ]

    def _proved(
        self, gram: Floats, response: Floats, prices: Floats, sizes: Floats, selection: Selection, picks: Ints
    ) -> tuple[Ints, search.Ranking]:
        """The best single terms and factors beside the curves of several terms in `picks`."""
        dropping, count = self._stepwise.first_options, len(self.repertoire.factors)
        several = [len(self._parts[pick]) > 1 for pick in picks[count:]]
        held = [column for pick in compress(picks[count:], several) for column in self._columns[pick]]
        searched = [count + index for index, fixed in enumerate(several) if not fixed]
        singles = [option for group in searched for option in self._singles[group - count]]
        blocks = [self._columns[option] for option in dropping[:count] + 1] + [held] * bool(held)
        columns = [*(c for block in blocks for c in block), *(self._columns[option][0] for option in singles), -1]
        factor = np.eye(len(columns) + 1)
        among = gram[np.ix_(columns, columns)]
        among[-1] = among[:, -1] = response[columns]
        factor[1:, 1:] = np.linalg.cholesky(among + 2e-14 * (len(columns) + 10) * np.eye(len(columns))).T
        problem = search.Problem(
            factor,
            np.array([len(block) for block in blocks], dtype=np.int64),
            np.repeat(np.arange(len(searched)), [len(self._singles[group - count]) for group in searched]),
            np.array([getattr(self._parts[option][0], "nonlinearity", 0.0) for option in singles]),
            round(selection.rows.count),
        )
        always, place = [True] * bool(held), {option: index for index, option in enumerate(singles)}
        ranking = search.best_priced(
            problem,
            prices[singles],
            np.append(prices[dropping[:count] + 1], [0.0] * bool(held)),
            size_prices=sizes,
            keep=np.array([*np.isinf(prices[dropping[[*searched, *range(count)]]]), *always], dtype=bool),
            start=(
                np.array([place.get(pick, -1) for pick in picks[searched]], dtype=np.int64),
                np.array([*(picks[:count] > dropping[:count]), *always], dtype=bool),
            ),
            budget=selection.effort.budget,
        )
        best = picks.copy()
        if len(ranking.rss):
            best[:count] = dropping[:count] + ranking.blocks[0, :count]
            best[searched] = np.where(
                ranking.choices[0] < 0, dropping[searched], np.append(singles, 0)[ranking.choices[0]]
            )
        return best, ranking
