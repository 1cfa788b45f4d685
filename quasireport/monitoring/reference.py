"""What a model's review led its readers to expect, from a live model or from a saved result."""

import math
import os
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

from quasireport import saved
from quasireport.errors import InputError
from quasireport.files import expanded
from quasireport.models.model import Model
from quasireport.models.prediction import Predictor
from quasireport.models.training import TrainingSummary

COVERAGE = 0.95
"""The coverage that prediction intervals claim."""


class Reviewed(NamedTuple):
    """The share of held-out error that the model removed, as the review's first page gives it."""

    share: float
    rescaled: bool
    """Whether the model has another scale than the share, which is then in the response's own units."""


@dataclass(frozen=True, kw_only=True)
class ReferencePerformance:
    predictor: Predictor
    rows: int
    training: TrainingSummary
    filters: tuple[str, ...] = ()
    """The conditions that the study's rows met."""
    held_out: float | None = None
    """The RMSE of the review's cross-validation."""
    mae: float = math.nan
    auc: float = math.nan
    """The review's first page leads with this AUC or, having none, with that average miss."""
    reviewed: Reviewed | None = None
    known_group: tuple[float, ...] = ()
    """The RMSE, the average miss and the share in a mixed model's own groups. The others are those in new groups."""
    path: str | None = None
    rejected: bool = False
    """Whether the review itself said not to use the model."""

    @classmethod
    def of(cls, model: Model | Predictor | str | os.PathLike[str]) -> "ReferencePerformance":
        if isinstance(model, Model):
            conditions = tuple(f.text for f in model.sample.table.preparation.filters if f.option == "where")
            return cls(predictor=model.predictor, rows=model.sample.size, training=model.training, filters=conditions)
        path = model if isinstance(model, str | os.PathLike) else None
        predictor = model if path is None else saved.load(path)
        if not (isinstance(predictor, Predictor) and predictor.record):
            raise InputError(f"Validate a model, such as contest.choose(), or a saved result, not {model!r:.60}.")
        try:
            return cls._from_record(predictor, predictor.record, str(expanded(path).resolve()) if path else None)
        except (LookupError, TypeError, ValueError, AttributeError) as error:
            raise InputError(f"The result is damaged ({type(error).__name__}: {error}). Save it again.") from error

    @classmethod
    def _from_record(cls, predictor: Predictor, record: Any, path: str | None) -> "ReferencePerformance":
        validation = record.get("evidence", {}).get("validation", {})
        score: Any = next(iter(validation.get("scores", ())), {})
        share, rescaled = score.get("r2"), validation.get("on_model_scale") is not None
        known = [each for each in validation.get("scores", ()) if each.get("strategy") == "known_group"]
        if not int(record["rows_used"]) > predictor.df_resid:
            raise ValueError("the rows used are too few for the model")
        return cls(
            predictor=predictor,
            rows=int(record["rows_used"]),
            training=TrainingSummary.from_record(record["training"], predictor),
            filters=tuple(str(f["text"]) for f in record["data"].get("filters", ()) if f["option"] == "where"),
            held_out=float(score.get("rmse") or 0) or None,
            mae=float(score.get("mae") or math.nan),
            auc=float((validation.get("calibration") or {}).get("auc") or math.nan),
            reviewed=None if share is None else Reviewed(float(share), rescaled),
            known_group=tuple(float(each[key] or math.nan) for each in known for key in ("rmse", "mae", "r2")),
            path=path,
            rejected=record.get("verdict") == "do_not_use",
        )

    def with_known_groups(self, share: float) -> "ReferencePerformance":
        """The promise for rows of which this share belong to groups that the model was fitted to."""
        if not (self.known_group and self.reviewed):
            return self
        rmse, mae, r2 = self.known_group
        return replace(
            self,
            held_out=math.sqrt(share * rmse**2 + (1 - share) * self.rmse**2),
            mae=share * mae + (1 - share) * self.mae,
            reviewed=self.reviewed._replace(share=share * r2 + (1 - share) * self.r2),
        )

    @property
    def rmse(self) -> float:
        """In the response's own units. NaN if the saved result does not say."""
        return self.held_out or self._from_the_fit

    @property
    def r2(self) -> float:
        """The review's or, without one, what that error leaves of the variance of the fitted outcomes."""
        if self.reviewed:
            return self.reviewed.share
        return 1 - (self.rmse / self.training.response[1]) ** 2

    @property
    def loss(self) -> str:
        """What `r2` is a share of."""
        return self.predictor.family.loss if self.reviewed else "squared"

    @property
    def df_inference(self) -> float:
        return min(self.predictor.df_resid, self.training.errors.units - 1)

    @property
    def _from_the_fit(self) -> float:
        """The fitted rows' error, raised as Akaike's final prediction error raises it for new rows."""
        return self.training.rmse * math.sqrt(2 * self.rows / self.predictor.df_resid - 1)

    @property
    def optimism(self) -> float:
        """How many times the review's held-out squared error exceeded the fit's own, as it does after a search."""
        return max((self.rmse / self._from_the_fit) ** 2, 1.0) if self._from_the_fit > 0 else 1.0
