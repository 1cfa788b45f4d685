"""Each row's leverage, Cook's distance and studentised residual."""

from dataclasses import dataclass
from typing import Literal, NamedTuple

import numpy as np
import pandas as pd
from scipy.special import ndtri, stdtrit

from quasireport.arrays import Floats, Ints
from quasireport.evidence.thresholds import COOKS_LIMIT
from quasireport.families.common.projection import Projection
from quasireport.models.model import Model

Decides = Literal["direction", "curvature", "choice", "coefficients"]
"""What goes when the rows go.

- `direction`: a slope changes sign, or a curve bends the other way. See `reversals`.
- `curvature`: the most accurate model loses three quarters or more of its lead in AIC over the linear one.
- `choice`: the rule chooses other transforms. See `choice_without`.
- `coefficients`: the coefficients move by a Cook's distance above 1.
"""

_NOTABLE = 10
_PLOTTED = 2_000
_EXTREMES = 60
_BINS = 20
_ROWS_PER_BIN = 15


class Reversal(NamedTuple):
    variable: str
    what: Literal["slope", "bend"]
    before: float
    after: float
    """The chord's slope, or how far the middle of the curve lies below its chord (positive for a U)."""


@dataclass(frozen=True, eq=False, kw_only=True)
class DecisiveRows:
    rows: tuple[int, ...]
    """Numbers in the table, from 1."""
    decides: Decides
    variables: tuple[str, ...]
    """The predictors concerned, the most affected first."""
    masked: bool
    """Whether deleting these rows one at a time would miss the effect."""
    distance: float
    """Cook's distance of the rows together."""
    without: Model
    """The same terms, fitted without the rows. Its ranges are still those of the whole sample."""
    choice_without: Model | None = None
    """What the rule chooses without the rows. None without a contest, or for an analyst's pick."""
    reversals: tuple[Reversal, ...] = ()
    lead: float | None = None
    lead_without: float | None = None
    """For `curvature`: the most accurate model's lead in AIC over the linear one, searched again without the rows."""
    shared_value: float | None = None
    """If these are the only rows with some value of the first of `variables`, that value."""


@dataclass(frozen=True, eq=False, kw_only=True)
class Points:
    """Arrays of one length. Residuals are weighted, and a row that alone decides a coefficient has NaNs."""

    rows: Ints
    fitted: Floats
    residual: Floats
    studentised: Floats
    """Externally. For a robust fit, the residual over the robust scale. Through a link, the quantile residual."""
    quantile: Floats
    """The normal quantile of the studentised residual's rank among all rows, for the Q–Q plot."""
    spread: Floats
    """√|studentised|, for a scale–location plot."""
    leverage: Floats
    cooks_distance: Floats
    """Of least squares, as is the leverage."""

    @property
    def table(self) -> pd.DataFrame:
        return pd.DataFrame(vars(self)).rename(columns={"rows": "row"}).set_index("row")


class Trend(NamedTuple):
    """Means within bins of the fitted values, over all rows, for the residuals' plot. Empty for a few rows."""

    fitted: Floats
    residual: Floats


@dataclass(frozen=True, eq=False, kw_only=True)
class Influence:
    points: Points
    """Every row."""
    plotted: Points
    """Every row or, in a large sample, the extremes and a seeded sample of the rest."""
    trend: Trend
    notable: Points
    """Up to ten rows past one of the limits below, by falling Cook's distance."""
    leverage_limit: float
    cooks_limit: float
    outlier_limit: float
    """The studentised residual that normal errors pass in 5% of samples of this size (Bonferroni)."""
    outliers: tuple[int, ...]
    sole_rows: tuple[int, ...]
    """Rows with leverage 1, such as the only row of a level."""
    decisive: tuple[DecisiveRows, ...]

    @property
    def table(self) -> pd.DataFrame:
        """By row number: the measures of `Points`."""
        return self.points.table

    @property
    def decisive_table(self) -> pd.DataFrame:
        columns = ["rows", "decides", "variables", "masked", "distance", "lead", "lead_without"]
        rows = [
            (*(getattr(entry, name) for name in columns), entry.choice_without and entry.choice_without.formula)
            for entry in self.decisive
        ]
        return pd.DataFrame(rows, columns=[*columns, "choice_without"])


