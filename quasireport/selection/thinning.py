"""The subsample that stands for a long table wherever the selection has to look at rows one by one."""

import numpy as np

from quasireport.arrays import Ints
from quasireport.sample import Sample

LARGE = 10_000
"""The usual size of that subsample."""


def thinned_positions(sample: Sample, size: int = LARGE) -> Ints:
    """A fixed random choice of about `size` rows, with every level and every extreme value.

    Clusters are taken whole, if twenty of them fit.
    """
    random, clusters = np.random.default_rng(0), sample.dependence.clusters
    if clusters is None or (clusters.max() + 1) * size < 20 * len(sample):
        clusters = np.arange(len(sample))
    count = int(clusters.max()) + 1
    taken = (random.permutation(count) < count * size / len(sample))[clusters]
    for column in sample.numeric:
        taken[[sample.columns[column.name].argmin(), sample.columns[column.name].argmax()]] = True
    for factor in sample.factors:
        codes = sample.columns[factor.name]
        for level in np.flatnonzero(np.bincount(codes[taken], minlength=len(factor.levels)) < 3):
            taken[np.flatnonzero(codes == level)[:3]] = True
    return np.flatnonzero(taken)


def thinned(sample: Sample, size: int = LARGE) -> Sample:
    """The sample itself, unless it is well above that size."""
    return sample if len(sample) <= 1.5 * size else sample.take(thinned_positions(sample, size))
