"""The stage that chooses the response's scale, and keeps straight lines unless something clearly beats them."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import partial
from itertools import takewhile

import numpy as np

from quasireport.curves.transforms import LN, Power
from quasireport.families.projection import paired
from quasireport.sample import Response, Sample
from quasireport.selection.policy import Policy
from quasireport.selection.procedure import HASTY, Selection, Stage
from quasireport.selection.scoring import loo_errors, paired_gain
from quasireport.terms.candidates import shift_of
from quasireport.terms.specification import Specification

_ROOT = Power(0.5)
_PERFECT = 2e-12


@dataclass(frozen=True, eq=False)
class BestScale:
    """Runs the stages on each scale, and takes the best likelihood of the response as observed, less the penalties.

    Its step comes before theirs, with the outcome 'changed', 'kept', or 'given' when there was no choice. With a
    fallback, a last step 'check' has the outcome 'beats_straight_lines' or 'no_clear_gain', with the share of the
    absolute leave-one-out error that the best model removes.
    """

    stages: tuple[Stage, ...]
    straightest: Specification
    policy: Policy
    free: bool = True
    """False keeps the scale that the rows come on."""
    fallback: Stage | None = None
    """Gives the best straight model. Another must beat that by the opening penalty, and must also beat the straightest
    by a standard error of the leave-one-out error or by a decisive change of scale."""

    def __call__(self, selection: Selection) -> Selection:
        rows, policy = selection.rows, self.policy
        start = replace(selection, design=self.straightest).noting("straight", "start")
        scales = list(_other_scales(rows.sample, policy)) if self.free else []
        given = _Trial(start.noting("scale", "kept" if scales else "given"), self.stages, policy)
        trials = [given]
        for scale in scales:
            latest = _Trial(replace(start, rows=rows.on_scale(scale)).noting("scale", "changed"), self.stages, policy)
            trials.append(latest)
            if given.score - latest.score > policy.clear_lead * rows.count and _merits_its_scale(latest, given):
                break
        ranked = sorted(trials, key=lambda trial: trial.score)
        sound = (trial for trial in ranked if trial is given or _merits_its_scale(trial, given))
        if self.fallback is None:
            return next(sound).in_full()
        gain = math.nan
        for trial in takewhile(partial(_clearly_leads, given.start, self.fallback), sound):
            best = trial.in_full()
            if trial is given and best.specification.straight:
                return best
            errors = (np.abs(loo_errors(rows, self.straightest)), np.abs(loo_errors(best.rows, best.design)))
            share, error = paired_gain(*errors, rows.thinned.sample.dependence.clusters)
            if not policy.final_check or share > error or given.score - trial.score > policy.decisive_lead:
                return best.noting("check", "beats_straight_lines", value=share)
            gain = share if math.isnan(gain) else gain
        return self.fallback(given.start).noting("check", "no_clear_gain", value=gain)


class _Trial:
    """Some stages on one scale. Trials are compared without proofs, and only the one that is taken gets them."""

    def __init__(self, start: Selection, stages: tuple[Stage, ...], policy: Policy) -> None:
        self.start, self._stages, self.policy = start, stages, policy
        self.found = (replace(start, effort=HASTY) if start.effort.proofs else start).through(stages)
        self.score = _score(self.found, policy)

    def in_full(self) -> Selection:
        return self.start.through(self._stages) if self.start.effort.proofs else self.found


def _merits_its_scale(trial: _Trial, given: _Trial) -> bool:
    policy = trial.policy
    # An outlier can hide a curve on the given scale, and the curve is then no merit of another one.
    if policy.refit_on_given_scale and _score(replace(trial.found, rows=given.found.rows), policy) < trial.score:
        return False
    errors = [np.abs(loo_errors(each.found.rows, each.found.design)) for each in (given, trial)]
    base, rival = paired(*errors)
    if trial.found.rows.sample.response.transform == _ROOT:
        return bool(rival.sum() < policy.root_error * base.sum())
    lead = (given.score - trial.score) / trial.found.rows.count
    if lead > policy.overwhelming_lead or (lead > policy.strong_lead and rival.sum() < 1.03 * base.sum()):
        return True
    # On all rows, or without the few on which the two differ most.
    squares, few = np.array([base, rival]) ** 2, policy.few_of(len(base))
    trimmed, order = squares.copy(), np.argsort(squares[1] - squares[0], kind="stable")
    trimmed[:, [*order[:few], *order[-few:]]] = 0
    clusters = given.found.rows.thinned.sample.dependence.clusters
    clusters = None if clusters is None else clusters[~np.isnan(errors[0])]
    gains = (paired_gain(each[0], each[1], clusters) for each in (squares, trimmed)[: 1 + policy.log_trimmed])
    limit, allowed = policy.log_error_limit, policy.log_error
    return any(-gain < min(limit, max(allowed, policy.log_standard_errors * error)) for gain, error in gains)


def _clearly_leads(start: Selection, straight: Stage, trial: _Trial) -> bool:
    policy, predictors = trial.policy, max(len(start.rows.sample.numeric), 1)
    score = (
        trial.score + policy.first_curve_penalty * math.log(predictors) + policy.small_sample_penalty / start.rows.count
    )
    # Whatever beats all the straight lines free of charge needs no search among them.
    return score <= _score(start, policy) or score <= _Trial(start, (straight,), policy).score


def _other_scales(sample: Sample, policy: Policy) -> Iterator[Response]:
    name, shift = sample.response.name, shift_of(sample, sample.response.name)
    moved = sample.observed + shift
    if 0 <= policy.least_response_range * moved.min() < moved.max():
        if moved.min() > 0:
            yield Response(name, LN, shift)
        if np.mean(moved == 0) < policy.root_zeros:
            yield Response(name, _ROOT, shift)


def _score(selection: Selection, policy: Policy) -> float:
    rows, response = selection.rows, selection.rows.sample.response
    penalty = selection.penalty + {LN: policy.log_response_penalty, _ROOT: policy.root_response_penalty}.get(
        response.transform, 0.0
    ) * policy.bic_unit(rows.count)
    penalty += policy.root_share * rows.count * (response.transform == _ROOT)
    small = rows.thinned
    fit = small.projection(selection.design)
    if fit.rss <= _PERFECT * (small.y @ small.y):
        return penalty - 1e12
    # A mistyped response or two must not decide the scale, so the largest residuals count as the next largest.
    few = policy.few_of(len(small))
    worst = np.sort(np.partition(np.nan_to_num(fit.residuals * fit.loo_residuals), -few - 1)[-few - 1 :])
    rss = max(fit.rss - policy.winsorise * (worst[1:] - worst[0]).sum(), 1e-6 * fit.rss)
    jacobian = 0.0
    if response.transformed:
        # A zero has no finite slope under a root, so it takes that of a value near it.
        moved = small.sample.observed + response.shift
        slopes = response.transform.derivative(np.maximum(moved, moved[moved > 0].min() / 4))
        jacobian = float(np.average(np.log(slopes), weights=small.robustness))
    return rows.count * (math.log(rss) - 2 * jacobian) + penalty
