"""The content of a whole document, under the names that templates use."""

from typing import Any

from quasireport.evidence import Evidence
from quasireport.ranking import FormulaComparison
from quasireport.report.content.comparison import ComparisonSection
from quasireport.report.content.decision import DecisionSection
from quasireport.report.content.diagnostics import DiagnosticsSection
from quasireport.report.content.effects import EffectsSection
from quasireport.report.content.groups import GroupsSection
from quasireport.report.content.methods import MethodsSection
from quasireport.report.content.protocol import DataSection
from quasireport.report.content.reproduction import ReproductionSection
from quasireport.report.content.study import StudyResults, cover_of
from quasireport.report.content.subject import SubjectSection
from quasireport.report.content.terms import TermsSection
from quasireport.report.content.validation import ValidationSection
from quasireport.report.options import DocumentSettings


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
