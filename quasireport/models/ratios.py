"""Effects through a link: odds or rate ratios, and what they come to as probabilities or counts."""

import math
from collections.abc import Iterable, Iterator, Mapping
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np

from quasireport.arrays import Floats
from quasireport.families.fit import Fit
from quasireport.families.likelihood import Solution
from quasireport.models.effects import Effect
from quasireport.models.profiles import basis_at
from quasireport.terms.design import Design

_MOST_ROWS = 20_000
# While the middle half is narrower than this, one unit is the step that people think in.
_FEW_UNITS = 40
# A step is cut until it no more than about doubles the response.
_LARGEST_LOG_CHANGE = 0.7


class Ratio(NamedTuple):
    """What moving every row from `start` to `end` does: over a predictor's middle half, or from a reference level."""

    variable: str
    start: str | float
    end: str | float
    step: float
    """A round amount of a numeric predictor, which the ratio is for. NaN for a factor."""
    ratio: float
    lower: float
    upper: float
    mean_at_start: float
    mean_at_end: float
    """The rows' average probability or expected count, with their other predictors as they are."""
    change_lower: float
    change_upper: float


def natural_step(span: float, slopes: Iterable[float], values: Floats) -> float:
    """A power of ten that fits into a predictor's middle half. `slopes` are those of a logarithm."""
    room = min(span, 1) if span < _FEW_UNITS else span
    room = min([room, *(_LARGEST_LOG_CHANGE / abs(slope) for slope in slopes if slope)])
    # Whole numbers move by at least one.
    room = max(room, 1) if (values == np.floor(values)).all() else room
    return 10.0 ** math.floor(math.log10(room) + 1e-9)


class Average(NamedTuple):
    """Over the rows: that of the basis, the mean prediction, and the gradient of that in the coefficients."""

    row: Floats
    mean: float
    gradient: Floats


def average_at(design: Design, found: Solution, name: str, value: Any) -> Average:
    """If every row had this value of one predictor."""
    some = found.sample.take(np.arange(0, len(found.eta), -(-len(found.eta) // _MOST_ROWS)))
    basis = basis_at(design, some, name, value)
    mean = found.distribution.mean(basis @ found.params + some.offset)
    slope = mean * (1 - mean) if some.response.outcomes else mean
    row, average, gradient = (np.average(x, 0, some.weights) for x in (basis, mean, basis * slope[:, None]))
    return Average(row, float(average), gradient)


def find_ratios(design: Design, fit: Fit, effects: Mapping[str, Effect]) -> Iterator[Ratio]:
    """A curve that turns within the middle half has a ratio for each side."""
    if (found := fit.solution) is None or not design.rowwise:
        return

    def ratio(name: str, ends: tuple[Any, Any], levels: tuple[str, str] | None = None) -> Ratio:
        first, last = (average_at(design, found, name, value) for value in ends)
        contrast, step = last.row - first.row, math.nan
        if levels is None:
            contrast /= ends[1] - ends[0]
            step = natural_step(ends[1] - ends[0], [float(contrast @ fit.params)], found.sample.columns[name])
        link, change = fit.estimate(contrast * (1 if levels else step)), last.mean - first.mean
        margin = fit.critical * fit.estimate(last.gradient - first.gradient).std_error
        with np.errstate(over="ignore"):
            ratios = np.exp([link.estimate, link.lower, link.upper]).tolist()
        return Ratio._make(
            [name, *(levels or ends), step, *ratios, first.mean, last.mean, change - margin, change + margin]
        )

    for column in design.numeric:
        (low, high), effect = found.sample.middle(column.name), effects.get(column.name)
        turns = [turn for turn in effect.turning_points if low < turn < high] if effect else []
        yield from (ratio(column.name, ends) for ends in pairwise([low, *turns, high]))
    for factor in design.factors:
        for code, level in enumerate(factor.levels[1:], 1):
            yield ratio(factor.name, (0, code), (factor.reference, level))
