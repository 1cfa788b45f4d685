"""A document from its sections' templates, whose calls on `m` build their blocks."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import replace
from itertools import groupby
from typing import Any

import jinja2
from markupsafe import Markup

from quasireport.language import Language, Text, join, link, see
from quasireport.report.layout.blocks import Block, Callout, Cell, Fact, FigureBlock, TableBlock
from quasireport.report.layout.tree import Document, DocumentSection, Layout
from quasireport.report.mathematics.nodes import Equation
from quasireport.report.templating import environment, naming_faults

# A template can only return a string, so each block or value stands in it as its position in a list.
_PLACE = re.compile("\0([0-9]+)\0")
_LAYOUTS: dict[str, Layout] = {
    "decision": "one_page",
    **dict.fromkeys(("data", "reference", "reproduction"), "appendix"),
}
_TITLES = ("section", "ranking.section", "monitoring.section")


def document_of(variables: Mapping[str, Any], keys: Iterable[str], folder: str = "sections/") -> Document:
    """The `cover` among the variables, with a section from each of these templates."""
    cover, sections = variables["cover"], []
    t = cover.t
    for key in keys:
        m = BlockBuilder(t)
        templates = environment(cover.templates, t, m.value, {**variables, "m": m, "link": link, "see": see})
        with naming_faults(cover.templates):
            blocks = m.blocks(templates.get_template(f"{folder}{key}.j2").render())
        # A section of the analyst's own is titled after its file, unless the locale has a title for it.
        titles = (t(name) for group in _TITLES if (name := f"{group}.{key}") in t)
        title = next(titles, join([key.replace("_", " ").capitalize()]))
        sections.append(DocumentSection(key, title, blocks, _LAYOUTS.get(key, "flowing")))
    return replace(cover, sections=sections, variables=variables)


class BlockBuilder:
    """The `m` of a section's template. A macro that is given nothing adds nothing."""

    def __init__(self, t: Language) -> None:
        self._t = t
        self._placed: list[Block | Text] = []

    def heading(self, text: Cell) -> Markup:
        return self._add("heading", self._text(text))

    def paragraph(self, text: Cell) -> Markup:
        return self._add("paragraph", self._text(text))

    def small_print(self, text: Cell) -> Markup:
        return self._add("small_print", self._text(text))

    def code(self, text: Cell) -> Markup:
        return self._add("code", text and "".join(map(str, self._parts(str(text)))))

    def bullets(self, items: Iterable[Cell] | None) -> Markup:
        return self._add("bullets", [self._text(item) for item in items or ()])

    def facts(self, items: Iterable[Fact]) -> Markup:
        return self._add("facts", self._pairs(items))

    def headline(self, items: Iterable[Fact]) -> Markup:
        return self._add("headline", self._pairs(items))

    def callouts(self, items: Iterable[Callout] | None) -> Markup:
        return self._add("callouts", [Callout(*item) for item in items or ()])

    def banner(self, callout: Callout | None) -> Markup:
        """The verdict, across the page in the colour of its tone."""
        return self._add("banner", callout and Callout(*callout))

    def equation(self, equation: Equation | None, legend: Cell = None) -> Markup:
        return self._add("equation", equation, legend)

    def table(self, table: TableBlock | None, captioned: bool = True) -> Markup:
        return self._add("table", _checked(table, TableBlock, "table"), captioned)

    def figure(self, figure: FigureBlock | None) -> Markup:
        return self._add("figure", _checked(figure, FigureBlock, "figure"))

    def calculator(self, calculator: object) -> Markup:
        """Or the sentence that says why there is none. Paper has neither."""
        return self._add("no_calculator" if isinstance(calculator, Text) else "calculator", calculator)

    def signatures(self, people: Iterable[Fact], blanks: Iterable[Text], statement: Cell = None) -> Markup:
        """The `statement` of what is signed stays on the signatures' page."""
        return self._place(Block("signatures", (self._pairs(people), [*blanks], statement)))

    def value(self, value: object) -> Markup:
        """What `{{ value }}` leaves in the template's output."""
        return Markup(value) if isinstance(value, Markup | jinja2.Undefined) else self._place(self._t.show(value))

    def blocks(self, output: str) -> list[Block]:
        found: list[Block] = []
        for are_blocks, group in groupby(self._parts(output), lambda part: isinstance(part, Block)):
            parts = [*group]
            if are_blocks:
                found += parts
            elif any(str(part).strip() for part in parts):
                found.append(Block("markup", (parts,)))
        return found

    def _add(self, macro: str, content: object, *more: object) -> Markup:
        return self._place(content and Block(macro, (content, *more)))

    def _place(self, part: Any) -> Markup:
        if not part:
            return Markup()
        self._placed.append(part)
        return Markup(f"\0{len(self._placed) - 1}\0")

    def _parts(self, output: str) -> list[Any]:
        return [self._placed[int(part)] if index % 2 else part for index, part in enumerate(_PLACE.split(output))]

    def _text(self, value: Any) -> Any:
        """Text that `{% set %}` captured holds the places of its values."""
        return join(self._parts(str(value))) if isinstance(value, Markup) and "\0" in value else value

    def _pairs(self, items: Iterable[Fact] | None) -> list[Fact]:
        return [Fact(self._text(term), self._text(value)) for term, value in items or ()]


def _checked(content: Any, kind: type, macro: str) -> Any:
    if content and not isinstance(content, kind):
        raise jinja2.TemplateRuntimeError(f"m.{macro} takes a {macro}, not {type(content).__name__}")
    return content
