"""The stage that chooses the response's scale, and keeps straight lines unless something clearly beats them."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import partial
from itertools import takewhile

import numpy as np

from quasireport.arrays import Floats
from quasireport.curves.transforms import LN, Power
from quasireport.families.projection import paired, ratio, root_weights
from quasireport.models.means import MARGIN, Retransformation, floor_for
from quasireport.sample import Response, Sample
from quasireport.selection.prices import opening_price, unit_price
from quasireport.selection.procedure import HASTY, Selection, Stage
from quasireport.selection.rows import Rows
from quasireport.terms.candidate_curves import few_of
from quasireport.terms.candidates import shift_of
from quasireport.terms.design import Basis
from quasireport.terms.specification import Specification

_ROOT = Power(0.5)
# In units of BIC's price for one coefficient. A logarithm is far easier to explain than a root.
_PRICES = {LN: 1.0, _ROOT: 2.0}
# Over a narrower range, every scale is much the same.
_WIDE = 2.0
_MOST_ZEROS = 0.3
# A logarithm is refused if its squared error in the response's own units is this much worse, or clearly worse.
_MUCH_WORSE, _WORSE, _STANDARD_ERRORS = 0.5, 0.08, 0.4
# A likelihood this much better, less the prices, needs no other support: the given scale has the spread wrong.
_DECISIVE = 10.0
# Where the logarithm leads by this much for each row, nobody would go on to try a root.
_CLEAR = 0.2
# With these leads for each row, the response spans orders of magnitude and its squared errors are those of a few
# rows. Absolute errors may then vouch for its logarithm, and at the second nothing has to.
_STRONG, _OVERWHELMING = 1.0, 4.0
# As multiples of the given scale's absolute error. A root has no reading of its own, so it must predict better.
_AS_GOOD, _BETTER = 1.03, 0.98
# A root has to lower the residual variation by this share as well, however many rows there are.
_ROOT_SHARE = 0.05
_PERFECT = 2e-12


@dataclass(frozen=True, eq=False)
class BestScale:
    """Runs the stages on each scale, and takes the best likelihood of the response as observed, less the prices.

    Its step comes before theirs, with the outcome 'changed', 'kept', or 'given' when there was no choice. With a
    fallback, a last step 'check' has the outcome 'beats_straight_lines' or 'no_clear_gain', with the share of the
    absolute leave-one-out error that the best model removes.
    """

    stages: tuple[Stage, ...]
    straightest: Specification
    free: bool = True
    """False keeps the scale that the rows come on."""
    fallback: Stage | None = None
    """Gives the best straight model. Another must beat that by the opening price, and must also beat the straightest
    by a standard error of the leave-one-out error or by a decisive change of scale."""

    def __call__(self, selection: Selection) -> Selection:
        rows = selection.rows
        start = replace(selection, design=self.straightest).noting("straight", "start")
        scales = list(_other_scales(rows.sample)) if self.free else []
        given = _Trial(start.noting("scale", "kept" if scales else "given"), self.stages)
        trials = [given]
        for scale in scales:
            latest = _Trial(replace(start, rows=rows.on_scale(scale)).noting("scale", "changed"), self.stages)
            trials.append(latest)
            if given.score - latest.score > _CLEAR * rows.count and _merits_its_scale(latest, given):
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
            share, error = _gain(*paired(*errors), rows, self.straightest)
            if share > error or given.score - trial.score > _DECISIVE:
                return best.noting("check", "beats_straight_lines", value=share)
            gain = share if math.isnan(gain) else gain
        return self.fallback(given.start).noting("check", "no_clear_gain", value=gain)


class _Trial:
    """Some stages on one scale. Trials are compared without proofs, and only the one that is taken gets them."""

    def __init__(self, start: Selection, stages: tuple[Stage, ...]) -> None:
        self.start, self._stages = start, stages
        self.found = (replace(start, effort=HASTY) if start.effort.proofs else start).through(stages)
        self.score = _score(self.found)

    def in_full(self) -> Selection:
        return self.start.through(self._stages) if self.start.effort.proofs else self.found


def _merits_its_scale(trial: _Trial, given: _Trial) -> bool:
    # An outlier can hide a curve on the given scale, and the curve is then no merit of another one.
    if _score(replace(trial.found, rows=given.found.rows)) < trial.score:
        return False
    base, rival = paired(*(np.abs(loo_errors(each.found.rows, each.found.design)) for each in (given, trial)))
    if trial.found.rows.sample.response.transform == _ROOT:
        return bool(rival.sum() < _BETTER * base.sum())
    lead = (given.score - trial.score) / trial.found.rows.count
    if lead > _OVERWHELMING or (lead > _STRONG and rival.sum() < _AS_GOOD * base.sum()):
        return True
    # On all rows, or without the few on which the two differ most.
    squares, few = np.array([base, rival]) ** 2, few_of(len(base))
    trimmed, order = squares.copy(), np.argsort(squares[1] - squares[0], kind="stable")
    trimmed[:, [*order[:few], *order[-few:]]] = 0
    gains = (_gain(each[0], each[1], given.found.rows, given.found.design) for each in (squares, trimmed))
    return any(-gain < min(_MUCH_WORSE, max(_WORSE, _STANDARD_ERRORS * error)) for gain, error in gains)


def _clearly_leads(start: Selection, straight: Stage, trial: _Trial) -> bool:
    score = trial.score + opening_price(start.rows.count, len(start.rows.sample.numeric))
    # Whatever beats all the straight lines free of charge needs no search among them.
    return score <= _score(start) or score <= _Trial(start, (straight,)).score


def _other_scales(sample: Sample) -> Iterator[Response]:
    name, shift = sample.response.name, shift_of(sample, sample.response.name)
    moved = sample.observed + shift
    if 0 <= _WIDE * moved.min() < moved.max():
        if moved.min() > 0:
            yield Response(name, LN, shift)
        if np.mean(moved == 0) < _MOST_ZEROS:
            yield Response(name, _ROOT, shift)


def _score(selection: Selection) -> float:
    rows, response = selection.rows, selection.rows.sample.response
    price = selection.price + _PRICES.get(response.transform, 0.0) * unit_price(rows.count)
    price += _ROOT_SHARE * rows.count * (response.transform == _ROOT)
    small = rows.thinned
    fit = small.projection(selection.design)
    if fit.rss <= _PERFECT * (small.y @ small.y):
        return price - 1e12
    # A mistyped response or two must not decide the scale, so the largest residuals count as the next largest.
    few = few_of(len(small))
    worst = np.sort(np.partition(np.nan_to_num(fit.residuals * fit.loo_residuals), -few - 1)[-few - 1 :])
    rss = max(fit.rss - (worst[1:] - worst[0]).sum(), 1e-6 * fit.rss)
    jacobian = 0.0
    if response.transformed:
        # A zero has no finite slope under a root, so it takes that of a value near it.
        moved = small.sample.observed + response.shift
        slopes = response.transform.derivative(np.maximum(moved, moved[moved > 0].min() / 4))
        jacobian = float(np.average(np.log(slopes), weights=small.robustness))
    return rows.count * (math.log(rss) - 2 * jacobian) + price


def loo_errors(rows: Rows, design: Basis) -> Floats:
    """Weighted leave-one-out errors in the response's own units, on the thinned rows. NaN for a row that has none."""
    plain = rows.thinned.whitened(None)

    def errors() -> Floats:
        sample, fit, root = plain.sample, plain.projection(design), root_weights(plain.weighted)
        back = Retransformation.of(sample, sample.y - fit.residuals / root, plain.robustness)
        low, high = sample.observed.min(), sample.observed.max()
        with np.errstate(all="ignore"):
            means = back.mean(sample.y - fit.loo_residuals / root)
        highest = high + MARGIN * (high - low) if sample.response.transformed else np.inf
        return root * (sample.observed - np.clip(means, floor_for(sample.response, low), highest))

    return plain.memo.get_or_make(("loo", design), errors)


def _gain(base: Floats, rival: Floats, rows: Rows, design: Basis) -> tuple[float, float]:
    clusters = rows.thinned.sample.dependence.clusters
    return ratio(base - rival, base, None if clusters is None else clusters[~np.isnan(loo_errors(rows, design))])
