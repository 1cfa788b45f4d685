"""What a finding is, and how it is worded. `grading.py` says when each is made."""

import math
from collections.abc import Collection
from dataclasses import dataclass
from typing import Literal

from quasireport.contest import Contest
from quasireport.evidence.checks.influence import DecisiveRows
from quasireport.evidence.effects.shapes import SecondTerm
from quasireport.evidence.resampling.cross_validation import Score
from quasireport.families.common.checks import Diagnostic
from quasireport.kinds import DataKind
from quasireport.language import Language, Text, code, percent, significant
from quasireport.models.model import Model
from quasireport.sample import Notice

Severity = Literal["serious", "caution", "note"]
"""Do not use the model as it stands; use it with this in mind; or good to know."""

Kind = Literal[
    "looks_censored",  # variables: the key column, if any; source: DataKind. So too the next seven
    "looks_trials",
    "looks_matched",
    "looks_grouped",
    "looks_series",
    "looks_ordinal",
    "looks_proportion",
    "looks_amount",
    "gross_counts",  # rows
    "no_predictive_value",  # value: held-out R². source: its Score, or None if it is the leave-one-out R²
    "restates_response",  # variables; value: R² alone; source: Notice (of the first variable)
    "missing_code",  # variables; value: the code; source: Notice (of the first variable)
    "spurious_trend",  # variables; value: the correlation of fitted and actual changes
    "perfect_fit",
    "poor_overlap",  # variables: the subject; value: the share of the rows that have few counterparts
    "subject_determined",  # variables: the subject; value: the share of its variance that the adjusters explain
    "effect_depends_on_model",  # variables: the subject; value: the number of a model that disagrees
    "separation",  # variables; `model.separation` has any levels
    "overdispersion",  # value: size; source: Diagnostic
    "proportional_hazards",  # variables; value: size; source: Diagnostic
    "proportional_odds",  # value: size; source: Diagnostic
    "calibration",  # value: size; source: Diagnostic
    "events_per_coefficient",  # value: size; source: Diagnostic
    "down_weighted",  # rows; value: their share
    "rows_decide_direction",  # rows, variables; source: DecisiveRows
    "turning_point",  # variables; value: where; source: SecondTerm
    "rows_carry_curvature",  # rows, variables; source: DecisiveRows
    "rows_decide_choice",  # rows, variables; source: DecisiveRows
    "rows_move_coefficients",  # rows, variables; value: Cook's distance; source: DecisiveRows
    "wild_predictions",  # rows; value: held-out R² without them
    "within_between",  # variables
    "slope_varies",  # variables: one that has no random slope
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
    "variance_power",  # value: size; source: Diagnostic
    "zeros",  # value: size; source: Diagnostic
    "autocorrelation",  # value: size; source: Diagnostic
    "collinearity",  # variables; value: the largest VIF; source: Diagnostic
    "level_in_one_group",  # variables: factors whose clustered errors are too small
    "outliers",  # rows; value: the largest studentised residual, without its sign
    "normality",  # value: size; source: Diagnostic
    "unproven_search",  # value: the most R² that a model not found could gain
    "unproven_front",  # value: the same, at any one level of nonlinearity
]
"""In order of rank within a severity. Only `turning_point` and the kinds that start with `rows_` can recur."""

ModelVerdict = Literal["passed", "reservations", "do_not_use"]

LISTED_ROWS = 5
"""The rows that a sentence names. It counts the others."""
_SHARES = (
    "rows_removed", "functional_form", "second_term", "unstable_shape", "down_weighted",
    "poor_overlap", "subject_determined", "proportional_odds",
)  # fmt: skip


@dataclass(frozen=True, eq=False)
class Finding:
    """`Kind` says which fields each kind fills."""

    kind: Kind
    severity: Severity
    variables: tuple[str, ...] = ()
    rows: tuple[int, ...] = ()
    value: float = math.nan
    formula: str | None = None
    source: DataKind | DecisiveRows | Diagnostic | Notice | Score | SecondTerm | None = None
    variants: tuple[str, ...] = ()
    """The rewordings that suit the model, for `describe`."""

    def words(self, t: Language, names: Text, rows: Text) -> tuple[Text, Text]:
        """What was found, and its consequence and remedy. `names` and `rows` list its variables and rows."""
        turn = self.source.shape if isinstance(self.source, SecondTerm) else "peak"
        # A positive R² within chance is worded as 'not shown to predict', and not as 'does not predict'.
        unclear = self.kind == "no_predictive_value" and self.value > 0
        title = turn if self.kind == "turning_point" else "unclear" if unclear else "title"
        values = {
            "names": names,
            "rows": rows,
            "n": min(len(self.rows), 2),  # Russian would take 21 rows for a singular, which suits no list
            "value": percent(self.value) if self.kind in _SHARES else significant(self.value, 2),
            "share": percent(abs(self.value), 1),
            "near": significant(self.value, 3, trim=True),
            "exact": significant(self.value, 6, trim=True),
            "formula": code(self.formula or ""),
            "na": code(self.source.option if isinstance(self.source, Notice) else "--na"),
            # A row may be called by its label, but the option takes numbers.
            "drop": code(f"--drop-rows {','.join(map(str, sorted(self.rows[:LISTED_ROWS])))}"),
        }
        remedy = self.source.advice(t) if isinstance(self.source, Diagnostic | DataKind) else None
        remedy = t("remedy.two_terms") if self.kind in ("second_term", "turning_point") else remedy
        key = f"finding.{self.kind}"
        return t(f"{key}.{title}", **values), t.sentences(t(f"{key}.body", **values), remedy)

    def describe(self, lang: str = "en") -> str:
        t = Language(lang).reworded(*self.variants)
        names, rows = t.list(f"'{name}'" for name in self.variables), t.list(map(str, self.rows), LISTED_ROWS)
        return str(t.sentences(*self.words(t, names, rows)))


def verdict_of(severities: Collection[str]) -> ModelVerdict:
    return "do_not_use" if "serious" in severities else "reservations" if "caution" in severities else "passed"


def variants_for(model: Model, contest: Contest | None) -> tuple[str, ...]:
    """The locales' tables `[as.NAME]` that make each sentence true of a model. A later one overrides an earlier."""
    rule = model.choice.rule if contest and model.choice and model.choice.rule.name != "analyst" else None
    asked = contest.options["two_terms"] if contest else None
    applies = {
        "adjusting": (contest or model).options.get("effect") is not None,
        "sampled": model.sample.multiplicity is not None,
        "criterion": rule and rule.criterion not in (None, "r2"),
        # The recommendation allows two terms unless told not to, and the other rules only if told to.
        "one_term": rule and (asked is False if rule.recommends else not asked),
        "ceiling": rule and rule.max_nonlinearity is not None and rule.max_nonlinearity < 1,
    }
    is_series = model.sample.table.preparation.calendar and model.sample.dependence.groups is None
    forecast = ["forecast"] if is_series else []
    return *forecast, *model.estimator.variants, *(name for name, holds in applies.items() if holds)
