"""What a mixed model says of its groups, and whether a predictor acts among them as it does within them."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from quasireport.arrays import Floats
from quasireport.errors import InputError
from quasireport.evidence.thresholds import WITHIN_BETWEEN_GAP
from quasireport.families.common.checks import LEVEL
from quasireport.families.common.covariance import Covariance
from quasireport.families.common.fit import Estimate
from quasireport.families.common.projection import Spanning
from quasireport.models.model import Model
from quasireport.sample import Factor


class WithinBetween(NamedTuple):
    """A slope across a predictor's middle half, or a level's difference from the reference, on the model's scale."""

    variable: str
    level: str | None
    groups: str
    within: Estimate
    between: Estimate
    p: float
    differs: bool


def within_and_between(model: Model) -> tuple[WithinBetween, ...]:
    """Mundlak's test. A predictor's group means join the model, and their coefficient is the difference."""
    sample, tested = model.sample, list[tuple[str, str | None, str, Floats, Floats]]()
    for grouping in sample.dependence.random if model.design.rowwise else ():
        for name, level, x, contrast in _contrasts(model):
            means = (np.bincount(grouping.codes, x) / np.bincount(grouping.codes))[grouping.codes]
            inner = next((own for *key, _, own, _ in tested if key == [name, level]), x)
            if min(means.std(), (inner - means).std()) > 1e-3 * x.std():
                tested.append((name, level, grouping.term.name, means, contrast))
    if not tested:
        return ()
    scales = np.array([entry[3].std() for entry in tested])
    wider = np.column_stack([model.basis(), *((entry[3] - entry[3].mean()) / entry[3].std() for entry in tested)])
    spanning = Spanning.of(wider, intercept=model.design.has_intercept)
    try:
        fit = model.estimator.fit(sample, wider[:, spanning.kept], Covariance(), intercept=model.design.has_intercept)
    except InputError:  # there are too few groups for all these means
        return ()
    found, reached = [], dict[tuple[str, str | None], Floats]()
    for (name, level, groups, _, contrast), added in zip(tested, np.diag(1 / scales), strict=True):
        within = reached.get((name, level), np.append(contrast, 0 * added))
        reached[name, level] = between = within + np.append(0 * contrast, added)
        own, among, gap = (fit.estimate(spanning.contrast(each)) for each in (within, between, between - within))
        differs = gap.p * len(tested) < LEVEL and abs(gap.estimate) > WITHIN_BETWEEN_GAP * abs(own.estimate)
        found.append(WithinBetween(name, level, groups, own, among, gap.p, differs))
    return tuple(entry for entry in found if np.isfinite(entry.p))


def _contrasts(model: Model) -> Iterator[tuple[str, str | None, Floats, Floats]]:
    """Each predictor, or each level of one, as numbers, and the contrast that is its effect for one unit."""
    for name, margin in model.margins.items():
        if isinstance(factor := margin.column, Factor):
            first, *others = margin.rows_at(np.arange(len(factor.levels)))
            for code, row in enumerate(others, 1):
                yield name, factor.levels[code], (margin.observed == code).astype(float), row - first
        else:
            low, high = model.sample.middle(name)
            yield name, None, margin.observed, np.diff(margin.rows_at(np.array([low, high])), axis=0)[0] / (high - low)
