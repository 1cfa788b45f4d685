"""The stage that chooses the response's scale, and keeps straight lines unless something clearly beats them."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from quasireport.arrays import Floats
from quasireport.curves.transforms import LN, Power
from quasireport.families.projection import paired, ratio, root_weights
from quasireport.models.means import MARGIN, Retransformation, floor_for
from quasireport.sample import Response, Sample
from quasireport.selection.prices import opening_price, unit_price
from quasireport.selection.procedure import HASTY, Selection, Stage
from quasireport.selection.rows import Rows
from quasireport.terms.candidates import shift_of
from quasireport.terms.design import Basis
from quasireport.terms.specification import Specification

_ROOT = Power(0.5)
# In units of BIC's price for one coefficient. A logarithm is far easier to explain than a root.
_PRICES = {LN: 1.0, _ROOT: 2.0}
# Over a narrower range, every scale is much the same.
_WIDE = 2.0
_MOST_ZEROS = 0.3
# Another scale is refused if its squared error in the response's own units is this much worse, or clearly worse.
_MUCH_WORSE, _WORSE, _STANDARD_ERRORS = 0.5, 0.02, 0.4
# A likelihood this much better, less the prices, needs no other support: the given scale has the spread wrong.
_DECISIVE = 10.0
# With this much for each row, the response spans orders of magnitude, and its squared errors are those of a row or two.
_OVERWHELMING = 4.0
# A root has to lower the residual variation by this share as well, however many rows there are.
_ROOT_SHARE = 0.05
_FEW_ROWS = 0.005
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
        scales = [rows.sample.response, *(_other_scales(rows.sample) if self.free else ())]
        outcomes = ["kept" if len(scales) > 1 else "given"] + ["changed"] * (len(scales) - 1)
        starts = [
            replace(start, rows=rows.on_scale(s)).noting("scale", o) for s, o in zip(scales, outcomes, strict=True)
        ]
        # Scales are compared without proofs. Only the one that is taken gets the full effort.
        found = {replace(each, effort=HASTY).through(self.stages): each for each in starts}
        given, gain = next(iter(found)), math.nan
        scores = {trial: _score(trial) if len(found) > 1 or self.fallback else 0.0 for trial in found}
        to_beat = math.inf
        if self.fallback:
            opening = opening_price(rows.count, len(rows.sample.numeric))
            to_beat = _score(self.fallback(replace(starts[0], effort=HASTY))) - opening
        for trial in sorted(found, key=scores.__getitem__):
            doubtful = trial is not given and scores[given] - scores[trial] < _OVERWHELMING * rows.count
            if scores[trial] > to_beat or (doubtful and _predicts_worse(trial, given)):
                continue
            # An outlier can hide a curve on the given scale, and the curve is then no merit of another one.
            if trial is not given and _score(replace(trial, rows=given.rows)) < scores[trial]:
                continue
            best = trial if selection.effort == HASTY else found[trial].through(self.stages)
            if self.fallback is None or (trial is given and best.specification.straight):
                return best
            errors = (np.abs(loo_errors(rows, self.straightest)), np.abs(loo_errors(best.rows, best.design)))
            share, error = _gain(*paired(*errors), rows, self.straightest)
            if share > error or scores[given] - scores[trial] > _DECISIVE:
                return best.noting("check", "beats_straight_lines", value=share)
            gain = share if math.isnan(gain) else gain
        assert self.fallback is not None
        return self.fallback(starts[0]).noting("check", "no_clear_gain", value=gain)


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
    few = max(1, int(_FEW_ROWS * len(small)))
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


def _predicts_worse(other: Selection, given: Selection) -> bool:
    base, rival = paired(*(loo_errors(each.rows, each.design) ** 2 for each in (given, other)))
    gain, error = _gain(base, rival, given.rows, given.design)
    return not (gain > -_MUCH_WORSE and gain > -max(_WORSE, _STANDARD_ERRORS * error))
