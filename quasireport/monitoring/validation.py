"""The entry point, and the result of a validation on new rows."""

import math
import os
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Unpack, get_args

import numpy as np
import pandas as pd
from scipy.special import logit

from quasireport import saved
from quasireport.arrays import Floats
from quasireport.evidence.findings import ModelVerdict, Severity, verdict_of
from quasireport.families.common.calibration import Calibration
from quasireport.models.model import Model
from quasireport.models.prediction import Predictor
from quasireport.models.training import ErrorSummary, moments
from quasireport.monitoring.changes import FEW_ROWS, AtNewLevel, at_new_level, changes
from quasireport.monitoring.checks import PerformanceCheck, check_bias, check_coverage, check_error
from quasireport.monitoring.drift import Drift, measure_drift
from quasireport.monitoring.new_rows import NewRows, read_new_rows
from quasireport.monitoring.reference import COVERAGE, ReferencePerformance
from quasireport.monitoring.refit import SlopeChange, compare_slopes
from quasireport.monitoring.signals import Signal
from quasireport.options import FitOptions, ValidateOptions, checked, takes
from quasireport.sample import Response, Sample
from quasireport.threads import one_blas_thread
from quasireport.version import __version__

FIGURES = ("rows_used", "rmse", "mae", "bias", "r2", "coverage")
# A failed check is serious only below this p-value, and with errors or a rate's odds this many times off.
_SERIOUS_P, _FAR_ERROR, _FAR_ODDS = 0.001, 1.5, 2.0
# The share of unpredictable rows that is a caution, and the `error_ratio` that is noted though no check fails.
_BEYOND_REACH, _LARGER = 0.1, 1.3


@takes(ValidateOptions)
def validate(
    model: Model | Predictor | ReferencePerformance | str | os.PathLike[str],
    data: Any,
    **options: Unpack[ValidateOptions],
) -> "ExternalValidation":
    """Set a model's errors on new rows against what its review promised.

    Args:
        model: A model, a loaded result, or the path of a saved one.
        data: A pandas or Polars DataFrame that has the outcomes too.
    """
    reference = model if isinstance(model, ReferencePerformance) else ReferencePerformance.of(model)
    given = checked(ValidateOptions, options)
    with one_blas_thread():
        rows = read_new_rows(reference, data, checked(FitOptions, given))
    known = ~rows.predictions["flag"].str.contains("new group: ").to_numpy(bool)
    return ExternalValidation(reference.with_known_groups(rows.sample.average(known)), rows)


