"""Cross-validation: each way of getting a model, scored on the rows that it did not see."""

import math
from typing import Literal, cast, get_args

import numpy as np

from quasireport.arrays import Bools, Floats, Ints
from quasireport.evidence.folds import (
    Key,
    Predicted,
    make_folds,
    predict_by_refitting,
    predict_by_search,
    predict_fixed,
)
from quasireport.evidence.refitting import is_picked
from quasireport.evidence.results.resampled import Curvature, Score, Strategy, Validation
from quasireport.evidence.results.unavailable import Unavailable
from quasireport.evidence.study import Study
from quasireport.models.model import Model
from quasireport.sample import Sample

FEWEST_DF = 5
"""With fewer residual degrees of freedom, held-out errors say more about the missing row than about the model."""

# A prediction is wild when it leaves the response's range by this share of that range.
_WILD = 0.5
# Under a robust fit, no row costs more than this multiple of the median cost of predicting the median.
_CAP = 3.0


def cross_validate(study: Study) -> Validation | Unavailable:
    model, contest = study.model, study.contest
    sample = model.sample
    if model.fit.perfect:
        return Unavailable("perfect_fit")
    if model.fit.df_resid < FEWEST_DF:
        return Unavailable("too_few_rows")
    folds = make_folds(study)
    splits = [fold.positions(study.cells.of_row) for fold in folds]
    width = max(len(model.fit.params), len(contest.linear.fit.params) if contest else 0)
    if len(folds) < 2 or min(len(trains) for trains, _ in splits) < width + 2:
        return Unavailable("too_few_rows" if study.units.kind == "rows" or len(folds) > 1 else "too_few_groups")

    robust = model.robust is not None or model.sample.robustness is not None
    by_rows = robust or bool(contest and contest.settings.two_terms)
    fixed: dict[Key, Model] = {"chosen": model} if contest is None or is_picked(model) else {}
    if contest:
        fixed |= {"linear": contest.linear} | dict(enumerate(contest.challengers))
    plain = {key: np.concatenate(list(predict_fixed(each, splits))) for key, each in fixed.items()}
    scored = ~np.any([np.isnan(values) for values in plain.values()], axis=0)
    if scored.mean() < 0.5:
        return Unavailable("unseen_levels")
    outcomes: list[Predicted] = []
    if by_rows or contest:
        outcomes = predict_by_refitting(study, splits) if by_rows else predict_by_search(study, folds, splits)
    found = _joined(outcomes, splits)
    predictions = plain | found if by_rows else found | plain
    scored &= np.all([np.isfinite(values) for values in predictions.values()], axis=0)
    if "chosen" not in predictions or scored.mean() < 0.5:
        return Unavailable("too_few_rows")

    positions = np.concatenate([held for _, held in splits])[scored]
    baseline = np.concatenate([np.full(len(held), _centre(sample, trains, robust)) for trains, held in splits])
    judge = _Judge(study, positions, baseline[scored], {key: p[scored] for key, p in predictions.items()}, robust)
    curved: Literal["chosen", "most_accurate"] | None = None
    if contest and len(contest.front_models) > 1 and not model.nonlinearity:
        curved = "most_accurate"
    elif contest and model.nonlinearity:
        curved = "chosen"
    gain, gain_error = judge.gain(curved, "linear") if curved else (math.nan, math.nan)
    verdict: Curvature = "pays" if gain > gain_error else "unclear" if gain > 0 else "does_not_pay"
    wild = judge.wild()
    # A model that comes without its contest cannot be chosen again either.
    unrepeated = is_picked(model) if contest else model.choice is not None
    return Validation(
        plan=study.plan(
            ("pick",) if unrepeated else (),
            study.fold_budget if contest else None,
            sum(not outcome.exact for outcome in outcomes),
            pooled=contest is not None and not by_rows,
        ),
        folds=len(folds),
        loss="absolute" if robust else "squared",
        rows=len(positions),
        unscored=int((~scored).sum()),
        scores=judge.scores(),
        curvature=verdict if curved else None,
        curved=curved,
        curvature_gain=gain,
        curvature_std_error=gain_error,
        wild_rows=tuple(np.sort(sample.rows[positions[wild]]).tolist()),
        tame=judge.without(wild).scores()[0] if wild.any() else None,
    )


