"""The stage that gives each predictor the curve that is worth its penalty, or drops the predictor."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from itertools import compress
from typing import Any

import numpy as np

from quasireport import search
from quasireport.arrays import Floats, Ints
from quasireport.curves.pieces import Cap, Knot, LogKnot
from quasireport.curves.term import Term
from quasireport.search.stepwise import Start, Stepwise
from quasireport.selection.candidate_curves import CandidateCurves
from quasireport.selection.policy import Policy
from quasireport.selection.procedure import Selection
from quasireport.selection.rows import Rows
from quasireport.selection.scoring import aicc_corrections
from quasireport.terms.interaction import MainEffect, variable_of, width_of
from quasireport.terms.specification import Specification

_MOST_PROOFS = 3
_MOST_SKEWNESS = 2.0
# Prediction intervals lose this many degrees of freedom for each column dropped, and one for each curve and knot.
_SPENT_ON_DROPPING = 0.5


@dataclass(frozen=True, eq=False)
class Curves:
    """Minimises n ln RSS plus the penalties. The outcomes are 'curved', with those predictors, and 'straight'.

    A descent tries every curve of each predictor in turn. The exact search then proves that, beside the curves of
    several terms which it found, no other single terms and no other subset of the predictors do better.
    """

    candidates: CandidateCurves
    keep: frozenset[str]
    policy: Policy
    stiffness: float = 1.0
    """Multiplies the penalty of every curve. Infinity allows straight lines only."""
    gaps: Mapping[str, float] = field(default_factory=dict)
    """By predictor, the share of rows that its missing values cost."""

    @cached_property
    def _options(self) -> list[list[tuple[MainEffect, ...]]]:
        """For each factor and then each numeric predictor: nothing, its straightest form, and its other curves."""
        factors: list[list[tuple[MainEffect, ...]]] = [[(), (factor,)] for factor in self.candidates.factors]
        return factors + [[(), *(curve.terms for curve in curves)] for curves in self.candidates.curves.values()]

    @cached_property
    def _predictors(self) -> list[MainEffect]:
        """Each predictor in its straightest form."""
        return [options[1][0] for options in self._options]

    @cached_property
    def _parts(self) -> list[tuple[MainEffect, ...]]:
        return [parts for options in self._options for parts in options]

    @cached_property
    def _further(self) -> Floats:
        """How many terms each option has beyond its first. A cap counts as two, for its slope and its place."""
        numeric = (
            [0, *(len(c.terms) - 1 or not c.is_smooth_term for c in own)] for own in self.candidates.curves.values()
        )
        return np.concatenate([[0.0, 0.0] * len(self.candidates.factors), *numeric])

    @cached_property
    def _columns(self) -> list[list[int]]:
        """Each option's columns in the candidates' layout, not counting its intercept."""
        own = {part: [*range(span.start - 1, span.stop - 1)] for part, span in self.candidates.layout.spans.items()}
        return [[column for part in parts for column in own[part]] for parts in self._parts]

    @cached_property
    def _stepwise(self) -> Stepwise:
        columns = iter(self._columns)
        groups = [[next(columns) for _ in options] for options in self._options]
        return Stepwise([*(group[1][0] for group in groups), self.candidates.layout.width - 1], groups)

    @cached_property
    def _curve_penalties(self) -> dict[bool, Floats]:
        """Each option's penalty for its curve, in BIC units, by whether the response is logged."""
        usual, beside_log = ([0.0, 0.0] * len(self.candidates.factors) for _ in range(2))
        for name, curves in self.candidates.curves.items():
            skewness = min(max(self.candidates.skewness[name], 0), _MOST_SKEWNESS)
            tail = self.policy.tail_penalty * skewness * any(curve.natural for curve in curves)
            logged = [0.0 if c.natural else c.penalty + (tail and tail * c.growth) for c in curves]
            usual += [0.0, *(logged if name in self.candidates.beside_log else (c.penalty for c in curves))]
            beside_log += [0.0, *logged]
        if self.stiffness == np.inf:
            return dict.fromkeys((False, True), np.where(usual, np.inf, 0.0))
        return {False: self.stiffness * np.array(usual), True: self.stiffness * np.array(beside_log)}

    def _entry_penalty(self, part: MainEffect, count: float, least: float) -> float:
        """The penalty for having the predictor at all, in whatever form."""
        name, policy = variable_of(part), self.policy
        penalty = policy.column_penalty * width_of(part) + math.log(max(count / policy.large_sample_rows, 1))
        rare = policy.rare_level_penalty * self.candidates.rare_levels.get(name, 0)
        penalty = max(penalty, least) + policy.bic_unit(count) * rare
        if name in self.candidates.collinear and name not in self.keep:
            penalty += np.inf if name in self.candidates.logarithms else policy.collinear_share * count
        return penalty + policy.gap_penalty * self.gaps.get(name, 0) * count

    def penalties(self, rows: Rows) -> Floats:
        """Each option's whole penalty. Dropping a predictor is free, or infinite if it must be kept."""
        count, logged, policy = rows.count, rows.sample.response.transform.power == 0, self.policy
        start, response = self._start(rows)
        r2 = float(response[start.swept] @ start.coefficients(response))
        unit, whole = policy.bic_unit(count), policy.rows_for_shares(count, r2, len(self._options))
        entry = [self._entry_penalty(part, count, policy.predictor_share * whole) for part in self._predictors]
        surplus = min(self.stiffness, 1) * max(policy.further_share * whole - policy.quadratic_penalty * unit, 0)
        penalties = unit * self._curve_penalties[logged] + surplus * self._further
        penalties += np.repeat(entry, [*map(len, self._options)] or 0)
        kept = [variable_of(part) in self.keep for part in self._predictors]
        penalties[self._stepwise.first_options] = np.where(kept, np.inf, 0.0)
        return penalties

    def _start(self, rows: Rows) -> tuple[Start, Floats]:
        """With the response's correlations."""

        def made() -> tuple[Start, Floats]:
            kept, straightest = rows.kept_with_products(self.candidates), self._stepwise.first_options + 1
            start = kept.get_or_make(
                (self.candidates, "first"), lambda: self._stepwise.start(rows.gram(self.candidates), straightest)
            )
            return start, start.correlations_with(rows.products(self.candidates))

        return rows.memo.get_or_make((self.candidates, "start"), made)

    def _first_picks(self, rows: Rows) -> Ints:
        """Lines or, beside ln y, logarithms. A descent changes one curve at a time, and could miss a power law."""
        picks, logged = self._stepwise.first_options + 1, rows.sample.response.transform.power == 0
        for group, (name, curves) in enumerate(self.candidates.curves.items(), len(self.candidates.factors)):
            if (logged or name in self.candidates.beside_log) and self.stiffness < np.inf:
                picks[group] += next((index for index, curve in enumerate(curves) if curve.natural), 0)
        return picks

    def __call__(self, selection: Selection) -> Selection:
        rows, count, penalties = selection.rows, selection.rows.count, self.penalties(selection.rows)
        sizes = aicc_corrections(rows.sample.effective_size, self.candidates.layout.width)
        stepwise, first = self._stepwise, self._first_picks(rows)
        start, response = self._start(rows)
        descend = partial(stepwise.descend, start, response, penalties, sizes[1:], count)

        picks = rows.memo.get_or_make((self.candidates, penalties.tobytes()), lambda: descend(first))
        proven, gap = False, 1.0
        for _ in range(_MOST_PROOFS if selection.effort.proofs else 0):
            best, ranking = self._proved(start.correlations, response, penalties, sizes, selection, picks)
            unchanged = np.array_equal(best, picks)
            picks, proven, gap = best, ranking.exact, ranking.r2_gap
            if unchanged or np.array_equal(best, found := descend(best)):
                break
            picks, proven = found, False
        return self.chosen(selection, picks, penalties, proven=proven, r2_gap=gap)

    def chosen(self, selection: Selection, picks: Ints, penalties: Floats, **details: Any) -> Selection:
        """The selection with the design that has one option of each predictor."""
        parts = [part for pick in picks for part in self._parts[pick]]
        parts.sort(key=lambda part: self.candidates.order[variable_of(part)])
        terms = tuple(part for part in parts if isinstance(part, Term))
        design = Specification(terms, tuple(part for part in parts if not isinstance(part, Term)))
        curved = tuple(name for name, own in design.curves.items() if len(own) > 1 or own[0].curved)
        dropped = sum(map(width_of, compress(self._predictors, picks == self._stepwise.first_options)))
        knots = sum(isinstance(term.transform, Knot | LogKnot | Cap) for term in terms)
        spent = float(len(curved) + knots + _SPENT_ON_DROPPING * dropped)
        size = aicc_corrections(selection.rows.sample.effective_size, design.width)[-1]
        selection = replace(selection, design=design, penalty=float(penalties[picks].sum() + size))
        return selection.noting("curves", "curved" if curved else "straight", variables=curved, spent=spent, **details)

    @cached_property
    def _singles(self) -> list[list[int]]:
        """For each numeric predictor, its options of one smooth term, from concave to convex."""
        firsts = self._stepwise.first_options.tolist()[len(self.candidates.factors) :]
        return [
            sorted(
                (first + 1 + index for index, curve in enumerate(curves) if curve.is_smooth_term),
                key=lambda option: getattr(self._parts[option][0], "bend", 0.0),
            )
            for first, curves in zip(firsts, self.candidates.curves.values(), strict=True)
        ]

    def _proved(
        self, gram: Floats, response: Floats, penalties: Floats, sizes: Floats, selection: Selection, picks: Ints
    ) -> tuple[Ints, search.Ranking]:
        """The best single terms and factors beside the caps and the curves of several terms in `picks`."""
        dropping, count = self._stepwise.first_options, len(self.candidates.factors)
        several = [
            bool(self._parts[pick]) and pick not in own for pick, own in zip(picks[count:], self._singles, strict=True)
        ]
        held = [column for pick in compress(picks[count:], several) for column in self._columns[pick]]
        searched = [count + index for index, fixed in enumerate(several) if not fixed]
        singles = [option for group in searched for option in self._singles[group - count]]
        blocks = [self._columns[option] for option in dropping[:count] + 1] + [held] * bool(held)
        columns = [*(c for block in blocks for c in block), *(self._columns[option][0] for option in singles), -1]
        # The search takes a triangular factor, which the correlations give without another pass over the rows.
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
        ranking = search.best_penalised(
            problem,
            penalties[singles],
            np.append(penalties[dropping[:count] + 1], [0.0] * bool(held)),
            size_penalties=sizes,
            keep=np.array([*np.isinf(penalties[dropping[[*searched, *range(count)]]]), *always], dtype=bool),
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
