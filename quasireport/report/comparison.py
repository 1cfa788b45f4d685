"""The document of a comparison: the formulas side by side, and then the whole review of the winner."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property
from typing import TYPE_CHECKING, Any, Unpack

from quasireport.errors import InputError
from quasireport.evidence import Resampling, Score, Unavailable
from quasireport.options import ReportOptions, takes
from quasireport.ranking import FormulaComparison
from quasireport.report.document import Report

if TYPE_CHECKING:
    from quasireport.report.content.tree import Document


class ComparisonReport(Report):
    """The document for what `quasireport.compare` gives. Its `evidence` and its JSON are those of the best model."""

    @takes(ReportOptions)
    def __init__(
        self,
        comparison: FormulaComparison,
        *,
        resampling: Resampling | None = None,
        command: str | Sequence[str] | None = None,
        **options: Unpack[ReportOptions],
    ) -> None:
        if not isinstance(comparison, FormulaComparison):
            raise InputError("Pass the result of quasireport.compare.")
        contest = comparison.contest if comparison.best.choice else None
        super().__init__(contest or comparison.best, resampling=resampling, command=command, **options)
        self.comparison = comparison

    @cached_property
    def _held_out(self) -> list[Score] | Unavailable:
        evidence = self.evidence
        return Unavailable("quick") if evidence.quick else self.comparison.held_out(evidence.resampling, evidence.seed)

    @cached_property
    def _content(self) -> dict[str, Any]:
        from quasireport.report.content.ranking import RankingSection
        from quasireport.report.content.sections import sections_of

        review = sections_of(self.evidence, self.options, self.comparison)
        return review | {"ranking": RankingSection(review["decision"], self.comparison, self._held_out)}

    @cached_property
    def _document(self) -> "Document":
        from quasireport.report.content.sections import document_of

        review = document_of(self._content)
        ranking, side_by_side = self._content["ranking"].sections(self._content)
        opening = int(review.sections[0].key == "decision")
        return replace(review, sections=[ranking, *review.sections[:opening], side_by_side, *review.sections[opening:]])

    def json(self, **extra: Any) -> str:
        return super().json(**self.comparison.record(self._held_out), **extra)
