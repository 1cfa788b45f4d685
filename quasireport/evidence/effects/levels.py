"""The adjusted mean of each level of a factor, and the differences between its levels by Tukey's method."""

import math
from collections.abc import Iterator, Sequence
from itertools import combinations
from typing import NamedTuple

import numpy as np

from quasireport.evidence.effects.associations import Association
from quasireport.evidence.effects.contrasts import NEVER_MEET, Given, LevelPairs, given_values
from quasireport.models.margins import Margin
from quasireport.models.model import Model
from quasireport.models.scales import Change
from quasireport.sample import Factor

# More than a few levels are compared with the reference alone, and more than many are left to the coefficients.
_FEW_LEVELS, _MANY_LEVELS = 8, 30


class LevelMean(NamedTuple):
    """The average prediction if every row had the level, with its 95% interval. The plots draw the same figures."""

    level: float | str
    rows: int
    estimate: float
    lower: float
    upper: float


class LevelDifference(NamedTuple):
    """On the model's `EffectScale`. The interval and p allow for all pairs of levels, listed or not."""

    start: float | str
    end: float | str
    given: Given
    change: Change
    p: float


class AdjustedLevels(NamedTuple):
    variable: str
    given: Given
    """Empty for all the rows, or else one value of a predictor that it interacts with."""
    means: tuple[LevelMean, ...]
    """Empty if the levels hardly overlap in a numeric predictor, since no row could then have each of them."""
    differences: tuple[LevelDifference, ...]


def adjust_levels(model: Model, associations: Sequence[Association]) -> Iterator[AdjustedLevels]:
    """For each factor and each number with two values: over all rows, and then within each of its partners."""
    for found in associations if model.design.rowwise else ():
        margin = model.margins[found.variable]
        if 1 < len(margin.levels) <= _MANY_LEVELS:
            tied = found.tied if isinstance(margin.column, Factor) else ()
            yield _adjusted(model, margin, tied)
            for other in (other for other in margin.partners if other not in found.tied):
                if max(len(margin.levels), len(within := margin.within(other))) <= _FEW_LEVELS:
                    yield from (_adjusted(model, each, tied) for each in within.values())


def _adjusted(model: Model, margin: Margin, tied: tuple[str, ...]) -> AdjustedLevels:
    values, pairs, sample = margin.levels, LevelPairs(model, margin, tied), model.sample
    grid, count, differences = margin.at(values), len(values), []
    for start, end in combinations(range(count), 2) if count <= _FEW_LEVELS else ((0, end) for end in range(1, count)):
        own, places = (pairs.grid(start, end), (0, 1)) if pairs.ranges else (grid, (start, end))
        change = own.change(*places, among=count) if own else NEVER_MEET
        p = own.difference(*places, among=count).p if own else math.nan
        ends = margin.shown(values[start]), margin.shown(values[end])
        differences.append(LevelDifference(*ends, given_values(model, (own or grid).margin), change, p))
    counted = np.ones(len(sample)) if sample.frequencies is None else sample.frequencies
    for name, value in margin.given.items():
        counted = counted * (sample.columns[name] == value)
    means = [
        LevelMean(margin.shown(value), round(counted[margin.observed == value].sum()), *figures)
        for value, figures in zip(values, [] if pairs.ranges else grid.band.T.tolist(), strict=False)
    ]
    return AdjustedLevels(margin.column.name, given_values(model, margin), tuple(means), tuple(differences))
