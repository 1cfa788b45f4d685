"""The sample: the rows and columns used, and an account of those that were not."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, fields, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
import pandas as pd

from quasireport.arrays import Bools, Floats, Ints
from quasireport.curves.transforms import IDENTITY, Power
from quasireport.language import Language
from quasireport.sample.account import LeftOut, Notice, RemovedRows
from quasireport.sample.dependence import Dependence
from quasireport.sample.options import Column
from quasireport.sample.outcomes import Outcomes
from quasireport.sample.table import Table
from quasireport.tables import Reading, parse_numbers, reading_of

if TYPE_CHECKING:
    from quasireport.kinds import DataKind

Columns = Mapping[str, Any]
"""Rows of data by column name: floats for a numeric predictor, level codes for a factor."""


@dataclass(frozen=True)
class Response:
    """The response column, and the scale that it is modelled on: transform(y + shift)."""

    name: str
    transform: Power = IDENTITY
    shift: float = 0.0
    derived: bool = False
    """Whether `name` is no column but an expression, as 'cost / fuel' is for the left side np.log(cost / fuel)."""
    outcomes: Outcomes | None = field(default=None, compare=False)
    """Of a yes/no response, which is coded 0 and 1."""

    @property
    def transformed(self) -> bool:
        return self.transform != IDENTITY

    def modelled(self, observed: Floats) -> Floats:
        return self.transform(observed + self.shift) if self.transformed else observed

    def original(self, values: Floats) -> Floats:
        """Values on the model's scale, taken back to the column's own."""
        return self.transform.inverse(values) - self.shift if self.transformed else values

    def log_slopes(self, observed: Floats) -> Floats:
        """Of the transform, in size. A zero has no finite slope under a root, so it takes that of a value near it."""
        moved = observed + self.shift
        return np.log(np.abs(self.transform.derivative(np.maximum(moved, moved[moved > 0].min() / 4))))


class Companion(NamedTuple):
    """A column without which an outcome means nothing, such as the exposure of a count."""

    name: str
    values: Floats

    def take(self, positions: Ints) -> "Companion":
        return Companion(self.name, self.values[positions])


class Outcome(NamedTuple):
    """What a family reads from every row of a table. A row with a NaN in any of these columns is removed."""

    response: Response
    observed: Floats
    companions: Mapping[str, Companion] = {}


@dataclass(frozen=True)
class Numeric:
    name: str
    low: float
    high: float
    two_valued: bool = False


@dataclass(frozen=True)
class Factor:
    """A categorical predictor. Its first level is the reference."""

    name: str
    levels: tuple[str, ...]
    values: tuple[Any, ...] = field(default=(), compare=False)
    """The levels as the analyst's data frame holds them."""
    aliased: tuple[str, ...] = ()
    """Further levels, which the predictors `aliased_by` determine. They are coded like the reference."""
    aliased_values: tuple[Any, ...] = field(default=(), compare=False)
    aliased_by: tuple[str, ...] = field(default=(), compare=False)
    aliased_rows: int = field(default=0, compare=False)
    ordered: bool = field(default=False, compare=False)

    @property
    def reference(self) -> str:
        return self.levels[0]


