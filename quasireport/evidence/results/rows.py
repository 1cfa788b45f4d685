"""What single rows, and small groups of them, do to the model."""

from dataclasses import dataclass
from typing import Literal, NamedTuple

import pandas as pd

from quasireport.arrays import Floats, Ints
from quasireport.models.model import Model

Decides = Literal["direction", "curvature", "choice", "coefficients"]
"""What goes when the rows go.

- `direction`: a slope changes sign, or a curve bends the other way. See `reversals`.
- `curvature`: the most accurate model loses three quarters or more of its lead in AIC over the linear one.
- `choice`: the rule chooses other transforms. See `choice_without`.
- `coefficients`: the coefficients move by a Cook's distance above 1.
"""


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
    """√|studentised|, for the scale–location plot."""
    leverage: Floats
    cooks_distance: Floats
    """Of least squares, as is the leverage."""

    @property
    def table(self) -> pd.DataFrame:
        return pd.DataFrame(vars(self)).rename(columns={"rows": "row"}).set_index("row")


class Trend(NamedTuple):
    """Means within bins of the fitted values, over all rows: guide lines for the plots. Empty for a few rows."""

    fitted: Floats
    residual: Floats
    spread: Floats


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