@dataclass(frozen=True, eq=False, repr=False)
class ExternalValidation:
    """Make one with `quasireport.validate`. The figures ignore precisions, and are in the response's own units."""

    reference: ReferencePerformance
    new_rows: NewRows

    def __repr__(self) -> str:
        figures = f"RMSE {self.rmse:.4g}, bias {self.bias:.4g}, R² {self.r2:.3f}"
        return f"<Validation on {self.rows_used:,} rows, {self.verdict}: {figures}>"

    @property
    def sample(self) -> Sample:
        return self.new_rows.sample

    @property
    def predictions(self) -> pd.DataFrame:
        """By row number: what `predict` gives, and the `actual` outcome."""
        return self.new_rows.predictions

    @property
    def rows_used(self) -> int:
        return self.sample.size

    @cached_property
    def outcomes(self) -> tuple[Floats, Floats]:
        """What happened in each row, and what the model expected of it."""
        return self.reference.predictor.family.outcomes(self.sample, self.predictions["prediction"].to_numpy())

    @cached_property
    def _errors(self) -> Floats:
        return self.outcomes[0] - self.outcomes[1]

    @property
    def rmse(self) -> float:
        return math.hypot(*moments(self.sample, self._errors))

    @property
    def mae(self) -> float:
        return self.sample.average(np.abs(self._errors))

    @property
    def bias(self) -> float:
        """The mean of actual − predicted."""
        return self.sample.average(self._errors)

    @property
    def means(self) -> tuple[float, float]:
        """The actual one, and the predicted."""
        return self.sample.average(self.outcomes[0]), self.sample.average(self.outcomes[1])

    @property
    def ratio(self) -> float:
        return self.means[0] / (self.means[1] or math.nan)

    @property
    def is_rate(self) -> bool:
        return self.reference.predictor.family.probability

    @property
    def quotes_mae(self) -> bool:
        """Whether the review led with its average miss."""
        return not (math.isnan(self.coverage) or math.isnan(self.reference.mae))

    @property
    def error_ratio(self) -> float:
        """The error that the verdict quotes, over that of the review."""
        reference = self.reference
        error, promised = (self.mae, reference.mae) if self.quotes_mae else (self.rmse, reference.rmse)
        return error / (promised or math.nan)

    @property
    def r2(self) -> float:
        """Against the new rows' own mean."""
        observed = self.outcomes[0]
        return 1 - (self.rmse / moments(self.sample, observed)[1]) ** 2 if np.ptp(observed) else math.nan

    @cached_property
    def explained(self) -> float:
        """The counterpart of the promised R²: with the review's loss, weights and scale."""
        reference, predictor, sample = self.reference, self.reference.predictor, self.on_scale
        if reference.reviewed is None:
            return self.r2
        if reference.reviewed.rescaled:
            sample, eta = self.sample.on_scale(Response(sample.response.name)), self.outcomes[1]
        else:
            eta = predictor.eta(sample)
        if len(np.unique(sample.y)) < 2:
            return math.nan
        return float(1 - predictor.family.row_losses(sample, eta).sum() / predictor.family.null_deviance(sample))

    @cached_property
    def covered(self) -> Any:
        return self.predictions["actual"].between(self.predictions["lower"], self.predictions["upper"]).to_numpy()

    @property
    def coverage(self) -> float:
        """The share of outcomes within their 95% intervals. NaN if those are for a probability or for odds."""
        none = self.reference.predictor.family.probability or self.sample.response.outcomes
        return math.nan if none else self.sample.average(self.covered)

    @cached_property
    def on_scale(self) -> Sample:
        """The rows whose outcome the model's scale can take, as ln cannot take 0, nor a count 1.5."""
        return self.sample.take(np.flatnonzero(np.isfinite(self.sample.y)))

    @cached_property
    def calibration(self) -> Calibration | None:
        """For a yes/no response or a count: the deviance, any log loss and AUC, and outcomes by prediction."""
        predictor, sample = self.reference.predictor, self.on_scale
        return predictor.family.calibration(sample, predictor.eta(sample), predictor.variance) if len(sample) else None

    @cached_property
    def drifts(self) -> tuple[Drift, ...]:
        return tuple(measure_drift(self.reference, self.new_rows))

    @cached_property
    @one_blas_thread()
    def slope_changes(self) -> tuple[SlopeChange, ...]:
        """Beyond what a shift of level explains."""
        if self.new_level:
            return tuple(self.new_level.slopes)
        return tuple(compare_slopes(self.reference, self.on_scale)) if len(self.on_scale) else ()

    @cached_property
    @one_blas_thread()
    def new_level(self) -> AtNewLevel | None:
        """None unless the level has shifted."""
        shifted = (bias := self._error_checks.get("bias")) and bias.failed
        return at_new_level(self.reference, self.on_scale, self.ratio) if shifted else None

    @property
    def drift(self) -> pd.DataFrame:
        return pd.DataFrame(self.drifts, columns=Drift._fields)

    @property
    def slopes(self) -> pd.DataFrame:
        return pd.DataFrame(self.slope_changes, columns=SlopeChange._fields)

    @cached_property
    @one_blas_thread()
    def _error_checks(self) -> dict[str, PerformanceCheck]:
        reference, sample = self.reference, self.on_scale
        if len(sample) < 2:
            return {}
        errors = ErrorSummary.of(reference.predictor, sample, fitted=False)
        error = check_error(reference, errors, len(sample))
        found = {"error": error._replace(failed=False) if self.error_ratio <= 1 else error}
        # A matched set's errors add up to zero under any model.
        return found | ({"bias": check_bias(reference, errors, sample)} if sample.dependence.sets is None else {})

    @cached_property
    def checks(self) -> dict[str, PerformanceCheck]:
        """Those that the rows allow."""
        reference, found = self.reference, [*self._error_checks.values()]
        # A fit that resists outliers does not claim that its intervals cover them.
        if not (reference.predictor.family.resists_outliers or math.isnan(self.coverage)):
            found.append(check_coverage(reference, self.covered, self.sample))
        if tested := [entry.p for entry in self.slope_changes if not math.isnan(entry.p)]:
            changed = sum(entry.changed for entry in self.slope_changes)
            found.append(PerformanceCheck("slopes", changed, min(min(tested) * len(tested), 1.0), changed > 0))
        return {
            check.name: check._replace(grave=check.failed and check.p < _SERIOUS_P and self._is_far_off(check))
            for check in found
            if not math.isnan(check.p)
        }

    def _is_far_off(self, check: PerformanceCheck) -> bool:
        """By the figures that the reader is shown, whatever scale the tests are on."""
        if self.is_rate and check.name == "bias" and abs(np.subtract(*logit(self.means))) >= math.log(_FAR_ODDS):
            return True
        times = self.error_ratio
        return (check.size * (check.name == "error") if math.isnan(times) else times) >= _FAR_ERROR

    @cached_property
    def findings(self) -> tuple[Signal, ...]:
        """The most serious first."""
        return tuple(sorted(self._signals(), key=lambda signal: get_args(Severity).index(signal.severity)))

    def _signals(self) -> Iterator[Signal]:
        reference, rows, count = self.reference, self.new_rows, self.rows_used
        yield from (causes := [*changes(self)])
        if not causes and (times := self.error_ratio) > _LARGER:
            # Chance may explain twice the promised error, but nobody could plan on it any more.
            yield Signal("larger", "caution" if times >= 2 else "note", times)
        if off_scale := count - self.on_scale.size:
            yield Signal("off_scale", "caution", off_scale)
        if beyond := rows.beyond_reach:
            yield Signal("beyond_reach", "caution" if beyond > _BEYOND_REACH * (beyond + count) else "note", beyond)
        if count < FEW_ROWS:
            yield Signal("few_rows", "caution", count)
        if self._are_the_fitted_rows:
            yield Signal("same_rows", "caution")
        if reference.rejected:
            yield Signal("rejected", "caution")
        if drifted := tuple(entry.variable for entry in self.drifts if entry.drifted):
            yield Signal("drift", "note", variables=drifted)
        outside = tuple(name for name, rows_outside in rows.outside.items() if rows_outside)
        if outside and all(cause.kind != "new_ground" for cause in causes):
            yield Signal("outside", "note", variables=outside)
        if rows.untied:
            yield Signal("untied", "note", variables=rows.untied)
        if math.isnan(reference.training.response[0]):
            yield Signal("no_summary", "note")

    @property
    def _are_the_fitted_rows(self) -> bool:
        training, sample = self.reference.training, self.sample
        if sample.size != self.reference.rows:
            return False
        # Different yes/no rows can have the same mean and variance, so the error has to agree too.
        same_error = not sample.response.outcomes or math.isclose(self.rmse, training.rmse, rel_tol=1e-6)
        return same_error and np.allclose(moments(sample, self.outcomes[0]), training.response, rtol=1e-9, atol=0)

    @property
    def verdict(self) -> ModelVerdict:
        return verdict_of({signal.severity for signal in self.findings})

    def to_json(self) -> str:
        reference, sample, reading = self.reference, self.sample, self.sample.reading
        promised = {"source": "held_out" if reference.held_out else "fit", "rows": reference.rows, "coverage": COVERAGE}
        return saved.dumps(
            {"version": __version__, "formula": reference.predictor.formula, "verdict": self.verdict}
            | {name: getattr(self, name) for name in FIGURES}
            | {
                "promised": promised
                | {name: getattr(reference, name) for name in ("rmse", "mae", "auc", "r2", "loss")},
                "explained": self.explained,
                "findings": [signal.record() for signal in self.findings],
                "checks": [check._asdict() for check in self.checks.values()],
                "calibration": (found := self.calibration) and vars(found) | {"bins": found.table.to_dict("records")},
                "drift": [entry._asdict() for entry in self.drifts],
                "slopes": [entry._asdict() for entry in self.slope_changes],
                "data": {
                    "file": reading and {"name": reading.name, "sha256": reading.sha256},
                    "rows_read": sample.rows_read,
                    "filters": [vars(entry) for entry in sample.table.preparation.filters],
                    "rows_removed": [{"reason": why, "count": n} for why, n in self.new_rows.removed.items()],
                },
            }
        )
