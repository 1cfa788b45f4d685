"""The reports: a review, a comparison and a validation, each worded once and written in any format."""

import os
from abc import ABC, abstractmethod
from collections.abc import Sequence
from functools import cached_property
from html import escape
from importlib import import_module
from pathlib import Path
from typing import Any, Unpack

from matplotlib.figure import Figure

from quasireport.contest import Contest
from quasireport.errors import InputError
from quasireport.evidence import Evidence, Resampling, Score, Unavailable, assess
from quasireport.files import check_destination, write_atomically
from quasireport.models.model import Model
from quasireport.monitoring import ExternalValidation
from quasireport.options import AssessOptions, DocumentOptions, ReportOptions, checked, only, takes
from quasireport.ranking import FormulaComparison
from quasireport.report.layout.blocks import Callout
from quasireport.report.layout.builder import document_of
from quasireport.report.layout.tree import Document
from quasireport.report.options import DocumentSettings, check_format, parse_options
from quasireport.report.sections.monitoring import MonitoringContent
from quasireport.report.sections.ranking import RankingSection
from quasireport.report.sections.review import sections_of
from quasireport.report.wording.reservations import callouts_of
from quasireport.saved import to_json
from quasireport.threads import one_blas_thread


def write_document(document: Document, extension: str) -> bytes:
    return import_module(f"quasireport.report.writers.{extension}").write(document)


class Writable(ABC):
    """What every kind of report does: show itself, and write files."""

    options: DocumentSettings
    _inputs: list[str]
    """The files that must not be written over."""

    @abstractmethod
    def summary(self) -> list[Callout]:
        """The verdict and then every finding, each as a tone, a title and a text."""

    @abstractmethod
    def json(self) -> str:
        """What a .json file holds."""

    @property
    @abstractmethod
    def _document(self) -> Document: ...

    @cached_property
    def figures(self) -> dict[str, Figure]:
        """Each plot as a matplotlib figure, by name. They are copies: changing one leaves the document as it is."""
        blocks = (block for section in self._document.sections for block in section.blocks if block.macro == "figure")
        return {plot.key: plot.new_figure() for block in blocks for plot in block.arguments[0].plots}

    def _repr_html_(self) -> str:
        # In a frame, so that the notebook's styles and the document's leave each other alone.
        title = escape(str(self._document.title))
        style = "width:100%;height:48rem;border:1px solid #dde2e7;background:#fff"
        # A frame's links resolve against the notebook's address unless it is given its own.
        page = self.html().replace("<head>", '<head><base href="about:srcdoc">', 1)
        return f'<iframe title="{title}" style="{style}" sandbox="allow-scripts" srcdoc="{escape(page)}"></iframe>'

    @one_blas_thread()
    def html(self) -> str:
        return write_document(self._document, "html").decode()

    @one_blas_thread()
    def save(self, path: str | os.PathLike[str]) -> Path:
        """Write the format that the extension names: .html, .pdf, .docx, .xlsx or .json."""
        kind = check_format(path)
        check_destination(path, self._inputs)
        content = self.json().encode() if kind == "json" else write_document(self._document, kind)
        return write_atomically(path, content, self._inputs)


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
        reading = self.evidence.model.sample.reading
        self._inputs = [reading.path] if reading and reading.path else []
        if self.options.row_label:
            self.evidence.model.sample.table.find(self.options.row_label)  # refuses a slip before any slow work

    def __repr__(self) -> str:
        return f"<Report on {self.evidence.model.formula}>"

    @cached_property
    def _content(self) -> dict[str, Any]:
        self.evidence.prepare()
        return sections_of(self.evidence, self.options)

    @cached_property
    def _document(self) -> Document:
        return document_of(self._content, self.options.sections)

    def summary(self) -> list[Callout]:
        decision = self._content["decision"]
        return [decision.verdict, *callouts_of(decision.study)]

    @one_blas_thread()
    def json(self, **extra: Any) -> str:
        (found := self.evidence).prepare()
        extra |= {"effect": found.effect.record()} if found.effect else {}
        extra |= {"shortlist": found.shortlist} if found.contest else {}
        return to_json(found.model, found.contest, verdict=found.verdict, evidence=found.to_dict(), **extra)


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
    def _document(self) -> Document:
        content, review = sections_of(self.evidence, self.options, self.comparison), self.options.sections
        content["ranking"] = RankingSection(content["decision"], self.comparison, self._held_out)
        # The ranking takes the place of a review's own rivals, which would give the same models other names.
        rest = [key for key in review if key not in ("decision", "comparison")]
        return document_of(content, ["ranking", *["decision"] * ("decision" in review), "side_by_side", *rest])

    def json(self, **extra: Any) -> str:
        return super().json(**self.comparison.record(self._held_out), **extra)


class ValidationReport(Writable):
    """The document for what `quasireport.validate` gives."""

    @takes(DocumentOptions)
    def __init__(
        self,
        validation: ExternalValidation,
        *,
        command: str | Sequence[str] | None = None,
        **options: Unpack[DocumentOptions],
    ) -> None:
        if not isinstance(validation, ExternalValidation):
            raise InputError("Pass the result of quasireport.validate.")
        if idle := [name for name in ("sections", "override_reason", "row_label") if options.get(name)]:
            raise InputError(f"The option '{idle[0]}' belongs to a review, not to a validation. Drop it.")
        self.validation, self.options = validation, parse_options(command=command, **options)
        self.content, reading = MonitoringContent(validation, self.options), validation.sample.reading
        self._inputs = [path for path in (reading and reading.path, validation.reference.path) if path]

    @cached_property
    def _document(self) -> Document:
        variables = {"t": self.content.t, "options": self.options, "cover": self.content.cover}
        return document_of(variables | {"monitoring": self.content}, ("promise", "changes", "new_rows"), "monitoring/")

    def summary(self) -> list[Callout]:
        return [self.content.verdict, *self.content.findings]

    def json(self) -> str:
        return self.validation.to_json()
