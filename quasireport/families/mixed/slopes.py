"""Whether a predictor's slope varies among the groups by enough to be worth a random slope."""

import math
from dataclasses import replace

import numpy as np

from quasireport.families.mixed.family import Mixed
from quasireport.sample import Sample
from quasireport.terms.specification import straight_basis

# Each trial is a fit, so only the predictors that vary most within the groups are tried.
_MOST_TRIED = 8
_FEWEST_GROUPS = 8
# A smaller share of a predictor's variance within groups is too little to show a slope there.
_LEAST_WITHIN = 0.05


def best_random_slope(sample: Sample) -> str | None:
    """The predictor, if any, whose random slope in the outermost groups lowers BIC most."""
    *inner, outer = sample.dependence.random
    if outer.term.slopes or not _FEWEST_GROUPS <= len(outer) <= len(sample) / 3:
        return None
    sizes, within = np.bincount(outer.codes), {}
    standard = {c.name: (x - x.mean()) / x.std() for c in sample.numeric if np.ptp(x := sample.columns[c.name])}
    for name, x in standard.items():
        within[name] = 1 - float(np.bincount(outer.codes, x) ** 2 @ (1 / sizes)) / len(sample)
    tried = [name for name in sorted(within, key=within.__getitem__)[-_MOST_TRIED:] if within[name] > _LEAST_WITHIN]
    # A curve that all groups share would pass for slopes that differ, so each predictor may also bend.
    basis = np.column_stack([straight_basis(sample), *(standard[name] ** 2 for name in tried)])
    # A random slope adds two parameters: its variance, and its correlation with the intercept.
    losses: dict[str | None, float] = {None: Mixed().solve(sample, basis).loss - 2 * math.log(len(sample))}
    for name in tried:
        sloped = replace(outer, values=np.column_stack([outer.values, standard[name]]))
        dependence = replace(sample.dependence, random=(*inner, sloped))
        losses[name] = Mixed().solve(replace(sample, dependence=dependence), basis).loss
    return min(losses, key=losses.__getitem__)
