"""Findings as callouts: what was found, its consequence and remedy, and a link to its evidence."""

from quasireport.evidence import Finding
from quasireport.evidence.findings import LISTED_ROWS, Kind
from quasireport.language import see
from quasireport.report.content.blocks import Callout
from quasireport.report.content.study import Section

_ON_PAGE_ONE = 3
# Findings that name rows lead to the table of those rows, and the rest to the checks.
_EVIDENCE: dict[Kind, str] = {
    "no_predictive_value": "section:validation",
    "restates_response": "table:columns",
    "missing_code": "table:columns",
    "gross_counts": "section:data",
    "rows_removed": "table:removed",
    "turning_point": "table:two-terms",
    "second_term": "table:two-terms",
    "curvature_does_not_pay": "table:validation",
    "curvature_left_out": "table:validation",
    "challenger_wins": "table:leading",
    "steep_curve": "table:parts",
    "sign_uncertain": "table:stability",
    "unstable_shape": "table:stability",
    "unproven_search": "section:data",
    "unproven_front": "section:data",
}


class Findings(Section):
    @property
    def reservations(self) -> list[Finding]:
        return [finding for finding in self.evidence.findings if finding.severity != "note"]

    @property
    def _leading_count(self) -> int:
        """All of them lead if no later section could list the rest."""
        if "diagnostics" not in self.study.options.sections:
            return len(self.evidence.findings)
        return min(len(self.reservations), _ON_PAGE_ONE) * ("decision" in self.study.options.sections)

    @property
    def leading(self) -> list[Callout]:
        return [*map(self.worded, self.evidence.findings[: self._leading_count])]

    @property
    def further(self) -> list[Callout]:
        return [*map(self.worded, self.evidence.findings[self._leading_count :])]

    def worded(self, finding: Finding) -> Callout:
        rows = self.study.row_list(finding.rows, LISTED_ROWS)
        title, body = finding.words(self.t, self.names.list(finding.variables), rows)
        evidence = _EVIDENCE.get(finding.kind, "table:named-rows" if finding.rows else "table:checks")
        return Callout(finding.severity, title, self.t.sentences(body, see(evidence)))
