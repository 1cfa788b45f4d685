"""Cross-validation: each way of getting a model, scored on the rows that it did not see."""

import math
from collections import defaultdict
from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import Literal, NamedTuple

import numpy as np
import pandas as pd

from quasireport.arrays import Bools, Floats, Ints, ratio
from quasireport.curves.transforms import IDENTITY
from quasireport.evidence.resampling.folds import Fold, HeldOut, Listed, make_folds, predict_held_out
from quasireport.evidence.resampling.gains import Cutoff, measure_gains
from quasireport.evidence.resampling.resampler import Plan, Resampler
from quasireport.evidence.thresholds import (
    EXPLODED_R2,
    FEWEST_DF_TO_VALIDATE,
    LEAST_R2,
    ROUGH_AUC,
    ROUGH_SHARE,
    WILD_PREDICTION,
)
from quasireport.families.common.calibration import Calibration
from quasireport.families.common.means import LOGIT
from quasireport.models.model import Model
from quasireport.sample import Response, Sample
from quasireport.unavailable import Unavailable

Curvature = Literal["pays", "unclear", "does_not_pay"]
"""Against the linear model on held-out rows: better by over a standard error, better by less, or no better."""


@dataclass(frozen=True)
class Score:
    """One way of getting a model, judged on held-out rows, in the response's own units."""

    strategy: str
    """'chosen', 'linear', 'most_accurate', 'aic', 'bic', 'challenger' or, in a mixed model, 'known_group'."""
    formula: str | None
    """A challenger's. The other strategies may choose a different formula in each fold."""
    error: float
    error_std_error: float
    r2: float
    """1 − error / the error of predicting the training rows' mean (their median, under absolute loss)."""
    r2_std_error: float
    gain: float
    """R² less that of 'chosen'."""
    gain_std_error: float
    """From the paired differences."""
    rmse: float
    mae: float
    """Both ignore precisions."""

    @property
    def explodes(self) -> bool:
        """Whether some prediction ran off so far that the figures tell only how far."""
        return not (self.r2 > EXPLODED_R2 and math.isfinite(self.mae))


@dataclass(frozen=True, kw_only=True)
class Validation:
    plan: Plan
    """With blocks, folds are ordered in time: the first half only trains, and each fold is predicted from its past."""
    folds: int
    loss: str
    """For a robust fit, absolute errors, each capped at three times the response's median absolute deviation, so that
    held-out outliers do not decide the comparison."""
    rows: int
    """Rows that were held out and scored."""
    unscored: int
    """Held-out rows with a level or value that their training rows lacked."""
    scores: tuple[Score, ...]
    """'chosen' comes first."""
    by_name: dict[str, Score]
    """The same, and those of the shortlist's other models."""
    on_model_scale: Score | None
    """'chosen' again, on the scale of a transformed response."""
    curvature: Curvature | None
    """The verdict on `curved`. None without a contest, or when it offers no curve."""
    curved: Literal["chosen", "most_accurate"] | None
    """What was set against the linear model: the rule or, if it chose a linear model, the most accurate one."""
    curvature_gain: float
    curvature_std_error: float
    wild_rows: tuple[int, ...]
    """The few rows, if any, whose held-out prediction left the response's range by over half that range."""
    tame: Score | None
    """'chosen' without those rows. They count in every other figure."""
    calibration: Calibration | None = None
    """Of 'chosen', for a yes/no response or a count. Errors are then deviances, and R² the share of them explained."""
    gains: tuple[Cutoff, ...] = ()
    """For a yes/no response."""

    @property
    def chosen(self) -> Score:
        return self.scores[0]

    @property
    def predictive(self) -> bool:
        """Whether the held-out R² is clearly above zero, wild predictions apart.

        Choosing from few rows makes that score noisy, so a positive one also counts if the linear model's is clear.
        """
        own = [score for score in (self.chosen, self.on_model_scale, self.tame) if score and score.r2 > LEAST_R2]
        lines = [score for score in self.scores if score.strategy == "linear"]
        # A search finds the one lucky predictor in noise, so a model that came from one needs a wider margin.
        margin = 1.5 if lines else 1.0
        lines_predict = any(score.r2 > score.r2_std_error for score in lines)
        return any(lines_predict or score.r2 > margin * score.r2_std_error for score in own)

    @property
    def auc(self) -> float:
        return self.calibration.auc if self.calibration else math.nan

    @property
    def rough(self) -> bool:
        """Whether single cases are predicted poorly, on whichever scale suits the model."""
        if not math.isnan(self.auc):
            return self.auc < ROUGH_AUC
        return all(score.r2 < ROUGH_SHARE[self.loss] for score in (self.chosen, self.on_model_scale) if score)

    @property
    def table(self) -> pd.DataFrame:
        return pd.DataFrame(map(vars, self.scores)).set_index("strategy")


