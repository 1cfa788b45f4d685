"""The document of a comparison: the formulas side by side, and then the whole review of the winner."""

from collections.abc import Sequence
from functools import cached_property
from typing import Any, Unpack

from quasireport.errors import InputError
from quasireport.evidence import Resampling, Score, Unavailable
from quasireport.options import ReportOptions, takes
from quasireport.ranking import FormulaComparison
from quasireport.report.document import Report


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

    @property
    def _section_keys(self) -> Sequence[str]:
        review = self.options.sections
        opening = int(review[0] == "decision")
        return ["ranking", *review[:opening], "side_by_side", *review[opening:]]

    def json(self, **extra: Any) -> str:
        return super().json(**self.comparison.record(self._held_out), **extra)
