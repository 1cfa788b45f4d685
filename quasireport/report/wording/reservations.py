"""Findings as a manager reads them: what was found, what it changes, and whether it should stop a signature."""

from quasireport.evidence import Finding
from quasireport.evidence.findings import Kind
from quasireport.language import Text, see, strong
from quasireport.report.layout.blocks import Callout
from quasireport.report.wording.associations import AssociationWords
from quasireport.report.wording.study import StudyResults

# Other findings lead to the table of the rows that they name, or else to the checks.
_EVIDENCE: dict[str, tuple[Kind, ...]] = {
    "section:validation": ("no_predictive_value", "curvature_does_not_pay", "sign_uncertain"),
    "figure:subject:shortlist": ("effect_depends_on_model",),
    "table:description": ("poor_overlap", "subject_determined", "restates_response", "missing_code"),
    "section:comparison": ("curvature_left_out", "challenger_wins"),
    "section:data": ("gross_counts", "unproven_search", "unproven_front"),
    "table:removed": ("rows_removed",),
    "table:two-terms": ("turning_point", "second_term"),
    "table:within-between": ("within_between",),
    "table:variances": ("slope_varies",),
    "table:parts": ("steep_curve",),
    "table:stability": ("unstable_shape",),
}
# What a caution puts in doubt, as the keys under `signature` in the locales have it.
_IN_DOUBT: dict[str, tuple[Kind, ...]] = {
    "analysis": ("restates_response", "perfect_fit", "spurious_trend", "rows_removed", "few_rows"),
    "effect": (
        "poor_overlap",
        "subject_determined",
        "effect_depends_on_model",
        "separation",
        "turning_point",
        "second_term",
        "sign_uncertain",
        "collinearity",
        "proportional_hazards",
        "within_between",
    ),
    "intervals": (
        "overdispersion",
        "events_per_coefficient",
        "few_groups",
        "unequal_variance",
        "autocorrelation",
        "slope_varies",
    ),
    "predictions": (
        "wild_predictions",
        "functional_form",
        "calibration",
        "zeros",
        "normality",
        "variance_power",
        "proportional_odds",
    ),
}


def callouts_of(study: StudyResults) -> list[Callout]:
    t, callouts = study.t, []
    for finding in study.evidence.findings:
        title, body = finding.words(t, study.names.list(finding.variables), study.row_list(finding.rows))
        of_kind = _is_of_kind(finding)
        evidence = _listing(_EVIDENCE, finding) or ("table:named-rows" if finding.rows else "table:checks")
        signature = t(f"signature.{'serious' if finding.severity == 'serious' else _in_doubt(finding)}")
        said = [_without_rows(study, finding), body, None if finding.severity == "note" else strong(signature)]
        callouts.append(
            Callout(finding.severity, title, t.sentences(*said, see("section:data" if of_kind else evidence)))
        )
    return callouts


def awaits_the_analyst(study: StudyResults) -> bool:
    """Whether a caution stops a signature whatever the model is used for, so that it cannot be called usable."""
    return any(found.severity == "caution" and _in_doubt(found) == "analysis" for found in study.evidence.findings)


def _is_of_kind(finding: Finding) -> bool:
    return finding.kind.startswith("looks_")


def _in_doubt(finding: Finding) -> str:
    if _is_of_kind(finding):
        return "analysis"
    return _listing(_IN_DOUBT, finding) or ("rows" if finding.rows else "caution")


def _listing(table: dict[str, tuple[Kind, ...]], finding: Finding) -> str | None:
    return next((key for key, kinds in table.items() if finding.kind in kinds), None)


def _without_rows(study: StudyResults, finding: Finding) -> Text | None:
    refit = next((refit for refit in study.evidence.without_rows if refit.rows == finding.rows), None)
    if refit is None:
        return None
    found = None if refit.most_moved is None else study.evidence.association(refit.most_moved)
    unmoved = study.t("signature.unmoved", **study.rows(finding.rows)) if finding.kind.startswith("rows_") else None
    if not (found and found.typical):
        return unmoved
    t, words, step = study.t, AssociationWords(study), found.increment
    before, after = map(words.change, (found.typical.change, refit.changes[found.variable]))
    if before == after:
        return unmoved
    name = study.names.brief(found.variable)
    said = t("signature.without", name=name, before=before, after=after, **study.rows(finding.rows))
    return t.sentences(said, t("signature.per", per=words.per(found.variable, step)) if step else None)
