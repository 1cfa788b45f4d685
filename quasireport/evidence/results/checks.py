"""The checks of a model's assumptions, each with a verdict and a remedy."""

import math
from dataclasses import dataclass
from typing import NamedTuple

import pandas as pd

from quasireport.families.checks import Check as Check
from quasireport.families.checks import Diagnostic as Diagnostic


class Inflation(NamedTuple):
    """A predictor's variance inflation. With several columns it is GVIF^(1/columns), which reads as a VIF does."""

    variable: str
    columns: int
    vif: float


class SharedTrend(NamedTuple):
    """Predictors that trend along with the response, so that the fit may be spurious."""

    variables: tuple[str, ...]
    changes: float
    """The correlation of the fitted changes from row to row with the actual ones."""
    unsupported: bool
    """Whether the rows are known to be a series, and its changes bear out no relation."""


@dataclass(frozen=True, kw_only=True)
class Diagnostics:
    checks: tuple[Diagnostic, ...]
    """Those that suit the family."""
    inflation: tuple[Inflation, ...]
    rows: int
    """Rows tested: all, but for those that a robust fit down-weighted."""
    time: str | None
    """The column that ordered the rows for autocorrelation. None means their order in the table."""
    skewness: float = math.nan
    excess_kurtosis: float = math.nan
    durbin_watson: float = math.nan
    shared_trend: SharedTrend | None = None

    def __getitem__(self, check: Check) -> Diagnostic:
        return {entry.check: entry for entry in self.checks}[check]

    @property
    def table(self) -> pd.DataFrame:
        columns = ["check", "statistic", "p", "size", "threshold", "verdict", "remedy"]
        rows = [(*(getattr(entry, name) for name in columns), entry.describe()) for entry in self.checks]
        return pd.DataFrame(rows, columns=[*columns, "description"]).set_index("check")

    @property
    def vif(self) -> pd.DataFrame:
        return pd.DataFrame(self.inflation, columns=list(Inflation._fields)).set_index("variable")
