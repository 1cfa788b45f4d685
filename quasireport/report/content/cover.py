"""The title, the byline and the list of sections."""

from quasireport.language import Text, join
from quasireport.report.content.study import Section
from quasireport.version import __version__

_FOOTER_CHARACTERS = 60


class Cover(Section):
    version = __version__

    @property
    def title(self) -> Text:
        if title := self.study.options.title:
            return join([title])
        key = "cover.contest" if self.contest else "cover.formula"
        return self.t(key, response=str(self.names(self.study.sample.response.name)))

    @property
    def short_title(self) -> str:
        title = str(self.title)
        return title if len(title) <= _FOOTER_CHARACTERS else title[: _FOOTER_CHARACTERS - 1] + "…"

    @property
    def byline(self) -> Text:
        options, reading = self.study.options, self.study.sample.reading
        data = self.t("cover.data", file=reading.name) if reading else ""
        return join([options.author or "", self.t.show(options.date), data], " · ")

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
