"""The title, the byline and the list of sections."""

from quasireport.language import Language, Text, join
from quasireport.report.content.study import Section, StudyResults
from quasireport.report.options import DocumentSettings
from quasireport.sample import Sample
from quasireport.version import __version__

_FOOTER_CHARACTERS = 60


class Cover(Section):
    version = __version__

    def __init__(self, study: StudyResults, title_key: str | None = None) -> None:
        super().__init__(study)
        self._title_key = title_key or ("cover.contest" if self.contest else "cover.formula")

    @property
    def title(self) -> Text:
        if title := self.study.options.title:
            return join([title])
        return self.t(self._title_key, response=str(self.names(self.study.sample.response.name)))

    @property
    def short_title(self) -> str:
        return shortened_title(self.title)

    @property
    def byline(self) -> Text:
        return byline(self.t, self.study.options, self.study.sample)

    @property
    def purpose(self) -> Text:
        return join([self.study.options.purpose or ""])

    @property
    def sections(self) -> list[tuple[str, Text]]:
        """A section of the analyst's own is titled after its file, unless the locale has a title for it."""
        return [
            (
                key,
                self.t(f"section.{key}") if f"section.{key}" in self.t else join([key.replace("_", " ").capitalize()]),
            )
            for key in self.study.options.sections
        ]


def shortened_title(title: Text) -> str:
    text = str(title)
    return text if len(text) <= _FOOTER_CHARACTERS else text[: _FOOTER_CHARACTERS - 1] + "…"


def byline(t: Language, options: DocumentSettings, sample: Sample) -> Text:
    data = t("cover.data", file=sample.reading.name) if sample.reading else ""
    return join([options.author or "", t.show(options.date), data], " · ")
