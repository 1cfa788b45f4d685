"""What every kind of document opens with: the title, the byline and the list of sections."""

from collections.abc import Mapping, Sequence
from typing import Any

from quasireport.language import Language, Text, join
from quasireport.report.content.names import Names
from quasireport.report.content.tree import Document, DocumentSection
from quasireport.report.options import DocumentSettings
from quasireport.sample import Sample
from quasireport.version import __version__

_FOOTER_CHARACTERS = 60


class Cover:
    version = __version__

    def __init__(self, t: Language, options: DocumentSettings, sample: Sample, title_key: str) -> None:
        self._t, self._options = t, options
        self.title = join([options.title or t(title_key, response=str(Names(sample, t)(sample.response.name)))])
        title = str(self.title)
        self.short_title = title if len(title) <= _FOOTER_CHARACTERS else title[: _FOOTER_CHARACTERS - 1] + "…"
        data = t("cover.data", file=sample.reading.name) if sample.reading else ""
        self.byline = join([options.author or "", t.show(options.date), data], " · ")
        self.purpose = join([options.purpose or ""])

    @property
    def sections(self) -> list[tuple[str, Text]]:
        """A section of the analyst's own is titled after its file, unless the locale has a title for it."""
        t = self._t
        return [
            (key, t(f"section.{key}") if f"section.{key}" in t else join([key.replace("_", " ").capitalize()]))
            for key in self._options.sections
        ]

    def document(self, sections: Sequence[DocumentSection], variables: Mapping[str, Any]) -> Document:
        options = self._options
        return Document(
            title=self.title, short_title=self.short_title, byline=self.byline, purpose=self.purpose,
            author=options.author or "", t=self._t, paper=options.paper, date=options.date, sections=sections,
            templates=options.templates, variables=variables,
        )  # fmt: skip
