"""Cox's partial likelihood with Efron's rule for ties, and what else follows from the order of censored times.

Every sum over a risk set is a cumulative sum over the distinct event times, so nothing here costs more than a pass over
the rows. Efron's rule treats d tied events as d steps, at each of which a further 1/d of every tied row has left.
"""

import math
from functools import cached_property
from typing import Any

import numpy as np
from scipy.sparse import csc_array

from quasireport.arrays import Floats

# Frequencies can tie millions of events. This many evenly spaced steps then stand for them all.
_MOST_STEPS = 200


class RiskSets:
    """The rows at risk at each distinct event time. `status` is 1 for an event and 0 for a censored time."""

    def __init__(self, times: Floats, status: Floats, weights: Floats, frequencies: Floats | None = None) -> None:
        self.observed, self.weights, ended = status, weights, status > 0
        self.times = np.unique(times[ended])
        self.reached = np.searchsorted(self.times, times, side="right")
        """For each row, the number of event times at which it was at risk."""
        self._slots = (2 * self.reached + ended).astype(np.int32)
        self._pointers = np.arange(len(times) + 1, dtype=np.int32)
        lines = np.bincount(self.reached[ended] - 1)
        tied = lines if frequencies is None else np.bincount(self.reached[ended] - 1, frequencies[ended])
        steps = np.minimum(tied, np.maximum(lines, _MOST_STEPS)).astype(np.int64)
        self.step_times = at = np.repeat(np.arange(len(steps)), steps)
        self._first_steps = steps.cumsum() - steps
        self.step_shares = (np.arange(len(at)) - self._first_steps[at] + 0.5) / steps[at] - 0.5 / tied[at]
        self.at_risk, self.events = self.sums(weights)
        self.step_weights = (self.events / steps)[at]

    def sums(self, weights: Floats, columns: Floats | None = None) -> tuple[Floats, Floats]:
        """At each event time, the weighted sums over the rows at risk, and over those whose event it is."""
        count = 2 * len(self.times) + 2
        if columns is None:
            totals: Any = np.bincount(self._slots, weights, count)
        else:
            totals = csc_array((weights, self._slots, self._pointers), shape=(count, len(weights))) @ columns
        latest_first = totals[:1:-2] + totals[-2:1:-2]
        return latest_first.cumsum(axis=0, out=latest_first)[::-1], totals[3::2]

    def by_time(self, steps: Floats) -> Floats:
        """The sum over each event time's steps."""
        return steps if len(steps) == len(self.times) else np.add.reduceat(steps, self._first_steps)

    def accumulated(self, steps: Floats) -> Floats:
        """For each row, the sum over the steps at which it was at risk. At its own event it was so only in part."""
        totals = np.zeros((2 * len(self.times) + 2, *steps.shape[1:]))
        totals[2::2] = self.by_time(steps).cumsum(axis=0)
        totals[3::2] = totals[2::2] - self.by_time((steps.T * self.step_shares).T)
        return totals[self._slots]

    def at(self, eta: Floats) -> "Hazards":
        return Hazards(self, eta)

    @cached_property
    def null_contributions(self) -> Floats:
        """Each row's share in the log-likelihood with no predictor."""
        return self.at(np.zeros(len(self.weights))).contributions

    @cached_property
    def survival(self) -> Floats:
        """Kaplan and Meier's estimate: 1, and then its value after each event time."""
        return np.append(1.0, np.cumprod((1 - self.events / self.at_risk).clip(min=0)))

    def passed(self, time: float) -> int:
        return int(np.searchsorted(self.times, time, side="right"))

    def risk_by(self, time: float) -> tuple[float, float]:
        """One minus that estimate, and its variance by Greenwood's formula."""
        count = self.passed(time)
        left, survival = (self.at_risk - self.events)[:count], self.survival[count]
        return 1 - survival, survival**2 * float(np.sum(self.events[:count] / self.at_risk[:count] / left.clip(1e-12)))

    def pseudo_values(self, time: float) -> Floats:
        """Andersen's stand-ins for whether each row had its event by then. Their mean is the risk, in any group."""
        count = self.passed(time)
        # Where everybody who is left has the event, there is no survival left to move.
        left = np.where(self.survival[1:] > 1e-12, self.at_risk - self.events, np.inf)
        jumps = np.append(0.0, (np.arange(len(left)) < count) / left)
        expected = np.cumsum(jumps * np.append(0.0, self.events / self.at_risk))
        influence = self.observed * jumps[self.reached] - expected[self.reached]
        return 1 - self.survival[count] * (1 - self.weights.sum() * influence)

    def concordance(self, eta: Floats) -> float:
        """Harrell's C: how often, of two rows whose order is known, the earlier event has the higher η."""
        ranks = np.unique(eta.round(10), return_inverse=True)[1]
        later = np.append(0.0, self.at_risk - self.events)[self.reached]
        pairs = float((self.weights * self.observed) @ later)
        lead = self._outranked(ranks) - self._outranked(ranks.max() - ranks)
        return (1 + lead / pairs) / 2 if pairs > 0 else math.nan

    def _outranked(self, ranks: np.ndarray) -> float:
        """The weight of the pairs in which a row outlasts an event of higher rank.

        Two ranks first differ in one bit, and for each bit one cumulative sum counts the pairs that it decides.
        """
        order, total = np.lexsort((-ranks, self.observed, -self.reached)), 0.0
        for bit in reversed(range(int(ranks.max()).bit_length())):
            prefixes, high, weights = ranks[order] >> (bit + 1), (ranks[order] >> bit) & 1, self.weights[order]
            lower = np.append(0.0, np.cumsum(weights * (1 - high)))
            total += (weights * high * self.observed[order]) @ (lower[1:] - lower[np.searchsorted(prefixes, prefixes)])
            order = order[np.argsort(ranks[order] >> bit, kind="stable")]
        return float(total)


