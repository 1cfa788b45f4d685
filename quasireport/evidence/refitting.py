"""The same analysis on some of the rows, through the layers that made the original.

Ranges, levels and candidate terms stay those of the whole sample, so that slopes remain comparable.
"""

from dataclasses import replace

import numpy as np

from quasireport.arrays import Ints
from quasireport.contest import Contest
from quasireport.contest.reduction import reduce_rows
from quasireport.contest.robustness import down_weight_outliers
from quasireport.families.least_squares import Covariance, fit_least_squares
from quasireport.families.robust import fit_robustly
from quasireport.models.choice import Choice
from quasireport.models.model import Model
from quasireport.sample import Sample


def keep_rows(sample: Sample, positions: Ints) -> Sample:
    """The sample's rows at these positions, without robustness weights, which other rows informed."""
    return replace(
        sample,
        rows=sample.rows[positions],
        observed=sample.observed[positions],
        y=sample.y[positions],
        columns=sample.slice(positions),
        weights=None if sample.weights is None else sample.weights[positions],
        robustness=None,
    )


def refit(model: Model, positions: Ints) -> Model:
    """The model's terms, by the model's estimator."""
    sample, basis = keep_rows(model.sample, positions), model.basis()[positions]
    if model.robust:
        robust = fit_robustly(sample.y, basis, sample.weights, model.robust.method, centred=model.fit.centred)
        return Model(sample, model.design, model.covariance, robust.fit, robust)
    for covariance in (model.covariance, Covariance()):
        fit = fit_least_squares(sample, basis, covariance, intercept=model.design.has_intercept)
        # HC3 errors do not exist once a remaining row decides a coefficient alone.
        if not fit.lone_row:
            break
    return Model(sample, model.design, covariance, fit)


def restudy(contest: Contest, positions: Ints, budget: int) -> Contest:
    """The contest, with outliers found afresh if it is a robust one. Its models have the usual standard errors."""
    sample = keep_rows(contest.sample, positions)
    if contest.settings.robust:
        sample = down_weight_outliers(sample, contest.candidates)
    settings = replace(contest.settings, budget=budget, covariance=Covariance(), progress=False)
    return Contest(sample, contest.candidates, reduce_rows(sample, contest.candidates), settings)


def apply_rule(contest: Contest, rule: Choice) -> Model:
    return contest.choose(max_nonlinearity=rule.max_nonlinearity, criterion=rule.criterion)


def is_picked(model: Model) -> bool:
    """Whether the analyst named this model, as opposed to a rule."""
    return model.choice is None or model.choice.rule == "analyst"


def other_positions(sample: Sample, positions: Ints) -> Ints:
    return np.delete(np.arange(len(sample)), positions)
