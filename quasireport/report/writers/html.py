"""The document as one HTML file that needs no network and no JavaScript."""

from collections.abc import Mapping
from html import escape
from pathlib import Path
from typing import Any

from quasireport.report.content.mathematics import Atom, Math
from quasireport.report.language import Span
from quasireport.report.writers.templating import render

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


def write_html(context: Mapping[str, Any], folder: Path | None, template: str = "document.html.j2") -> str:
    return render(template, context, folder=folder, span=_span, math=mathml)


def _span(span: Span) -> str:
    return _SPANS[span.style].format(escape(span.text))


def mathml(node: Math) -> str:
    inside = escape(node.text) if isinstance(node, Atom) else "".join(map(mathml, node.parts))
    return _MATHML[node.kind].format(inside)
