"""Stages that decide nothing: a model or a scale that is given."""

from dataclasses import dataclass, replace

from quasireport.models.choice import Rule
from quasireport.models.model import Model
from quasireport.sample import Response
from quasireport.selection.procedure import Procedure, Selection
from quasireport.terms.design import Basis


@dataclass(frozen=True)
class OnScale:
    response: Response

    def __call__(self, selection: Selection) -> Selection:
        return replace(selection, rows=selection.rows.on_scale(self.response))


@dataclass(frozen=True, eq=False)
class Fixed:
    """A formula or a pick, on its own scale if it has one. Its outcome is always 'given'."""

    design: Basis
    response: Response | None = None

    def __call__(self, selection: Selection) -> Selection:
        selection = OnScale(self.response)(selection) if self.response else selection
        return replace(selection, design=self.design, penalty=0.0).noting("fixed", "given")


def fixed_procedure(model: Model, design: Basis) -> Procedure:
    """Fits the model again as it is. `design` is its own, or stands for it."""
    stages = (Fixed(design, model.sample.response),)
    return Procedure(model.estimator, stages, Rule("analyst"), model.covariance, model.floored)
