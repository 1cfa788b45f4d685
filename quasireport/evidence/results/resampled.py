"""The results of the bootstrap and of cross-validation."""

from dataclasses import dataclass
from typing import Any, Literal, NamedTuple

import pandas as pd

from quasireport.arrays import Floats
from quasireport.evidence.results.outcomes import Calibration
from quasireport.evidence.thresholds import LEAST_R2
from quasireport.families.fit import Estimate

Unit = Literal["rows", "groups", "blocks"]
"""What stays together: nothing, the rows of a group, or a block of consecutive times."""

HeldFixed = Literal["pick", "screening"]
"""What cannot be repeated: the analyst's judgement, and the terms above a ceiling that were discarded beforehand."""

Bend = Literal["levels_off", "straight", "accelerates", "turns", "dropped"]

Curvature = Literal["pays", "unclear", "does_not_pay"]
"""Against the linear model on held-out rows: better by over a standard error, better by less, or no better."""


@dataclass(frozen=True, kw_only=True)
class Plan:
    """How the rows were resampled, and where that fell short of repeating the whole analysis."""

    seed: int
    unit: Unit
    units: int
    column: str | None
    """The column of groups or times. Blocks without one follow the order of the rows, because of HAC errors."""
    held_fixed: tuple[HeldFixed, ...] = ()
    budget: int | None = None
    """The node budget of each search, or None if there was no search."""
    unproven: int = 0
    """Draws or folds in which a search used up that budget, and went on with the best models that it had found."""
    subsample: int | None = None
    """In a large sample, the number of rows that were taken at random and resampled."""


class Share(NamedTuple):
    """How often a transform was chosen. A transform of None means that the predictor was dropped."""

    transform: str | None
    bend: Bend
    share: float


@dataclass(frozen=True, kw_only=True)
class PredictorStability:
    variable: str
    transform: str | None
    """In the model under review, which may have dropped the predictor."""
    bend: Bend
    transforms: tuple[Share, ...]
    """Most frequent first, without those that were never chosen."""
    bends: dict[Bend, float]
    slope: Estimate | None
    """k with its usual interval. None when the predictor was dropped or its curve turns."""
    lower: float
    upper: float
    """The 95% interval for k that includes the uncertainty of selection. NaN when the curve turns."""
    middle: Estimate | None
    """The slope across the middle half of the predictor's values, with its usual interval. None when it was dropped."""
    middle_interval: tuple[float, float]
    """The same with the uncertainty of selection."""

    @property
    def sign_uncertain(self) -> bool:
        """Whether only selection leaves the direction open: across the middle, as the first page states it."""
        (low, high), usual = self.middle_interval, self.middle
        return bool(self.slope and usual and low < 0 < high and not usual.lower <= 0 <= usual.upper)

    @property
    def share(self) -> float:
        """How often the model's own transform was chosen."""
        return sum(entry.share for entry in self.transforms if entry.transform == self.transform)


@dataclass(frozen=True, eq=False, kw_only=True)
class Stability:
    plan: Plan
    draws: int
    failed: int
    """Draws in which the procedure found no model. They are left out."""
    same_model: float
    """The share of draws that chose exactly the model under review."""
    same_scale: float
    predictors: tuple[PredictorStability, ...]
    factors: dict[str, float]
    """How often each factor was kept."""
    interactions: tuple[tuple[Any, ...], ...]
    """For each of the model's own: its two variables, and how often they interacted."""
    slope_draws: Floats
    """k under the rule, one row a usable draw and one column a predictor: 0 where dropped."""

    @property
    def transforms(self) -> pd.DataFrame:
        """By variable and transform: the direction of bend, and the share of draws."""
        rows = [(entry.variable, *share) for entry in self.predictors for share in entry.transforms]
        return pd.DataFrame(rows, columns=["variable", *Share._fields])

    @property
    def bends(self) -> pd.DataFrame:
        """By variable: the share of draws for each direction of bend."""
        return pd.DataFrame([entry.bends for entry in self.predictors], index=self._variables)

    @property
    def slopes(self) -> pd.DataFrame:
        """By variable: k, its usual 95% interval, and the one that includes selection."""
        rows = [
            (*((e.slope.estimate, e.slope.lower, e.slope.upper) if e.slope else [None] * 3), e.lower, e.upper)
            for e in self.predictors
        ]
        columns = ["slope", "usual_lower", "usual_upper", "selection_lower", "selection_upper"]
        return pd.DataFrame(rows, index=self._variables, columns=columns, dtype=float)

    @property
    def _variables(self) -> pd.Index:
        return pd.Index([entry.variable for entry in self.predictors], name="variable")


@dataclass(frozen=True)
class Score:
    """One way of getting a model, judged on held-out rows, with the response as the analyst gave it."""

    strategy: str
    """'chosen', 'linear', 'most_accurate', 'aic', 'bic' or 'challenger'."""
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
    """Both unweighted, and in the response's own units whatever its transform."""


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
    on_model_scale: Score | None
    """'chosen' again, if it put the response on another scale."""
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

    @property
    def chosen(self) -> Score:
        return self.scores[0]

    @property
    def predictive(self) -> bool:
        """Whether the held-out R² is clearly above zero, wild predictions apart.

        Choosing from few rows makes that score noisy, so straight lines may vouch for one that is positive.
        """
        own = [score for score in (self.chosen, self.on_model_scale, self.tame) if score and score.r2 > LEAST_R2]
        lines = [score for score in self.scores if score.strategy == "linear"]
        # A search finds the one lucky predictor in noise, so a model that came from one needs a wider margin.
        margin = 1.5 if lines else 1.0
        vouched = any(score.r2 > score.r2_std_error for score in lines)
        return any(vouched or score.r2 > margin * score.r2_std_error for score in own)

    @property
    def table(self) -> pd.DataFrame:
        return pd.DataFrame(map(vars, self.scores)).set_index("strategy")
