"""The axes of an effect's plot: in the columns' own units, and logarithmic where the model is."""

import numpy as np

from quasireport.arrays import Floats
from quasireport.language import Text
from quasireport.models.partial_effects import PartialEffect
from quasireport.report.content.study import StudyResults
from quasireport.report.plots.canvas import Canvas


class EffectAxes:
    def __init__(self, study: StudyResults, variable: str, *partners: str) -> None:
        self._study, self._variable = study, variable
        self.effect = PartialEffect(study.model, variable, *partners)
        found = next(entry for entry in study.evidence.associations if entry.variable == variable)
        self.log_x, self.log_y = found.increment.is_ratio and found.jump is None, self.effect.logarithmic
        self.whole_x, self._jumps = study.model.sample.is_whole(variable), found.jump is not None

    def grid(self, low: float, high: float) -> Floats:
        if self.log_x:
            return np.geomspace(low, high, 121)
        # Closer together at the low end, where roots and logarithms bend most.
        x = low + (high - low) * np.linspace(0, 1, 121) ** 1.5
        return x.round() if self.whole_x and self._jumps else x  # no row lies just past the jump

    def start(self, canvas: Canvas) -> None:
        canvas.logarithmic(x=self.log_x, y=self.log_y)
        canvas.axes.margins(0.04, 0.08)

    @property
    def labels(self) -> tuple[Text, Text]:
        study, names, response = self._study, self._study.names, self._study.sample.response.name
        up = names.with_unit(response, names.brief(response)) if self.effect.own_units else study.response
        up = study.t("plot.axis.mean") if study.model.fit.solution else up
        return names.with_unit(self._variable, names.entry(self._variable)), up
