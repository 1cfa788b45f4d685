"""The document as one HTML file that needs no network and no JavaScript."""

import datetime
from collections.abc import Sequence
from html import escape

from quasireport.language import Language, Span, Text
from quasireport.report.content import notations
from quasireport.report.content.blocks import Block
from quasireport.report.content.mathematics import Atom, Math
from quasireport.report.content.tree import Document, DocumentSection
from quasireport.report.writers.macros import render
from quasireport.version import __version__

_SPANS = {"plain": "{}", "name": "<var>{}</var>", "code": "<code>{}</code>", "raised": "<sup>{}</sup>", "break": "<br>"}
_MATHML = {
    "number": "<mn>{}</mn>",
    "name": '<mtext class="name">{}</mtext>',
    "letter": "<mi>{}</mi>",
    "function": '<mi>{}</mi><mspace width=".2em"/>',
    "operator": '<mo form="infix">{}</mo>',
    "times": '<mo lspace=".12em" rspace=".12em">{}</mo>',
    "code": '<mtext class="code">{}</mtext>',
    "text": "<mtext>{}</mtext>",
    "row": "<mrow>{}</mrow>",
    "brackets": "<mrow><mo>(</mo>{}<mo>)</mo></mrow>",
    "square_brackets": "<mrow><mo>[</mo>{}<mo>]</mo></mrow>",
    "root": "<msqrt>{}</msqrt>",
    "power": "<msup>{}</msup>",
    "index": "<msub>{}</msub>",
}


def write(document: Document) -> bytes:
    return _render(document, "document.html.j2").encode()


def fragment(blocks: Sequence[Block], t: Language) -> str:
    """Blocks with their style and no page around them, for a notebook."""
    sections = [DocumentSection("notebook", Text(), blocks)]
    untitled = Document(
        title=Text(), short_title="", byline=Text(), t=t, paper="a4", date=datetime.date.min, sections=sections
    )
    return _render(untitled, "notebook.html.j2")


def _render(document: Document, frame: str) -> str:
    return render(document, frame, "macros/html.j2", span=_span, math=mathml, notations=notations, version=__version__)


def _span(span: Span) -> str:
    text = _SPANS[span.style].format(escape(span.text))
    return f'<a href="#{escape(span.target)}">{text}</a>' if span.target else text


def mathml(node: Math) -> str:
    inside = escape(node.text) if isinstance(node, Atom) else "".join(map(mathml, node.parts))
    return _MATHML[node.kind].format(inside)
