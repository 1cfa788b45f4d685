"""How the recommendation was reached: the model after each kind of step, and how well it predicts."""

import numpy as np

from quasireport.contest import Contest
from quasireport.evidence.results.rivals import Rung
from quasireport.families.likelihood import left_out
from quasireport.families.projection import root_weights
from quasireport.models.model import Model
from quasireport.selection.scale import loo_errors
from quasireport.terms.specification import Specification

_RUNGS = ("straight", "scale", "curves", "interactions")


def find_ladder(model: Model, contest: Contest) -> tuple[Rung, ...]:
    """Empty for a model that was reached in one search."""
    trace = model.choice.trace if model.choice else ()
    last = {step.stage: step for step in trace if step.stage in _RUNGS}
    rungs = []
    for step in last.values():
        assert isinstance(step.design, Specification)
        front = contest.front_on(step.response)
        fitted = front.fitter.model(step.design)
        if found := fitted.fit.solution:
            means = found.distribution.mean(left_out(found, fitted.basis()))
            errors = root_weights(found.sample) * (found.sample.y - means)
        else:
            errors = loo_errors(front.rows, step.design)
        errors = errors[~np.isnan(errors)] / np.sqrt(np.mean(1.0 if (w := front.rows.weighted.weights) is None else w))
        steps = tuple(each for each in trace if each.stage == step.stage)
        rmse, mae = float(np.sqrt(np.mean(errors**2))), float(np.abs(errors).mean())
        rungs.append(Rung(step.stage, steps, fitted, rmse, mae))
    return tuple(rungs)
