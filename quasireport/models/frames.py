"""A model's slopes, as data frames with fixed columns."""

import math
from collections.abc import Iterable, Mapping

import numpy as np
import pandas as pd

from quasireport.families.fit import Estimate
from quasireport.models.effects import ConditionalEffect, Effect
from quasireport.sample import Response

_NO_ESTIMATE = Estimate(*[math.nan] * 6)
_SLOPE = ["slope", *Estimate._fields[1:]]


def slopes_frame(effects: Mapping[str, Effect], response: Response, original: list[float]) -> pd.DataFrame:
    table = pd.DataFrame(
        [
            (
                e.transform,
                e.nonlinearity,
                e.arc_nonlinearity,
                *(e.slope or _NO_ESTIMATE),
                *e.local_slopes,
                e.low,
                e.high,
            )
            for e in effects.values()
        ],
        index=pd.Index(list(effects), name="variable"),
        columns=["transform", "nonlinearity", "arc_nonlinearity", *_SLOPE, "local_min", "local_max", "low", "high"],
    )
    if response.transformed:
        table["original_slope"] = original
    if response.transform.power == 0:
        with np.errstate(over="ignore"):
            for source, name in (("slope", "percent"), ("lower", "percent_lower"), ("upper", "percent_upper")):
                table[name] = 100 * (response.transform.inverse(table[source].to_numpy(float)) - 1)
    return table


def pieces_frame(effects: Mapping[str, Effect]) -> pd.DataFrame:
    rows = [(name, *piece[:3], *piece.slope) for name, effect in effects.items() for piece in effect.pieces]
    return pd.DataFrame(rows, columns=["variable", "low", "high", "nonlinearity", *_SLOPE])


def conditional_frame(effects: Iterable[ConditionalEffect]) -> pd.DataFrame:
    rows = [(e.variable, other, at, p.low, p.high, *p.slope) for e, other, at in effects for p in e.pieces]
    return pd.DataFrame(rows, columns=["variable", "other", "at", "low", "high", *_SLOPE])
