"""The short document of a validation on new rows."""

from collections.abc import Sequence
from functools import cached_property
from typing import TYPE_CHECKING, Unpack

from quasireport.errors import InputError
from quasireport.monitoring import ExternalValidation
from quasireport.options import DocumentOptions, takes
from quasireport.report.options import parse_options
from quasireport.report.saving import Writable

if TYPE_CHECKING:
    from quasireport.report.content.blocks import Callout
    from quasireport.report.content.monitoring import MonitoringContent
    from quasireport.report.content.tree import Document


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

    @cached_property
    def content(self) -> "MonitoringContent":
        from quasireport.report.content.monitoring import MonitoringContent

        return MonitoringContent(self.validation, self.options)

    @cached_property
    def _document(self) -> "Document":
        return self.content.document()

    def summary(self) -> list["Callout"]:
        return [self.content.verdict, *self.content.findings]

    @property
    def _inputs(self) -> list[str]:
        reading = self.validation.sample.reading
        return [path for path in (reading and reading.path, self.validation.reference.path) if path]

    def json(self) -> str:
        return self.validation.to_json()