@dataclass(frozen=True, eq=False, repr=False)
class Sample:
    """Complete rows, as arrays of one length. Every model of a study is fitted on one sample."""

    table: Table
    rows: Ints
    """Each row's number in the table, from 1. Rows that one line stands for share its number."""
    response: Response
    observed: Floats
    """The response in its own units."""
    y: Floats
    """The response on the model's scale."""
    numeric: tuple[Numeric, ...]
    factors: tuple[Factor, ...]
    columns: Columns
    options: Mapping[str, Column]
    weights_name: str | None = None
    """The column of precisions."""
    weights: Floats | None = None
    """What a fit weighs each row by: the product of its precision, its frequency and its sampling weight."""
    frequencies: Floats | None = None
    """Only where they add up to too many rows to repeat. Otherwise the rows themselves are repeated."""
    sampling_weights: Floats | None = None
    """Scaled to add up to the effective sample size."""
    companions: Mapping[str, Companion] = field(default_factory=dict)
    """The outcome's further columns, each under the name of the option that gives it."""
    dependence: Dependence = field(default_factory=Dependence)
    removed: tuple[RemovedRows, ...] = ()
    gaps: Mapping[str, int] = field(default_factory=dict)
    """For predictors that nobody named: in how many rows each is empty that could otherwise be used."""
    left_out: tuple[LeftOut, ...] = ()
    notices: tuple[Notice, ...] = ()
    kinds: "tuple[DataKind, ...] | None" = None
    """What kinds of data the table holds. A formula's table is looked over only when `Model.kinds` is read."""

    def __len__(self) -> int:
        return len(self.rows)

    def __repr__(self) -> str:
        return f"<Sample of {self.size:,} rows: {self.response.name} on {', '.join(self.predictors)}>"

    @property
    def rows_read(self) -> int:
        return self.table.count()

    @cached_property
    def size(self) -> int:
        """The number of rows that were observed, as a document and the degrees of freedom count them."""
        return len(self) if self.frequencies is None else round(self.frequencies.sum())

    @cached_property
    def effective_size(self) -> int:
        """The n of a likelihood and its criteria: so many rows of a simple random sample would say as much."""
        return len(self) if self.multiplicity is None else max(round(self.multiplicity.sum()), 2)

    @cached_property
    def multiplicity(self) -> Floats | None:
        """How many rows each one counts as, in a likelihood or an average over the population. None means one."""
        if self.frequencies is None or self.sampling_weights is None:
            return self.sampling_weights if self.frequencies is None else self.frequencies
        return self.frequencies * self.sampling_weights

    @property
    def precisions(self) -> Floats:
        """The weights that say how small a row's error is. Ones if there are none."""
        return self.row_weights if self.multiplicity is None else self.row_weights / self.multiplicity

    @property
    def weight_columns(self) -> dict[str, str]:
        """By the name of the option that gave each."""
        preparation = self.table.preparation
        names = {"frequencies": preparation.frequencies_name, "sampling_weights": preparation.sampling_weights_name}
        return {kind: name for kind, name in {"weights": self.weights_name, **names}.items() if name is not None}

    def total(self, values: Floats) -> float:
        """The sum over the rows, each as often as it counts."""
        return float(values.sum() if self.multiplicity is None else self.multiplicity @ values)

    def average(self, values: Floats) -> float:
        """The mean over the rows, each as often as it counts."""
        return float(np.average(values, weights=self.multiplicity))

    def quantiles(self, values: Floats, shares: Sequence[float]) -> list[float]:
        """Values that occur, with each row as often as it counts."""
        if self.multiplicity is None:
            return np.quantile(values, shares, method="nearest").tolist()
        return np.quantile(values, shares, method="inverted_cdf", weights=self.multiplicity).tolist()

    def lines(self, positions: Ints | Bools) -> tuple[int, ...]:
        """The numbers of these rows in the table. A line that stands for several rows is named once."""
        return tuple(dict.fromkeys(self.rows[positions].tolist()))

    def describe_removals(self, t: Language | None = None) -> str:
        return "; ".join(entry.describe(t) for entry in self.table.preparation.filters + self.removed)

    def rows_lost_to(self, column: str) -> int:
        return sum(entry.count for entry in self.removed if entry.column == column)

    @property
    def predictors(self) -> list[str]:
        """Numeric predictors, then factors."""
        return [column.name for column in self.numeric] + [factor.name for factor in self.factors]

    @cached_property
    def reading(self) -> Reading | None:
        """How the file was read, if the data came from `read_table`."""
        return reading_of(self.table.frame)

    @property
    def missing_codes(self) -> tuple[float, ...]:
        """The numbers that the analyst declared to mean a missing value."""
        markers = self.reading.options.get("na") if self.reading else None
        return tuple(code for code in parse_numbers(pd.Series(markers))[0].tolist() if code == code) if markers else ()

    @property
    def exposure_name(self) -> str | None:
        return self.companions["exposure"].name if "exposure" in self.companions else None

    @property
    def exposure(self) -> Floats | None:
        return self.companions["exposure"].values if "exposure" in self.companions else None

    @cached_property
    def offset(self) -> Floats | float:
        """What the exposure adds to the logarithm of each row's expected count."""
        return 0.0 if self.exposure is None else np.log(self.exposure)

    @cached_property
    def median_response(self) -> float:
        """In the response's own units."""
        return float(np.median(self.observed)) if self.multiplicity is None else self.quantiles(self.observed, [0.5])[0]

    @cached_property
    def y_mean(self) -> float:
        return float(np.average(self.y, weights=self.weights))

    @cached_property
    def y_variation(self) -> float:
        """The total sum of squares about the mean."""
        return self._sum_of_squares(self.y - self.y_mean)

    @cached_property
    def rounding_rss(self) -> float:
        """A residual sum of squares this small is rounding: the fit is perfect."""
        return 1e-29 * self._sum_of_squares(self.y) + 1e-24 * self.y_variation

    def _sum_of_squares(self, values: Floats) -> float:
        return float(values @ (values if self.weights is None else values * self.weights))

    @cached_property
    def log_weights(self) -> float:
        """The sum of the precisions' logarithms, which a weighted likelihood includes."""
        return 0.0 if self.weights is None else self.total(np.log(self.precisions))

    @cached_property
    def log_jacobian(self) -> float:
        """Added to a log-likelihood on the model's scale, this gives the one of the response as observed."""
        if not self.response.transformed:
            return 0.0
        with np.errstate(divide="ignore"):
            slopes = self.response.transform.derivative(self.observed + self.response.shift)
            total = self.total(np.log(np.abs(slopes)))
        return total if np.isfinite(total) else np.nan

    @property
    def data(self) -> pd.DataFrame:
        """The rows used, as they stand in the analyst's table, with any derived columns."""
        return self.table.frame.iloc[self.rows - 1]

    def label(self, name: str) -> str:
        return self.options.get(name, Column()).label or (self.reading.labels if self.reading else {}).get(name, name)

    def unit(self, name: str) -> str | None:
        """The analyst's, or else the one that the file gave."""
        return self.options.get(name, Column()).unit or (self.reading.units.get(name) if self.reading else None)

    def is_percentage(self, name: str) -> bool:
        """Whether the file wrote 12% for what the column holds as 0.12, so that a percentage point is 0.01."""
        return self.reading is not None and name in self.reading.percentages

    @property
    def row_weights(self) -> Floats:
        """Ones if there are no weights."""
        return np.ones(len(self)) if self.weights is None else self.weights

    @property
    def mean_weight(self) -> float:
        return 1.0 if self.weights is None else float(self.weights.mean())

    def slice(self, rows: slice | Ints) -> Columns:
        return {name: values[rows] for name, values in self.columns.items()}

    def take(self, positions: Ints) -> "Sample":
        """Some of the rows. Ranges and levels stay those of the whole sample, so that slopes remain comparable."""
        arrays = {each.name: getattr(self, each.name) for each in fields(self)}
        taken: Any = {name: values[positions] for name, values in arrays.items() if isinstance(values, np.ndarray)}
        taken["companions"] = {role: column.take(positions) for role, column in self.companions.items()}
        return replace(self, columns=self.slice(positions), dependence=self.dependence.take(positions), **taken)

    def thinned(self, most: int) -> "Sample":
        """At most this many rows, evenly spaced."""
        return self.take(np.linspace(0, len(self) - 1, min(len(self), most)).astype(np.int64))

    def on_scale(self, response: Response) -> "Sample":
        """The same rows, with the response transformed in another way."""
        return (
            self if response == self.response else replace(self, response=response, y=response.modelled(self.observed))
        )

    def weighted_by(self, weights: Floats | None) -> "Sample":
        """With its own weights multiplied by these."""
        if weights is None:
            return self
        return replace(self, weights=weights if self.weights is None else weights * self.weights)

    def is_whole(self, name: str) -> bool:
        return bool((self.columns[name] % 1 == 0).all())

    def middle(self, name: str) -> tuple[float, float]:
        """The middle half of a numeric predictor's values or, if that is all one value, the least range that is not."""
        x = self.columns[name]
        for tail in (0.25, 0.1, 0.05, 0.01, 0.0):
            low, high = self.quantiles(x, [tail, 1 - tail])
            if low < high:
                break
        return low, high
