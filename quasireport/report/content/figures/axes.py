"""The axes of an effect's plot: in the columns' own units, and logarithmic where the model is."""

import numpy as np

from quasireport.arrays import Floats
from quasireport.language import Text
from quasireport.report.content.study import StudyResults
from quasireport.report.plots.canvas import Canvas


class EffectAxes:
    def __init__(self, study: StudyResults, variable: str) -> None:
        self._study, self._variable, self._response = study, variable, study.sample.response
        found = next(entry for entry in study.evidence.associations if entry.variable == variable)
        self.log_x = found.increment.is_ratio and found.jump is None
        self.log_y = self._response.transform.power == 0 and not self._response.shift
        self._own_units = self.log_y or self._response.transform.power in (0.5, 1)

    def y(self, values: Floats) -> Floats:
        """From the model's scale."""
        with np.errstate(over="ignore"):
            return self._response.original(values) if self._own_units else values

    def grid(self, low: float, high: float) -> Floats:
        if self.log_x:
            return np.geomspace(low, high, 121)
        # Closer together at the low end, where roots and logarithms bend most.
        return low + (high - low) * np.linspace(0, 1, 121) ** 1.5

    def start(self, canvas: Canvas) -> None:
        canvas.logarithmic(x=self.log_x, y=self.log_y)
        canvas.axes.margins(0.04, 0.08)

    @property
    def labels(self) -> tuple[Text, Text]:
        names, response = self._study.names, self._response.name
        up = names.with_unit(response, names.brief(response)) if self._own_units else self._study.response
        return names.with_unit(self._variable, names.entry(self._variable)), up
