"""The content of a whole document, under the names that templates use."""

from typing import Any

from quasireport.evidence import Evidence
from quasireport.ranking import FormulaComparison
from quasireport.report.content.builder import build_blocks
from quasireport.report.content.comparison import ComparisonSection
from quasireport.report.content.cover import Cover
from quasireport.report.content.decision import DecisionSection
from quasireport.report.content.diagnostics import DiagnosticsSection
from quasireport.report.content.effects import EffectsSection
from quasireport.report.content.protocol import DataSection
from quasireport.report.content.reproduction import ReproductionSection
from quasireport.report.content.route import Route
from quasireport.report.content.study import StudyResults
from quasireport.report.content.tree import Document, DocumentSection, Layout
from quasireport.report.content.validation import ValidationSection
from quasireport.report.options import DocumentSettings
from quasireport.report.plots.plot import Plot

_LAYOUTS: dict[str, Layout] = {
    "decision": "one_page",
    "data": "appendix",
    "reference": "appendix",
    "reproduction": "appendix",
}


def sections_of(
    evidence: Evidence, options: DocumentSettings, comparison: FormulaComparison | None = None
) -> dict[str, Any]:
    """With a `comparison`, the evidence is that on its winner."""
    study = StudyResults(evidence, options)
    title = "ranking.cover" if comparison else "cover.contest" if study.contest else "cover.formula"
    cover, decision = Cover(study.t, options, study.sample, title), DecisionSection(study)
    return {
        "t": study.t,
        "options": options,
        "model": study.model,
        "contest": study.contest,
        "evidence": evidence,
        "cover": cover,
        "decision": decision,
        "route": Route(study),
        "comparison": ComparisonSection(study),
        "effects": EffectsSection(study, decision),
        "validation": ValidationSection(study),
        "diagnostics": DiagnosticsSection(study),
        "data": DataSection(study),
        "reproduction": ReproductionSection(study, cover.title, comparison),
    }


def document_of(content: dict[str, Any]) -> Document:
    """The tree that every format walks."""
    sections = [
        DocumentSection(key, title, build_blocks(f"sections/{key}.j2", content), _LAYOUTS.get(key, "flowing"))
        for key, title in content["cover"].sections
    ]
    return content["cover"].document(sections, content)


def plots_of(content: dict[str, Any]) -> list[Plot]:
    figures = [
        content["ranking"].figure if "ranking" in content else None,
        content["decision"].figure,
        content["route"].figure,
        content["comparison"].degrees_figure,
        content["effects"].figure,
        content["effects"].interactions_figure,
        content["validation"].bends_figure,
        content["diagnostics"].figure,
        content["diagnostics"].decisive_figure,
    ]
    return [plot for figure in figures if figure for plot in figure.plots]
