"""The document as one HTML file that needs no network and no JavaScript."""

from html import escape
from typing import Any

from quasireport.language import Span
from quasireport.report.layout.tree import Document
from quasireport.report.mathematics import notations
from quasireport.report.mathematics.nodes import Atom, Math
from quasireport.report.writers.macros import render
from quasireport.version import __version__

_SPANS = {
    "plain": "{}",
    "name": "<var>{}</var>",
    "code": "<code>{}</code>",
    "raised": "<sup>{}</sup>",
    "strong": "<strong>{}</strong>",
    "bar": '<span class="bar">{}</span>',
    "break": "<br>",
}
_MATHML = {
    "number": "<mn>{}</mn>",
    # Beside nothing but text, an operator would lose its spacing, so a name is an identifier.
    "name": '<mi class="name" mathvariant="normal">{}</mi>',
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


def write(document: Document, frame: str = "document.html.j2") -> bytes:
    helpers: dict[str, Any] = {"notations": notations, "version": __version__}
    return render(document, frame, "macros/html.j2", span=_span, math=mathml, **helpers).encode()


def _span(span: Span) -> str:
    text = _SPANS[span.style].format(escape(span.text))
    return f'<a href="#{escape(span.target)}">{text}</a>' if span.target else text


def mathml(node: Math) -> str:
    inside = escape(node.text) if isinstance(node, Atom) else "".join(map(mathml, node.parts))
    return _MATHML[node.kind].format(inside)