def cross_validate(
    resampler: Resampler, listed: Listed | None = None, skipped: Collection[str] = ()
) -> Validation | Unavailable:
    model, contest = resampler.model, resampler.contest
    if model.fit.perfect:
        return Unavailable("perfect_fit")
    if model.fit.df_resid < FEWEST_DF_TO_VALIDATE:
        return Unavailable("too_few_rows")
    if not model.estimator.additive_errors and np.sum(model.sample.y != np.median(model.sample.y)) < 2:
        return Unavailable("too_few_rows")
    folds = make_folds(resampler)
    width = max(len(model.fit.params), contest.procedures.linear.width if contest else 0)
    if len(folds) < 2 or min(len(fold.trains) for fold in folds) < width + 2:
        return Unavailable("too_few_rows" if resampler.unit == "rows" or len(folds) > 1 else "too_few_groups")
    outcomes = predict_held_out(resampler, folds, listed, skipped)
    if 2 * sum(not outcome.forecasts for outcome in outcomes) > len(folds):
        return Unavailable("too_few_rows")
    given = _Scorer.of(resampler, folds, outcomes, replace(model.sample.response, transform=IDENTITY, shift=0.0))
    held, on_model_scale = sum(len(fold.held) for fold in folds), None
    if len(given.positions) < held / 2:
        return Unavailable("unseen_levels")
    if model.sample.response.transformed:
        own = replace(_Scorer.of(resampler, folds, outcomes, model.sample.response), positions=given.positions)
        on_model_scale = own.score("chosen")

    curved: Literal["chosen", "most_accurate"] | None = None
    if contest and (model.nonlinearity or model.interactions or model.sample.response != resampler.sample.response):
        curved = "chosen"
    elif contest and contest.models > 1 and "most_accurate" in given.values:
        curved = "most_accurate"
    gain, error = given.gain(curved, "linear") if curved else (math.nan, math.nan)
    verdict: Curvature = "pays" if gain > error else "unclear" if gain > 0 else "does_not_pay"
    # A few huge responses decide squared errors, and it is for just such responses that another scale is chosen.
    if curved == "chosen" and on_model_scale and np.subtract(*given.absolute_gain("chosen", "linear")) > 0:
        verdict = "pays"
    # Better on its own scale and no worse on the given one is no reason to go back to straight lines.
    elif curved and on_model_scale and verdict == "does_not_pay" and gain > -error:
        verdict = "unclear" if np.subtract(*own.gain(curved, "linear")) > 0 else verdict
    wild, scores = given.wild(), {role: given.score(role) for role in given.values}
    yes_no = model.sample.response.outcomes and model.estimator.link == LOGIT
    return Validation(
        plan=resampler.plan(resampler.fold_effort, [outcome.exact for outcome in outcomes]),
        folds=len(folds),
        loss=model.estimator.loss,
        rows=len(given.positions),
        unscored=held - len(given.positions),
        scores=tuple(scores[role] for role in scores if role not in ("straight", *(listed or ()))),
        by_name=scores,
        on_model_scale=on_model_scale,
        curvature=verdict if curved else None,
        curved=curved,
        curvature_gain=gain,
        curvature_std_error=error,
        wild_rows=given.sample.lines(given.positions[wild]),
        tame=replace(given, positions=given.positions[~wild]).score("chosen") if wild.any() else None,
        calibration=model.estimator.calibration(
            given.held, given.values["chosen"][given.positions], model.fit.variance
        ),
        gains=measure_gains(given.held, given.means["chosen"][given.positions]) if yes_no else (),
    )


