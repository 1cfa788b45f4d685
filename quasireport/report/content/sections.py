"""The content of a whole document, under the names that templates use."""

from typing import Any

from quasireport.evidence import Evidence
from quasireport.report.content.builder import build_blocks
from quasireport.report.content.comparison import Comparison
from quasireport.report.content.cover import Cover
from quasireport.report.content.decision import Decision
from quasireport.report.content.diagnostics import Diagnostics
from quasireport.report.content.effects import Effects
from quasireport.report.content.protocol import Protocol
from quasireport.report.content.reproduction import Reproduction
from quasireport.report.content.study import Study
from quasireport.report.content.tree import Document, DocumentSection, Layout
from quasireport.report.content.validation import Validation
from quasireport.report.options import Options
from quasireport.report.plots.plot import Plot

_LAYOUTS: dict[str, Layout] = {"decision": "one_page", "reproduction": "together"}


def sections_of(evidence: Evidence, options: Options) -> dict[str, Any]:
    study = Study(evidence, options)
    return {
        "t": study.t,
        "options": options,
        "model": study.model,
        "contest": study.contest,
        "evidence": evidence,
        "cover": Cover(study),
        "decision": Decision(study),
        "comparison": Comparison(study),
        "effects": Effects(study),
        "validation": Validation(study),
        "diagnostics": Diagnostics(study),
        "data": Protocol(study),
        "reproduction": Reproduction(study),
    }


def document_of(content: dict[str, Any]) -> Document:
    """The tree that every format walks."""
    t, cover, options = content["t"], content["cover"], content["options"]
    sections = [
        DocumentSection(
            key, title, build_blocks(f"sections/{key}.j2", content, t, options.templates), _LAYOUTS.get(key, "flowing")
        )
        for key, title in cover.sections
    ]
    return Document(
        title=cover.title, short_title=cover.short_title, byline=cover.byline, purpose=cover.purpose,
        author=options.author or "", t=t, paper=options.paper, date=options.date, sections=sections,
        templates=options.templates, variables=content,
    )  # fmt: skip


def plots_of(content: dict[str, Any]) -> list[Plot]:
    figures = [
        content["decision"].figure,
        content["comparison"].degrees_figure,
        content["effects"].figure,
        content["validation"].bends_figure,
        content["diagnostics"].figure,
        content["diagnostics"].decisive_figure,
    ]
    return [plot for figure in figures if figure for plot in figure.plots]
