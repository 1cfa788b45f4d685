"""The content of a whole document, under the names that templates use."""

from typing import Any

from quasireport.evidence import Evidence
from quasireport.ranking import FormulaComparison
from quasireport.report.options import DocumentSettings
from quasireport.report.sections.comparison import ComparisonSection
from quasireport.report.sections.data import DataSection
from quasireport.report.sections.decision import DecisionSection
from quasireport.report.sections.diagnostics import DiagnosticsSection
from quasireport.report.sections.effects import EffectsSection
from quasireport.report.sections.groups import GroupsSection
from quasireport.report.sections.methods import MethodsSection
from quasireport.report.sections.reproduction import ReproductionSection
from quasireport.report.sections.subject import SubjectSection
from quasireport.report.sections.terms import TermsSection
from quasireport.report.sections.validation import ValidationSection
from quasireport.report.wording.study import StudyResults, cover_of


def sections_of(
    evidence: Evidence, options: DocumentSettings, comparison: FormulaComparison | None = None
) -> dict[str, Any]:
    """With a `comparison`, the evidence is that on its winner."""
    study = StudyResults(evidence, options, in_comparison=comparison is not None)
    title = "ranking.cover" if comparison else "subject.cover" if evidence.subject else f"cover.{study.source}"
    cover = cover_of(study.t, options, study.sample, title, subject=str(study.names(evidence.subject or "")))
    first_page = SubjectSection(study, evidence.effect) if evidence.effect else DecisionSection(study)
    return {
        "t": study.t,
        "options": options,
        "model": study.model,
        "contest": study.contest,
        "evidence": evidence,
        "cover": cover,
        "decision": first_page,
        "comparison": (rivals := ComparisonSection(study)),
        "route": rivals,
        "effects": EffectsSection(first_page),
        "terms": TermsSection(study),
        "methods": MethodsSection(study),
        "groups": GroupsSection(study),
        "validation": ValidationSection(study),
        "diagnostics": DiagnosticsSection(study),
        "data": DataSection(study),
        "reproduction": ReproductionSection(study, cover.title, comparison),
    }