@dataclass(frozen=True, eq=False)
class _Scorer:
    """The predictions of every role on one scale of the response, beside those that use no predictor."""

    resampler: Resampler
    sample: Sample
    positions: Ints
    """The rows that are scored. The arrays have all rows, with NaN where there is no held-out prediction."""
    baseline: Floats
    values: dict[str, Floats]
    means: dict[str, Floats]

    @classmethod
    def of(cls, resampler: Resampler, folds: list[Fold], outcomes: list[HeldOut], response: Response) -> "_Scorer":
        sample, family = resampler.rows.sample.on_scale(response), resampler.model.estimator
        unknown = partial(np.full, len(sample), np.nan)
        baseline, values, means = unknown(), defaultdict[str, Floats](unknown), defaultdict[str, Floats](unknown)
        for fold, outcome in zip(folds, outcomes, strict=True):
            baseline[fold.held] = family.baseline(sample.take(fold.trains))
            for role, forecast in {**outcome.forecasts, **outcome.listed}.items():
                own = forecast.scale == (response, family.link)
                values[role][fold.held] = forecast.values if own else family.linear_predictor(sample, forecast.means)
                means[role][fold.held] = forecast.means
        # The shortlist's other models have no say in which rows are scored. One that fails on them has no score.
        rivals = [values[role] for role in next(outcome.forecasts for outcome in outcomes if outcome.forecasts)]
        scored = np.flatnonzero(np.isfinite(rivals).all(axis=0))
        return cls(resampler, sample, scored, baseline + sample.offset, values, means)

    @cached_property
    def held(self) -> Sample:
        return self.sample.take(self.positions)

    def _ratio(self, numerators: Floats, denominators: Floats) -> tuple[float, float]:
        return ratio(numerators, denominators, self.resampler.units[self.positions] if self.resampler.ties else None)

    def _losses(self, eta: Floats) -> Floats:
        return self.resampler.model.estimator.row_losses(self.held, eta[self.positions], self.baseline[self.positions])

    @cached_property
    def _null_losses(self) -> Floats:
        return self.resampler.model.estimator.null_losses(self.held, self.baseline[self.positions])

    def _misses(self, role: str) -> Floats:
        return np.abs(
            np.subtract(*self.resampler.model.estimator.outcomes(self.held, self.means[role][self.positions]))
        )

    def gain(self, role: str, over: str) -> tuple[float, float]:
        saved = self._losses(self.values[over]) - self._losses(self.values[role])
        return self._ratio(saved, self._null_losses)

    def absolute_gain(self, role: str, over: str) -> tuple[float, float]:
        counts = 1.0 if self.held.multiplicity is None else self.held.multiplicity
        return self._ratio(counts * (self._misses(over) - self._misses(role)), counts * self._misses(over))

    @np.errstate(over="ignore", invalid="ignore")
    def score(self, role: str) -> Score:
        losses, null, misses = self._losses(self.values[role]), self._null_losses, self._misses(role)
        error = self._ratio(losses, self.resampler.model.estimator.loss_weights(self.held))
        strategy, _, number = role.partition(" ")
        return Score(
            strategy,
            self.resampler.challengers[int(number) - 1].formula if number else None,
            *error,
            *self._ratio(null - losses, null),
            *self.gain(role, "chosen"),
            rmse=math.sqrt(self.held.average(misses**2)),
            mae=self.held.average(misses),
        )

    def wild(self) -> Bools:
        """Rows with a wild prediction, if they are the exception."""
        family, y, like_y = self.resampler.model.estimator, self.sample.y, self.values["chosen"]
        if not family.additive_errors:
            y, like_y = family.outcomes(self.sample, self.means["chosen"])
        wild = np.abs(like_y[self.positions] - (y.min() + y.max()) / 2) > (0.5 + WILD_PREDICTION) * np.ptp(y)
        return wild & (wild.sum() <= max(1, len(wild) // 20))


class LeftOutGain(NamedTuple):
    formula: str
    gain: float
    """The loss that it saves, as a share of the loss of a constant."""
    std_error: float


def leave_one_out(model: Model, challengers: Sequence[Model]) -> tuple[LeftOutGain, list[LeftOutGain]]:
    """The model's gain over a constant, and each challenger's over the model: in closed form, with no new choice."""
    # Any robustness weights stay as they are, so the rows are scored as weighted least squares scores them.
    family, sample = model.estimator.plain, model.solution.weighted

    def left_out(rows: Sample, basis: Floats) -> Floats:
        found = family.solve(replace(rows, weights=sample.weights), basis)
        return found.family.left_out(found, basis)

    own = family.row_losses(sample, left_out(sample, model.basis()))
    judged = ~np.isnan(own)
    null, gains = family.row_losses(sample, left_out(sample, np.ones((len(sample), 1))))[judged], []
    for rival in challengers:
        eta = left_out(rival.sample, rival.basis())
        eta = eta if rival.sample.response == sample.response else family.linear_predictor(sample, rival.mean(eta))
        if np.isfinite(saved := (own - family.row_losses(sample, eta))[judged]).all():
            gains.append(LeftOutGain(rival.formula, *ratio(saved, null)))
    return LeftOutGain(model.formula, *ratio(null - own[judged], null)), gains
