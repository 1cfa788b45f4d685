"""What a saved result keeps of its rows, so that new ones can be set against them: summaries, and never a row."""

import math
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from quasireport.arrays import Floats, ratio, variances_of
from quasireport.models.prediction import Predictor
from quasireport.sample import Factor, Sample
from quasireport.terms.design import predictor_names

# Far from the fitted rows a model expects large errors of itself, but its review promised nothing of the kind. So
# extrapolation may add only these shares of the error variance: to that of a row, and to that of the mean.
_ALLOWED_A_ROW, _ALLOWED_THE_MEAN = 0.25, 0.06
_WEIGHTING = ("frequencies", "sampling_weights")


class ErrorSummary(NamedTuple):
    """A model's errors on some rows, on its own scale. Standard errors respect groups and times."""

    mean: float
    mean_std_error: float
    variance_ratio: float
    """The squared errors, over what the model expects of them."""
    kurtosis: float
    """3 for independent normal errors. Heavy tails and dependence raise it, as both make a variance less certain."""
    units: int
    """Rows, or sets of rows, that are independent."""
    fit_variance: float
    """What the uncertainty of the coefficients adds to that of the mean."""
    expected: float
    """The size that the model expects of an error."""
    least_kurtosis: float = 1.0
    """What the errors of the groups' effects imply, since each is shared by all of a group's rows."""

    @classmethod
    def of(cls, predictor: Predictor, sample: Sample, *, fitted: bool) -> "ErrorSummary":
        """`fitted` says that these are the model's own rows, whose errors are smaller than those of new ones."""
        errors, variances, gradients = predictor.errors(sample)
        # A group's effect was fitted to its own rows, and so takes from their errors what it adds to a new row's.
        weights, shared = sample.row_weights, predictor.of_groups(sample)[1]
        variances = variances - shared if fitted else variances + shared
        noise, df = float(np.average(variances, weights=weights)), predictor.df_resid
        if fitted:
            variances = variances * df / sample.size
        else:
            spread = variances_of(gradients, predictor.covariance)
            allowed = noise * (_ALLOWED_A_ROW + len(predictor.params) / df)
            variances = variances + spread * min(1.0, allowed / (float(np.average(spread, weights=weights)) or 1.0))
        clusters, gradient = sample.dependence.clusters, np.average(gradients, axis=0, weights=weights)
        size, size_error = ratio(weights * errors**2, weights * variances, clusters)
        fellows = 0 if clusters is None else np.bincount(clusters)[clusters] - 1
        return cls(
            *ratio(weights * errors, weights, clusters),
            variance_ratio=size,
            kurtosis=1 + len(sample) * (size_error / size) ** 2 if size > 0 else 3.0,
            units=len(sample) if clusters is None else len(np.unique(clusters)),
            fit_variance=min(float(gradient @ predictor.covariance @ gradient), noise * (_ALLOWED_THE_MEAN + 1 / df)),
            expected=math.sqrt(np.average(variances, weights=weights)),
            least_kurtosis=1 + 2 * float(np.mean(1 + fellows * (shared / variances) ** 2)) if np.any(shared) else 1.0,
        )


@dataclass(frozen=True, kw_only=True)
class TrainingSummary:
    rmse: float
    """In the response's own units, on the fitted rows."""
    errors: ErrorSummary
    response: tuple[float, float]
    numeric: dict[str, tuple[float, float]]
    """Both hold a mean and a standard deviation."""
    shares: dict[str, list[float]]
    """Of each factor's levels."""
    groups: str | None
    time: str | None
    weighting: dict[str, str]
    """The columns of any frequencies and sampling weights, by option."""
    labels: dict[str, str]
    units: dict[str, str]

    @classmethod
    def of(cls, predictor: Predictor, sample: Sample, means: Floats) -> "TrainingSummary":
        design, columns = predictor.design, sample.columns
        names = [sample.response.name, *predictor_names(design)]
        predicted = sample.take(np.flatnonzero(~np.isnan(means))) if np.isnan(means).any() else sample
        observed, expected = predictor.family.outcomes(sample, means)
        return cls(
            rmse=math.sqrt(predicted.average((observed - expected)[~np.isnan(means)] ** 2)),
            errors=ErrorSummary.of(predictor, sample, fitted=True),
            response=moments(sample, observed),
            numeric={column.name: moments(sample, columns[column.name]) for column in design.numeric},
            shares={f.name: level_shares(sample, f).tolist() for f in design.factors},
            groups=sample.dependence.groups_name,
            time=sample.dependence.time_name,
            weighting={kind: name for kind, name in sample.weight_columns.items() if kind in _WEIGHTING},
            labels={name: sample.label(name) for name in names if sample.label(name) != name},
            units={name: unit for name in names if (unit := sample.unit(name))},
        )

    def record(self) -> dict[str, Any]:
        return {**vars(self), "errors": self.errors._asdict()}

    @classmethod
    def from_record(cls, record: dict[str, Any], predictor: Predictor) -> "TrainingSummary":
        """A null figure is unknown, and becomes NaN. A damaged record raises ValueError, TypeError or LookupError."""

        def number(value: Any) -> float:
            return math.nan if value is None else float(value)

        def pair(values: Any) -> tuple[float, float]:
            mean, deviation = map(number, values)
            return mean, deviation

        errors = {name: number(value) for name, value in dict(record["errors"]).items()}
        design, weighting = predictor.design, dict(record.get("weighting", {}))
        return cls(
            rmse=number(record["rmse"]),
            errors=ErrorSummary(**errors),  # type: ignore[arg-type]
            response=pair(record["response"]),
            numeric={column.name: pair(record["numeric"][column.name]) for column in design.numeric},
            shares={
                factor.name: np.array(record["shares"][factor.name], float).reshape(len(factor.levels)).tolist()
                for factor in design.factors
            },
            groups=record["groups"] and str(record["groups"]),
            time=record["time"] and str(record["time"]),
            weighting={kind: str(weighting[kind]) for kind in _WEIGHTING if kind in weighting},
            labels={name: str(text) for name, text in dict(record["labels"]).items()},
            units={name: str(text) for name, text in dict(record["units"]).items()},
        )


def moments(sample: Sample, values: Floats) -> tuple[float, float]:
    """The mean and standard deviation of values that belong to the sample's rows."""
    size = float(np.abs(values).max()) or 1.0  # the square of a value in extreme units could overflow
    mean = sample.average(values)
    return mean, size * math.sqrt(sample.average(((values - mean) / size) ** 2))


def level_shares(sample: Sample, factor: Factor) -> Floats:
    totals = np.bincount(sample.columns[factor.name], sample.multiplicity, len(factor.levels))
    return totals / totals.sum()
