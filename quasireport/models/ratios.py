"""Effects through a link: odds or rate ratios, and what they come to as probabilities or counts."""

import math
from collections.abc import Iterator, Mapping
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np

from quasireport.arrays import Floats
from quasireport.families.fit import Fit
from quasireport.models.effects import Effect
from quasireport.terms.design import Design

_MOST_ROWS = 20_000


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


def natural_step(low: float, high: float, *, whole: bool) -> float:
    """The largest power of ten within the span. Whole numbers move by at least one."""
    step = 10.0 ** math.floor(math.log10(high - low) + 1e-9)
    return max(step, 1.0) if whole else step


def find_ratios(design: Design, fit: Fit, effects: Mapping[str, Effect]) -> tuple[Ratio, ...]:
    """A curve that turns within the middle half has a ratio for each side."""
    assert fit.solution is not None
    sample, family = fit.solution.sample, fit.solution.distribution
    some = sample.take(np.arange(0, len(sample), -(-len(sample) // _MOST_ROWS)))

    def at(name: str, value: Any) -> tuple[Floats, float, Floats]:
        """The average row of the basis, the average mean, and its gradient."""
        basis = design.basis({**some.columns, name: np.full(len(some), value)}, len(some))
        mean = family.mean(basis @ fit.params + some.offset)
        slope = mean * (1 - mean) if sample.response.outcomes else mean
        row, average, gradient = (np.average(x, 0, some.weights) for x in (basis, mean, basis * slope[:, None]))
        return row, float(average), gradient

    def ratio(name: str, ends: tuple[Any, Any], shown: tuple[Any, Any], step: float) -> Ratio:
        (row, mean, gradient), (next_row, next_mean, next_gradient) = (at(name, value) for value in ends)
        link = fit.estimate((next_row - row) * (1 if math.isnan(step) else step / (ends[1] - ends[0])))
        margin = fit.critical * fit.estimate(next_gradient - gradient).std_error
        with np.errstate(over="ignore"):
            ratios = np.exp([link.estimate, link.lower, link.upper]).tolist()
        change = next_mean - mean
        return Ratio(
            name, *shown, step, ratios[0], ratios[1], ratios[2], mean, next_mean, change - margin, change + margin
        )

    def ratios() -> Iterator[Ratio]:
        for name, effect in effects.items():
            (low, high), x = sample.middle(name), some.columns[name]
            edges = [low, *(turn for turn in effect.turning_points if low < turn < high), high]
            for ends in pairwise(edges):
                yield ratio(name, ends, ends, natural_step(*ends, whole=bool((x == np.floor(x)).all())))
        for factor in design.factors:
            for code, level in enumerate(factor.levels[1:], 1):
                yield ratio(factor.name, (0, code), (factor.reference, level), math.nan)

    return tuple(ratios()) if getattr(design, "rowwise", True) else ()
