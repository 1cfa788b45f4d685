"""Predictors that are not worth the rows which their gaps cost."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from quasireport.contest.contest import Contest
from quasireport.errors import InputError
from quasireport.sample import Sample, SampleRequest
from quasireport.selection.procedure import HASTY
from quasireport.selection.stages.gaps import COMPLETE, predictors_of


def without_costly_gaps(enter: Callable[[SampleRequest], Contest], request: SampleRequest) -> Contest:
    """The contest without the predictors that the recommendation does without, once their gaps are penalised.

    Its procedures keep what folds and bootstrap replicates need to decide this again. The paper's rules keep every
    predictor.
    """
    contest = enter(request)
    sample, procedures, policy = contest.sample, contest.procedures, contest.procedures.policy
    shares = {name: count / len(sample) for name, count in sample.gaps.items() if name in sample.predictors}
    shares = {name: share for name, share in shares.items() if share >= policy.least_gap}
    if procedures.rule().name != "recommendation" or sum(shares.values()) < policy.least_regained:
        return contest
    trial = replace(procedures, gap_penalties=shares).of(procedures.rule()).run(contest.rows, HASTY)
    idle = [name for name in shares if name not in predictors_of(trial.design)]
    if not idle:
        return Contest(contest.rows, replace(procedures, gaps=shares))
    try:
        longer = enter(replace(request, dispensable=idle))
    except InputError:  # no predictor is left, or the regained rows hold what the options cannot take, such as ln 0
        return contest
    if len(longer.sample) < (1 + policy.least_regained) * len(sample):
        return contest
    return Contest(longer.rows, replace(longer.procedures, gaps=shares, widest=_widened(longer.sample, sample, idle)))


def _widened(longer: Sample, complete: Sample, names: list[str]) -> Sample:
    """The longer sample with these predictors of the complete one. A row that lacks them holds another row's values."""
    positions = np.searchsorted(complete.rows, longer.rows).clip(max=len(complete) - 1)
    columns = {name: complete.columns[name][positions] for name in names}
    columns[COMPLETE] = complete.rows[positions] == longer.rows
    return replace(
        longer,
        numeric=(*longer.numeric, *(column for column in complete.numeric if column.name in names)),
        factors=(*longer.factors, *(factor for factor in complete.factors if factor.name in names)),
        columns={**longer.columns, **columns},
    )