def measure_rows(model: Model, plain: Projection) -> Points:
    """`plain` is the model's design on its working rows."""
    leverage, df = plain.columns.leverage, plain.df_resid
    fitted, residual, studentised = model.estimator.residuals(model.solution, plain, model.fit.variance)
    with np.errstate(all="ignore"):
        cooks = plain.loo_residuals**2 * leverage * df / plain.rss / (len(leverage) - df)
    return Points(
        rows=model.sample.rows,
        fitted=fitted,
        residual=residual,
        studentised=studentised,
        quantile=_normal_quantiles(studentised, model.sample.multiplicity),
        spread=np.sqrt(np.abs(studentised)),
        leverage=leverage,
        cooks_distance=cooks,
    )


def outlier_limit(plain: Projection) -> float:
    return float(-stdtrit(plain.df_resid - 1, 0.025 / len(plain.residuals)))


def summarise_influence(points: Points, plain: Projection, decisive: tuple[DecisiveRows, ...], seed: int) -> Influence:
    leverage_limit = min(3 * len(plain.columns.triangle) / len(points.rows), 0.9)
    outlying = np.abs(points.studentised) > outlier_limit(plain)
    flagged = np.flatnonzero(outlying | (points.leverage > leverage_limit) | (points.cooks_distance > COOKS_LIMIT))
    flagged = flagged[np.unique(points.rows[flagged], return_index=True)[1]]  # one row of each line
    notable = flagged[largest(points.cooks_distance[flagged], _NOTABLE)]
    outliers = largest(np.abs(points.studentised), int(outlying.sum()))
    named = np.flatnonzero(np.isin(points.rows, [row for entry in decisive for row in entry.rows]))
    return Influence(
        points=points,
        plotted=_thinned(points, np.concatenate([notable, named]), seed),
        trend=_trend(points),
        notable=_at(points, notable),
        leverage_limit=leverage_limit,
        cooks_limit=COOKS_LIMIT,
        outlier_limit=outlier_limit(plain),
        outliers=tuple(dict.fromkeys(points.rows[outliers].tolist())),
        sole_rows=tuple(points.rows[plain.columns.sole].tolist()),
        decisive=decisive,
    )


def largest(values: Floats, count: int) -> Ints:
    """The positions of the largest values, largest first. NaN comes last."""
    top = np.sort(np.argpartition(-values, count)[:count]) if count < len(values) else np.arange(len(values))
    return top[np.argsort(-values[top], kind="stable")]


def _normal_quantiles(values: Floats, multiplicity: Floats | None) -> Floats:
    """At the plotting positions of R's `qqnorm`, with each row as often as it counts."""
    count = int(np.count_nonzero(~np.isnan(values)))
    offset = 3 / 8 if count <= 10 else 1 / 2
    quantiles, order = np.full(len(values), np.nan), np.argsort(values)[:count]
    steps = np.ones(count) if multiplicity is None else multiplicity[order] / multiplicity[order].mean()
    quantiles[order] = ndtri((steps.cumsum() + (1 - steps) / 2 - offset) / (count + 1 - 2 * offset))
    return quantiles


def _at(points: Points, positions: Ints) -> Points:
    return Points(**{name: values[positions] for name, values in vars(points).items()})


def _thinned(points: Points, required: Ints, seed: int) -> Points:
    if len(points.rows) <= _PLOTTED:
        return points
    signed = [sign * values for values in (points.fitted, points.studentised) for sign in (1, -1)]
    extremes = [largest(values, _EXTREMES) for values in (*signed, points.leverage, points.cooks_distance)]
    # Even steps along the Q–Q line, which a random sample would leave with gaps in the tails.
    along = np.unique(np.nan_to_num(points.quantile * 40).astype(np.int16), return_index=True)[1]
    rest = np.random.default_rng(seed).choice(len(points.rows), _PLOTTED - 6 * _EXTREMES - len(along), replace=False)
    return _at(points, np.unique(np.concatenate([required, *extremes, along, rest])))


def _trend(points: Points) -> Trend:
    usable = np.flatnonzero(np.isfinite(points.studentised))
    bins = min(_BINS, len(usable) // _ROWS_PER_BIN)
    parts = np.array_split(usable[np.argsort(points.fitted[usable])], bins) if bins >= 3 else []
    return Trend(*(np.array([getattr(points, name)[part].mean() for part in parts]) for name in Trend._fields))
