"""Keeping outliers from deciding the transforms.

Which rows are outliers depends on the curve, and the curve on which rows count. So the two alternate: an MM fit
weighs the rows, the search finds the most accurate specification under those weights, and that one is fitted by MM
again, until a specification comes back. MM's weights are used whatever the final estimator, because Huber's leave
a gross outlier its pull.
"""

from dataclasses import replace

from quasireport.contest.reduction import reduce_rows
from quasireport.families.robust import fit_robustly
from quasireport.sample import Sample
from quasireport.search import best_models
from quasireport.terms.candidates import Candidates
from quasireport.terms.specification import Specification

_ROUNDS = 8
# A good specification is enough to recognise outliers by, so these searches need not be proven.
_BUDGET = 20_000
# An ignored row keeps a trace of weight, so that a level whose rows are all outliers can still be estimated.
_LEAST_WEIGHT = 1e-12


def down_weight_outliers(sample: Sample, candidates: Candidates) -> Sample:
    """The sample with its robustness weights."""
    choice = tuple(candidates.straightest)
    tried: set[tuple[int, ...]] = set()
    while choice not in tried and len(tried) < _ROUNDS:
        tried.add(choice)
        design = Specification(tuple(candidates.terms[index] for index in choice), sample.factors)
        basis = design.basis(sample.columns, len(sample))
        weights = fit_robustly(sample.y, basis, sample.weights, "mm", centred=True).weights
        sample = replace(sample, robustness=weights.clip(min=_LEAST_WEIGHT))
        choice = tuple(best_models(reduce_rows(sample, candidates), "r2", budget=_BUDGET).choices[0])
    return sample
