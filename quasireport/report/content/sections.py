"""The content of a whole document, under the names that templates use."""

from typing import Any

from quasireport.evidence import Evidence
from quasireport.report.content.comparison import Comparison
from quasireport.report.content.cover import Cover
from quasireport.report.content.decision import Decision
from quasireport.report.content.diagnostics import Diagnostics
from quasireport.report.content.effects import Effects
from quasireport.report.content.protocol import Protocol
from quasireport.report.content.reproduction import Reproduction
from quasireport.report.content.study import Study
from quasireport.report.content.validation import Validation
from quasireport.report.options import Options
from quasireport.report.plots.plot import Plot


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
