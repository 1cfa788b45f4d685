"""What a reviewer should know first."""

import math
from dataclasses import dataclass
from typing import Literal

from quasireport.errors import quoted
from quasireport.evidence.results.checks import Diagnostic
from quasireport.evidence.results.resampled import Score
from quasireport.evidence.results.rows import DecisiveRows
from quasireport.evidence.results.shapes import SecondTerm
from quasireport.sample import Notice

Severity = Literal["serious", "caution", "note"]
"""Do not use the model as it stands; use it with this in mind; or good to know."""

Kind = Literal[
    "no_predictive_value",  # value: held-out R². source: its Score, or None if it is the leave-one-out R²
    "restates_response",  # variables; value: R² alone; source: Notice (of the first variable)
    "missing_code",  # variables; value: the code; source: Notice (of the first variable)
    "spurious_trend",  # variables; value: the correlation of fitted and actual changes
    "perfect_fit",
    "separation",  # variables; `model.separation` has any levels
    "overdispersion",  # value: size; source: Diagnostic
    "events_per_coefficient",  # value: size; source: Diagnostic
    "down_weighted",  # rows; value: their share
    "rows_decide_direction",  # rows, variables; source: DecisiveRows
    "turning_point",  # variables; value: where; source: SecondTerm
    "rows_carry_curvature",  # rows, variables; source: DecisiveRows
    "rows_decide_choice",  # rows, variables; source: DecisiveRows
    "rows_move_coefficients",  # rows, variables; value: Cook's distance; source: DecisiveRows
    "wild_predictions",  # rows; value: held-out R² without them
    "few_rows",  # value: residual degrees of freedom
    "few_groups",  # value: their number
    "rows_removed",  # variables: the costliest columns; value: the share of rows removed
    "curvature_does_not_pay",  # value: held-out R² of the rule less that of the linear model
    "curvature_left_out",  # value: held-out R² of the most accurate model less that of the rule; source: its Score
    "challenger_wins",  # value: its gain in held-out R², with source: Score; or in leave-one-out R², with formula alone
    "functional_form",  # value: size; source: Diagnostic
    "second_term",  # variables: every significant pair that has no turning_point finding; value: the largest share
    "steep_curve",  # variables: those whose slopes are given by parts; value: the largest NC
    "sign_uncertain",  # variables: the usual interval excludes zero, and the one with selection does not
    "unstable_shape",  # variables; value: the smallest share of draws that agree with the chosen bend
    "unequal_variance",  # value: size; source: Diagnostic
    "zeros",  # value: size; source: Diagnostic
    "autocorrelation",  # value: size; source: Diagnostic
    "collinearity",  # variables; value: the largest VIF; source: Diagnostic
    "level_in_one_group",  # variables: factors whose clustered errors are too small
    "outliers",  # rows; value: the largest studentised residual, without its sign
    "normality",  # value: size; source: Diagnostic
    "unproven_search",  # value: the most R² that a model not found could gain
]
"""In order of rank within a severity. Only `turning_point` and the kinds that start with `rows_` can recur."""

_WORDS: dict[Kind, str] = {
    "no_predictive_value": "The model shows no predictive value: its held-out R², {value:.3f}, is not clearly above 0.",
    "restates_response": "The response is all but restated by {variables}. Leave out what is derived from it.",
    "missing_code": "{value:g} in {variables} looks like a code for a missing value. If it is, pass --na={value:g}.",
    "spurious_trend": "The fit may be spurious: the response and {variables} all trend. Model their changes.",
    "few_groups": "With only {value:g} groups, clustered standard errors tend to be too small.",
    "level_in_one_group": "Clustered errors cannot judge the levels of {variables} that lie within one group.",
    "perfect_fit": "The fit is perfect, so standard errors and tests have no meaning.",
    "separation": "The outcome of some rows follows from {variables} without error, so the estimates are Firth's.",
    "overdispersion": "The counts vary {value:.1f} times as much as a Poisson's.",
    "events_per_coefficient": "There are only {value:.1f} rows of the rarer outcome for each coefficient.",
    "zeros": "The share of zeros differs from the model's by {value:+.0%}.",
    "rows_decide_direction": "Without {rows}, the curve of {variables} changes direction.",
    "turning_point": "The effect of {variables} turns near {value:.4g}, which one term cannot show. Try --two-terms.",
    "rows_carry_curvature": "The evidence for curvature rests on {rows}.",
    "rows_decide_choice": "Without {rows}, the rule chooses differently for {variables}.",
    "rows_move_coefficients": "The coefficients depend heavily on {rows} (Cook's distance {value:.3g}).",
    "wild_predictions": "Held-out predictions are wild for {rows}: do not extrapolate. Elsewhere R² is {value:.3f}.",
    "few_rows": "With residual degrees of freedom of only {value:g}, little can be checked.",
    "rows_removed": "{value:.0%} of the rows were removed, most of them because of {variables}.",
    "curvature_does_not_pay": "Curvature does not pay reliably on new data: {value:+.3f} in R² over the linear model.",
    "curvature_left_out": "A more curved model predicts new data better, by {value:.3f} in R².",
    "challenger_wins": "The challenger {formula} predicts better, by {value:.3f} in R².",
    "functional_form": "The residuals keep a curved pattern, which is {value:.0%} of their variation.",
    "second_term": "Two terms fit detectably better than one for {variables}.",
    "steep_curve": "No single slope describes {variables}. Use the slopes over parts of the range.",
    "sign_uncertain": "Once selection is allowed for, the sign of the slope is uncertain for {variables}.",
    "unstable_shape": "The direction of bend changes from draw to draw for {variables}.",
    "unequal_variance": "The spread of the residuals varies by a factor of {value:.1f}.",
    "autocorrelation": "Neighbouring residuals are correlated ({value:.2f}).",
    "collinearity": "Other predictors largely determine {variables} (VIF up to {value:.0f}).",
    "down_weighted": "The robust fit down-weights {rows}.",
    "outliers": "The model misses {rows} by far more than chance allows.",
    "normality": "The residuals are not normal.",
    "unproven_search": "The search is not proven: a model that it missed could gain up to {value:.2g} in R².",
}
_LISTED_ROWS = 8


@dataclass(frozen=True, eq=False)
class Finding:
    """`Kind` says which fields each kind fills."""

    kind: Kind
    severity: Severity
    variables: tuple[str, ...] = ()
    rows: tuple[int, ...] = ()
    value: float = math.nan
    formula: str | None = None
    source: DecisiveRows | Diagnostic | Notice | Score | SecondTerm | None = None

    def describe(self) -> str:
        more = f" and {len(self.rows) - _LISTED_ROWS:,} more" if len(self.rows) > _LISTED_ROWS else ""
        rows = f"row{'s' * (len(self.rows) > 1)} {', '.join(map(str, self.rows[:_LISTED_ROWS]))}{more}"
        text = _WORDS[self.kind].format(
            variables=quoted(self.variables), rows=rows, value=self.value, formula=self.formula
        )
        return f"{text} {self.source.describe_remedy()}" if isinstance(self.source, Diagnostic) else text
