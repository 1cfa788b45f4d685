"""The one contrast that stands for a predictor's effect: which two values it compares, and among which rows."""

import math
from dataclasses import replace
from itertools import combinations
from typing import NamedTuple

import numpy as np

from quasireport.arrays import Floats, Ints
from quasireport.contest.front import INTERPRETABLE
from quasireport.curves.transforms import IDENTITY, LN
from quasireport.evidence.effects.importance import Ties
from quasireport.language import within
from quasireport.models.margins import Grid, Margin
from quasireport.models.model import Model
from quasireport.models.scales import Change, Increment
from quasireport.sample import Factor, Sample
from quasireport.selection.policy import POLICY

# A curve is evaluated at so many quantiles. Those in the tails are left out at first, and then ever fewer of them.
_QUANTILES, _TAILS = 200, (20, 10, 2, 0)
# The ends of that range are compared if they differ by this share of the curve's whole range of heights within it.
_TELLING = 2 / 3
# The quantiles of a number between which a level's rows are taken to lie.
_USUAL = [0.025, 0.975]

NEVER_MEET = Change(math.nan, math.nan, math.nan, "unclear")
"""Between two levels that share no value of a number that is tied to their factor."""

Given = dict[str, float | str]
"""Other predictors, each set to one value or level."""


class Contrast(NamedTuple):
    grid: Grid
    """At the two values. Its margin is `given` any predictor that must be set for both values to occur."""
    increment: Increment | None = None
    """The step by which it is told, if the effect is alike for every such step."""


def choose_contrasts(model: Model, ties: Ties) -> dict[str, Contrast]:
    """A factor whose levels never meet has none, nor has any predictor if a term depends on other rows."""
    found = {
        name: (_of_factor if isinstance(margin.column, Factor) else _of_number)(model, margin, ties[name])
        for name, margin in (model.margins.items() if model.design.rowwise else ())
    }
    return {name: contrast for name, contrast in found.items() if contrast}


def given_values(model: Model, margin: Margin) -> Given:
    return {name: model.margins[name].shown(value) for name, value in margin.given.items()}


def common_levels(margin: Margin) -> Ints:
    """Those with enough rows to compare."""
    counts = np.bincount(margin.observed, margin.model.sample.frequencies)
    common = np.flatnonzero(counts >= POLICY.rare_level_rows)
    return common if len(common) > 1 else np.flatnonzero(counts)


def level_ranges(factor: Margin, number: str) -> dict[int, list[float]]:
    """Between which values of a number nearly all the rows of each level lie."""
    sample, codes = factor.model.sample, factor.observed
    return {code: np.quantile(sample.columns[number][codes == code], _USUAL).tolist() for code in np.unique(codes)}


class LevelPairs:
    """Two levels are compared only at values of the numbers tied to their factor that both of them have."""

    def __init__(self, model: Model, margin: Margin, tied: tuple[str, ...]) -> None:
        numbers = [name for name in tied if not isinstance(model.margins[name].column, Factor)]
        self.margin, self.ranges = margin, {name: level_ranges(margin, name) for name in numbers}

    def grid(self, first: int, second: int) -> Grid | None:
        given = {}
        for name, ranges in self.ranges.items():
            lows, highs = zip(ranges[first], ranges[second], strict=True)
            if max(lows) > min(highs):
                return None
            given[name] = rounded(self.margin.model.sample, name, (max(lows) + min(highs)) / 2)
        # Where the difference is the same at all their values, none needs naming.
        alike = self.margin.model.is_linear or self.margin.scale.compounds
        given = {name: at for name, at in given.items() if name in self.margin.partners or not alike}
        return (replace(self.margin, given=given) if given else self.margin).at([first, second])


def _of_factor(model: Model, margin: Margin, tied: tuple[str, ...]) -> Contrast | None:
    """The two levels that differ most."""
    common, pairs = common_levels(margin), LevelPairs(model, margin, tied)
    heights = margin.at(common).heights
    places = [sorted((heights.argmin(), heights.argmax()))] if np.ptp(heights) else [[0, 1]]
    if pairs.ranges:
        places = sorted(map(list, combinations(range(len(common)), 2)), key=lambda pair: -np.ptp(heights[pair]))
    return next((Contrast(grid) for pair in places if (grid := pairs.grid(*common[pair]))), None)


def _of_number(model: Model, margin: Margin, tied: tuple[str, ...]) -> Contrast:
    name, sample = margin.column.name, model.sample
    if margin.two_values is not None:
        return Contrast(margin.at(margin.two_values))
    ends = _telling_values(margin, sample)
    for factor in (model.margins[other] for other in tied if isinstance(model.margins[other].column, Factor)):
        spans = [low <= ends[0] and ends[1] <= high for low, high in level_ranges(factor, name).values()]
        largest = np.bincount(factor.observed, sample.multiplicity).argmax()
        rows = sample.take(np.flatnonzero(factor.observed == largest))
        if not (all if factor.column.name in margin.partners else any)(spans) and np.ptp(rows.columns[name]):
            margin = replace(margin, given={factor.column.name: largest})
            ends = _telling_values(margin, rows)
            break
    grid, effect = margin.at(ends), model.effects.get(name)
    # Under a floor that binds, or a power of the response, no step has the same effect throughout.
    if not (model.is_linear or margin.scale.compounds):
        return Contrast(grid)
    parts = (part for c in model.design.coefficients for part in c.product or (c,) if name in part.variables)
    terms = [effect.single] if effect and effect.single else [part.term for part in parts]
    transforms = {term.transform if term and not (term.shift and term.curved) else None for term in terms}
    if transforms == {LN}:
        ratio = Increment("doubling") if ends[1] >= 2 * ends[0] else Increment("percent", 10)
        return Contrast(grid, Increment("percent", 1) if margin.scale.name == "percent" else ratio)
    if transforms == {IDENTITY}:
        return Contrast(grid, grid.step)
    if effect and model.is_linear and effect.nonlinearity <= INTERPRETABLE and not margin.partners:
        return Contrast(effect.ends, effect.ends.step)  # the slope k
    return Contrast(grid)


def _telling_values(margin: Margin, rows: Sample) -> list[float]:
    """The 10th and 90th percentiles or, if the curve turns back between them, where it is lowest and highest.

    The range widens until the fit spans two of its standard deviations, so that a threshold in a tail shows.
    """
    name, x = margin.column.name, rows.columns[margin.column.name]
    values: Floats = np.array(rows.quantiles(x, ((np.arange(_QUANTILES) + 0.5) / _QUANTILES).tolist()))
    distinct, places = np.unique(values, return_inverse=True)
    heights = margin.at(distinct).heights[places]
    for tail in _TAILS:
        # Every 5% only, so that neither value is one that few rows come near.
        inner = np.array([*range(tail, _QUANTILES - tail, _QUANTILES // 20), _QUANTILES - 1 - tail])
        if np.ptp(fits := heights[inner]) >= 2 * heights.std() * (1 - 1e-9):
            break
    turned = abs(fits[-1] - fits[0]) < _TELLING * np.ptp(fits)
    ends = sorted(values[inner[[fits.argmin(), fits.argmax()] if turned else [0, -1]]].tolist())
    low, high = (rounded(rows, name, end) for end in ends)
    return [low, high] if low < high else ends if ends[0] < ends[1] else [x.min(), x.max()]


def rounded(sample: Sample, name: str, value: float) -> float:
    """To the digits that a sentence shows, so that the figures are those of the values that it names."""
    low, high = sample.columns[name].min(), sample.columns[name].max()
    return float(np.clip(float(f"{value:.{within(value, low, high, 3).digits}g}"), low, high))
