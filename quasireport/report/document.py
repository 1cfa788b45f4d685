"""The report: a study's results, worded once and written in any format."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import cached_property
from typing import TYPE_CHECKING, Any, Unpack

from quasireport.contest import Contest
from quasireport.evidence import Evidence, Resampling, assess
from quasireport.models.model import Model
from quasireport.options import AssessOptions, DocumentOptions, ReportOptions, checked, only, takes
from quasireport.report.options import parse_options
from quasireport.report.saving import Writable
from quasireport.threads import one_blas_thread

if TYPE_CHECKING:
    from matplotlib.figure import Figure

    from quasireport.report.content.blocks import Callout
    from quasireport.report.content.tree import Document
    from quasireport.report.plots.plot import Plot


class Report(Writable):
    """The review document for a contest and a model from it, or for one fitted formula.

    Nothing is computed until it is needed, and then only once, however many files are saved.

    Args:
        subject: A contest, or a model from `quasireport.fit`.
        model: The contest's model to review. The default is `contest.choose()`.
        resampling: The draws, folds, groups, time order and workers.
        command: The command line to print, as words or as one string. Folders are left out of its paths.
    """

    @takes(ReportOptions)
    def __init__(
        self,
        subject: Contest | Model,
        model: Model | None = None,
        *,
        resampling: Resampling | None = None,
        command: str | Sequence[str] | None = None,
        **options: Unpack[ReportOptions],
    ) -> None:
        options = checked(ReportOptions, options)
        self.options = parse_options(command=command, **only(DocumentOptions, options))
        self.evidence: Evidence = assess(subject, model, resampling=resampling, **only(AssessOptions, options))
        if self.options.row_label:
            self.evidence.model.sample.table.find(self.options.row_label)  # refuses a slip before any slow work

    def __repr__(self) -> str:
        return f"<Report on {self.evidence.model.formula}>"

    @cached_property
    def _content(self) -> dict[str, Any]:
        from quasireport.report.content.sections import sections_of

        return sections_of(self.evidence, self.options)

    @cached_property
    def _document(self) -> "Document":
        from quasireport.report.content.builder import document_of

        return document_of(self._content, self._section_keys)

    @property
    def _section_keys(self) -> Sequence[str]:
        return self.options.sections

    @cached_property
    def figures(self) -> Mapping[str, "Figure"]:
        """Each plot as a matplotlib figure, by name. They are copies: changing one leaves the document as it is."""
        from quasireport.report.content.sections import plots_of

        return _Figures(plots_of(self._content))

    @property
    def _inputs(self) -> list[str]:
        reading = self.evidence.model.sample.reading
        return [reading.path] if reading and reading.path else []

    def summary(self) -> list["Callout"]:
        from quasireport.report.content.findings import Findings

        decision = self._content["decision"]
        return [decision.verdict, *map(Findings(decision.study).worded, self.evidence.findings)]

    @one_blas_thread()
    def json(self, **extra: Any) -> str:
        from quasireport.saved import to_json

        found = self.evidence
        return to_json(found.model, found.contest, verdict=found.verdict, evidence=found.to_dict(), **extra)


class _Figures(Mapping[str, "Figure"]):
    """Draws a figure when it is first asked for."""

    def __init__(self, plots: Iterable["Plot"]) -> None:
        self._plots = {plot.key: plot for plot in plots}
        self._drawn: dict[str, Figure] = {}

    def __getitem__(self, key: str) -> "Figure":
        if key not in self._drawn:
            self._drawn[key] = self._plots[key].new_figure()
        return self._drawn[key]

    def __iter__(self) -> Iterator[str]:
        return iter(self._plots)

    def __len__(self) -> int:
        return len(self._plots)

    def __repr__(self) -> str:
        return f"<Figures: {', '.join(self._plots)}>"
