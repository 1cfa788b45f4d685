"""How the recommendation was reached: the model after each kind of step, and how well it predicts."""

from typing import NamedTuple

import numpy as np

from quasireport.contest import Contest
from quasireport.families.projection import root_weights
from quasireport.models.choice import Step
from quasireport.models.model import Model
from quasireport.selection.scoring import loo_errors
from quasireport.terms.specification import Specification

_RUNGS = ("straight", "scale", "curves", "interactions")


class Rung(NamedTuple):
    """The model after one kind of step. Its errors are by leave-one-out, in the response's own units."""

    stage: str
    steps: tuple[Step, ...]
    model: Model
    rmse: float
    mae: float
    deviance: float | None = None
    """The mean, for a yes/no response or a count."""

    def gain_over(self, earlier: "Rung") -> float:
        """The share of the earlier step's loss that this one removes."""
        loss = earlier.deviance or earlier.mae
        return 1 - (self.deviance or self.mae) / loss if loss else 0.0


def find_ladder(model: Model, contest: Contest) -> tuple[Rung, ...]:
    """Empty for a model that was reached in one search."""
    trace = model.choice.trace if model.choice else ()
    last = {step.stage: step for step in trace if step.stage in _RUNGS}
    rungs = []
    for step in last.values():
        assert isinstance(step.design, Specification)
        front = contest.front_on(step.response)
        fitted, deviance = front.fitter.model(step.design), None
        if model.estimator.additive_errors:
            errors = loo_errors(front.rows, step.design)
        else:
            sample, eta = fitted.sample, fitted.estimator.left_out(fitted.solution, fitted.basis())
            errors = root_weights(sample) * (sample.y - fitted.mean(eta))
            # Deviances compare only under one θ, so each step is scored by the final model's family.
            deviance = float(model.estimator.row_losses(sample, eta).sum() / sample.row_weights.sum())
        errors = errors[~np.isnan(errors)] / np.sqrt(front.rows.weighted.mean_weight)
        steps = tuple(each for each in trace if each.stage == step.stage)
        rmse, mae = float(np.sqrt(np.mean(errors**2))), float(np.abs(errors).mean())
        rungs.append(Rung(step.stage, steps, fitted, rmse, mae, deviance))
    return tuple(rungs)
