"""A document as sections of blocks: all that a writer is given."""

import datetime
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any, Literal, NamedTuple

from quasireport.language import Language, Span, Text
from quasireport.report.layout.blocks import Block

Layout = Literal["flowing", "one_page", "appendix"]
"""A section runs on, has a page to itself, or is lettered as an appendix."""
_FOOTER_CHARACTERS = 60


class DocumentSection(NamedTuple):
    key: str
    """Its anchor. A link to it names 'section:KEY'."""
    title: Text
    blocks: Sequence[Block]
    layout: Layout = "flowing"


class LinkTarget(NamedTuple):
    anchor: str
    label: Text


@dataclass(frozen=True, kw_only=True)
class Document:
    title: Text
    byline: Text
    t: Language
    paper: str
    date: datetime.date
    sections: Sequence[DocumentSection] = ()
    purpose: Text = field(default_factory=Text)
    author: str = ""
    templates: Path | None = None
    variables: Mapping[str, Any] = field(default_factory=dict)
    """What the sections' templates saw. Writers only pass it on to the analyst's own frame and macros."""

    @property
    def short_title(self) -> str:
        """For the foot of each page."""
        title = str(self.title)
        return title if len(title) <= _FOOTER_CHARACTERS else title[: _FOOTER_CHARACTERS - 1] + "…"

    @cached_property
    def numbers(self) -> dict[str, str]:
        """Each section's number, or an appendix's letter, by key."""
        appendices = [section.key for section in self.sections if section.layout == "appendix"]
        others = [section.key for section in self.sections if section.key not in appendices]
        letters = {key: chr(ord("A") + position) for position, key in enumerate(appendices)}
        return {key: str(number) for number, key in enumerate(others, 1)} | letters

    @cached_property
    def targets(self) -> dict[str, LinkTarget]:
        """Where links lead. The anchors of tables and figures are 'table-1', 'figure-1' and so on."""
        targets: dict[str, LinkTarget] = {}
        counts: Counter[str] = Counter()
        for key, _, blocks, layout in self.sections:
            label = self.t("link.appendix" if layout == "appendix" else "link.section", number=self.numbers[key])
            targets[f"section:{key}"] = here = LinkTarget(key, label)
            for kind, (content, *more) in blocks:
                if kind == "table" and not more[0]:  # without a caption
                    targets.setdefault(f"table:{content.key}", here)
                elif kind in ("table", "figure"):
                    counts[kind] += 1
                    target = LinkTarget(f"{kind}-{counts[kind]}", self.t(f"link.{kind}", number=counts[kind]))
                    for part in content.plots if kind == "figure" else [content]:
                        targets.setdefault(f"{kind}:{part.key}", target)
        return targets

    def spans(self, value: object) -> Iterator[Span]:
        """Any value as text whose links hold anchors. A link to what the document leaves out loses its link."""
        for span in self.t.show(value).spans:
            if not span.target:
                yield span
                continue
            target = self.targets.get(span.target)
            if span.style != "see":
                yield span._replace(target=target.anchor if target else "")
            elif target:
                label = Text((Span(str(target.label), target=target.anchor),))
                yield from self.t("link.see", target=label).spans
