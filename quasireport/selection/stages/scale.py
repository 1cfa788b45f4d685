"""The stage that chooses the response's scale, and keeps straight lines unless something clearly beats them."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from quasireport.curves.transforms import LN, Power
from quasireport.sample import Response, Sample
from quasireport.selection.policy import Policy
from quasireport.selection.procedure import HASTY, Selection, Stage
from quasireport.selection.scoring import loo_errors, paired_gain
from quasireport.selection.working import working_rows
from quasireport.terms.candidates import shift_of
from quasireport.terms.specification import Specification

# Where the greatest response is less than this times the least, every scale fits much the same, so none is searched.
_WIDE = 2.0
# An RSS below this share of the total sum of squares is rounding error.
_PERFECT = 2e-12


class _Trial(NamedTuple):
    """Some stages run from a start, without proofs. Only the trial that is taken is run again with them."""

    start: Selection
    stages: tuple[Stage, ...]
    found: Selection
    score: float


@dataclass(frozen=True, eq=False)
class BestScale:
    """Runs the stages on y, ln y and √y, and takes the best penalised likelihood of the response as observed.

    Its step comes before theirs, with the outcome 'changed', 'kept', or 'given' when there was no choice.
    """

    stages: tuple[Stage, ...]
    straightest: Specification
    policy: Policy
    free: bool = True
    """False keeps the scale that the rows come on."""
    fallback: tuple[Stage, ...] = ()
    """Gives the best straight model, which any other must beat by the penalty for leaving straight lines."""

    def __call__(self, selection: Selection) -> Selection:
        rows = selection.rows
        start = replace(selection, design=self.straightest).noting("straight", "start")
        scales = list(_other_scales(rows.sample)) if self.free else []
        best = given = self._trial(start.noting("scale", "kept" if scales else "given"), self.stages)
        for scale in scales:
            trial = self._trial(replace(start, rows=rows.on_scale(scale)).noting("scale", "changed"), self.stages)
            if trial.score < best.score and self._is_sound(trial, given):
                best = trial
        if self.fallback and not (best is given and best.found.specification.straight):
            score = best.score + self.policy.penalty_for_curving(rows.count, len(rows.sample.numeric))
            # A model that beats the unpenalised straight lines on every predictor needs no search among their subsets.
            if score > self._score(given.start):
                straight = self._trial(given.start, self.fallback)
                best = straight if straight.score < score else best
        return best.start.through(best.stages) if selection.effort.proofs else best.found

    def _trial(self, start: Selection, stages: tuple[Stage, ...]) -> _Trial:
        found = (replace(start, effort=HASTY) if start.effort.proofs else start).through(stages)
        return _Trial(start, stages, found, self._score(found))

    def _is_sound(self, trial: _Trial, given: _Trial) -> bool:
        """A scale can win the likelihood just by evening out the spread, so its errors in y's own units are checked."""
        if self.policy.refit_on_given_scale and self._score(replace(trial.found, rows=given.found.rows)) < trial.score:
            return False
        base, rival = (np.abs(loo_errors(each.found.rows, each.found.design)) for each in (given, trial))
        gain, rows = paired_gain(base, rival).share, trial.found.rows
        if rows.sample.response.transform != LN:
            return min(gain, paired_gain(base**2, rival**2).share) > self.policy.root_gain
        return -gain < self.policy.log_tolerance * (given.score - trial.score) / rows.count

    def _score(self, selection: Selection) -> float:
        """−2 ln(likelihood of the response as observed), plus the penalties."""
        rows, response, policy = selection.rows, selection.rows.sample.response, self.policy
        penalty = selection.penalty + response.transformed * policy.scale_penalty * policy.bic_unit(rows.count)
        if not selection.family.searched_directly:
            rows = working_rows(rows, rows.solution(selection.family, selection.design))
        small = rows.thinned
        fit = small.projection(selection.design)
        if fit.rss <= _PERFECT * (small.y @ small.y):
            return penalty - 1e12
        # Each row's share of the RSS is what deleting it would remove.
        rss = max(fit.rss - policy.winsorised_excess(np.fmax(fit.residuals * fit.loo_residuals, 0)), 1e-6 * fit.rss)
        jacobian = 0.0
        if response.transformed:
            jacobian = float(np.average(response.log_slopes(small.sample.observed), weights=small.multiplicity))
        return rows.count * (math.log(rss) - 2 * jacobian) + penalty


def _other_scales(sample: Sample) -> Iterator[Response]:
    name, shift = sample.response.name, shift_of(sample, sample.response.name)
    low, high = sample.observed.min() + shift, sample.observed.max() + shift
    if 0 <= _WIDE * low < high:
        if low > 0:
            yield Response(name, LN, shift)
        yield Response(name, Power(0.5), shift)