class Hazards:
    """The partial likelihood at one linear predictor, to which a constant may be added."""

    def __init__(self, sets: RiskSets, eta: Floats) -> None:
        self.sets, self._top = sets, float(eta.max())
        self._eta = np.maximum(eta - self._top, -300.0)
        self._ratios = np.exp(self._eta)
        at_risk, tied = sets.sums(sets.weights * self._ratios)
        self._totals = at_risk[sets.step_times] - sets.step_shares * tied[sets.step_times]
        self._jumps = sets.step_weights / self._totals
        self.log_likelihood = float(
            (sets.weights * sets.observed) @ self._eta - sets.step_weights @ np.log(self._totals)
        )

    @cached_property
    def expected(self) -> Floats:
        """Each row's cumulative hazard at its own time. The status less this is its martingale residual."""
        return self._ratios * self.sets.accumulated(self._jumps)

    @property
    def contributions(self) -> Floats:
        """Each row's share in the log-likelihood. A censored row has one too, for the hazard that it outlived."""
        sets = self.sets
        totals = np.append(0.0, sets.by_time(sets.step_weights * np.log(self._totals)) / sets.events)
        return sets.weights * (sets.observed * (1 + self._eta - totals[sets.reached]) - self.expected)

    def _means(self, columns: Floats) -> Floats:
        """At each step, the columns' means over the rows at risk, weighted by their hazards."""
        sets = self.sets
        at_risk, tied = sets.sums(sets.weights * self._ratios, columns)
        if len(sets.step_times) > len(sets.times):
            at_risk = at_risk[sets.step_times] - sets.step_shares[:, None] * tied[sets.step_times]
        return at_risk / self._totals[:, None]

    def information(self, columns: Floats, factors: Floats | None = None) -> Floats:
        """Minus the Hessian. `factors` multiply what each event time adds to it."""
        sets, means = self.sets, self._means(columns)
        scale = 1.0 if factors is None else factors[sets.step_times]
        expected = self.expected if factors is None else self._ratios * sets.accumulated(self._jumps * scale)
        return (columns.T * (sets.weights * expected)) @ columns - (means.T * (sets.step_weights * scale)) @ means

    def scores(self, columns: Floats, factors: Floats | None = None) -> Floats:
        """The weighted score residuals, which add up to the gradient. `factors` are as for the information."""
        sets, means = self.sets, self._means(columns)
        factors = np.ones(len(sets.times)) if factors is None else factors
        at_events = sets.by_time(means * sets.step_weights[:, None]) / sets.events[:, None]
        own, jumps = np.maximum(sets.reached - 1, 0), self._jumps * factors[sets.step_times]
        observed = (sets.observed * factors[own])[:, None] * (columns - at_events[own])
        expected = columns * sets.accumulated(jumps)[:, None] - sets.accumulated(means * jumps[:, None])
        return sets.weights[:, None] * (observed - self._ratios[:, None] * expected)

    @property
    def baseline(self) -> Floats:
        """The logarithm of the cumulative hazard at each event time, for a row whose η is zero."""
        return np.log(self.sets.by_time(self._jumps).cumsum()) - self._top

    def baseline_errors(self, columns: Floats, count: int) -> tuple[Floats, Floats, float]:
        """Of that logarithm after `count` event times: its gradient in the columns' coefficients and, with those held,
        each row's influence on it and its variance (Tsiatis, 1981)."""
        sets = self.sets
        shares = self._jumps * (sets.step_times < count)
        shares /= shares.sum()
        squares = shares / self._totals
        observed = sets.observed * np.append(0.0, sets.by_time(shares) / sets.events)[sets.reached]
        influence = sets.weights * (observed - self._ratios * sets.accumulated(squares))
        return -shares @ self._means(columns), influence, float(np.sum(shares**2 / sets.step_weights))