def _joined(outcomes: list[Predicted], splits: list[tuple[Ints, Ints]]) -> dict[Key, Floats]:
    keys = dict.fromkeys(key for outcome in outcomes for key in outcome.values)
    folds = [(outcome.values, np.full(len(held), np.nan)) for outcome, (_, held) in zip(outcomes, splits, strict=False)]
    return {key: np.concatenate([values.get(key, absent) for values, absent in folds]) for key in keys}


def _centre(sample: Sample, rows: Ints, robust: bool) -> float:
    weights = None if sample.weights is None else sample.weights[rows]
    return float(np.median(sample.y[rows]) if robust else np.average(sample.y[rows], weights=weights))


def ratio(numerators: Floats, denominators: Floats, units: Ints | None = None) -> tuple[float, float]:
    """The ratio of two sums over rows, and its standard error when the units, or else the rows, are independent."""
    value = numerators.sum() / denominators.sum()
    excess = (numerators - value * denominators) / denominators.sum()
    if units is not None:
        excess = np.bincount(units, excess)[np.bincount(units) > 0]
    return float(value), math.sqrt(excess @ excess * len(excess) / (len(excess) - 1)) if len(excess) > 1 else math.nan


class _Judge:
    def __init__(
        self, study: Study, positions: Ints, baseline: Floats, predictions: dict[Key, Floats], robust: bool
    ) -> None:
        self._study, self._positions, self._robust = study, positions, robust
        self._baseline, self._predictions = baseline, predictions
        sample, power = study.model.sample, 1 if robust else 2
        self._weights = np.ones(len(positions)) if sample.weights is None else sample.weights[positions] ** (power / 2)
        self._units = None if study.units.kind == "rows" else study.units.of_row[positions]
        y = sample.y[positions]
        self._null = self._weights * np.abs(y - baseline) ** power
        self._losses = {key: self._weights * np.abs(y - values) ** power for key, values in predictions.items()}
        if robust:
            cap = _CAP * float(np.median(self._null) or self._null.mean())
            self._null = np.minimum(self._null, cap)
            self._losses = {key: np.minimum(losses, cap) for key, losses in self._losses.items()}

    def gain(self, key: Key, over: Key) -> tuple[float, float]:
        return ratio(self._losses[over] - self._losses[key], self._null, self._units)

    def scores(self) -> tuple[Score, ...]:
        named = [strategy for strategy in get_args(Strategy) if strategy in self._losses]
        return tuple(map(self._score, [*named, *sorted(key for key in self._losses if isinstance(key, int))]))

    def _score(self, key: Key) -> Score:
        contest = self._study.contest
        error, error_std_error = ratio(self._losses[key], self._weights, self._units)
        r2, r2_std_error = ratio(self._null - self._losses[key], self._null, self._units)
        gain, gain_std_error = self.gain(key, "chosen")
        return Score(
            strategy="challenger" if isinstance(key, int) else cast(Strategy, key),
            formula=contest.challengers[key].formula if contest and isinstance(key, int) else None,
            error=error,
            error_std_error=error_std_error,
            r2=r2,
            r2_std_error=r2_std_error,
            gain=gain,
            gain_std_error=gain_std_error,
        )

    def wild(self) -> Bools:
        """Rows with a wild prediction, if they are the exception."""
        y = self._study.model.sample.y
        wild = np.abs(self._predictions["chosen"] - (y.min() + y.max()) / 2) > (0.5 + _WILD) * np.ptp(y)
        return wild & (wild.sum() <= max(1, len(wild) // 20))

    def without(self, rows: Bools) -> "_Judge":
        predictions: dict[Key, Floats] = {"chosen": self._predictions["chosen"][~rows]}
        return _Judge(self._study, self._positions[~rows], self._baseline[~rows], predictions, self._robust)
