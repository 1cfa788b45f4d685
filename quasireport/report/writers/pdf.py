"""The document as PDF, typeset by Typst."""

import datetime

import typst
from markupsafe import Markup

from quasireport.errors import InputError
from quasireport.language import Span
from quasireport.report import fonts
from quasireport.report.layout.tree import Document
from quasireport.report.mathematics.nodes import Atom, Math
from quasireport.report.writers.macros import render

# Text enters only as string literals, in which Typst sees no markup.
_SPANS = {
    "plain": "#{};",
    "name": "#name({});",
    "code": "#code({});",
    "raised": "#super({});",
    "strong": "#strong({});",
    "bar": "#bar({});",
    "break": "#linebreak();",
}
_MATH = {
    "number": "#numeral({});",
    "name": "#symbol-name({});",
    "letter": "italic(#{};)",
    "function": "#numeral({}); #h(0.17em)",
    "operator": "#operator({}, 0.25em);",
    "times": "#operator({}, 0.1em);",
    "code": "#box(code({}));",
    "text": "#h(0pt); #numeral({}); #h(0pt);",
    "brackets": "lr(( {} ))",
    "square_brackets": "lr([ {} ])",
    "root": "sqrt({})",
    "power": "attach({}, tr: {})",
    "index": "attach({}, br: {})",
}
_FALLBACK_FONTS = "/* fallback fonts */"


def write(document: Document) -> bytes:
    folder = document.templates
    helpers = {"quoted": lambda text: Markup(_quoted(text)), "fallback_fonts": Markup(_FALLBACK_FONTS)}
    source = render(document, "document.typ.j2", "macros/typst.j2", span=_span, math=typst_math, **helpers)
    found = fonts.require(source, "the PDF")
    families = "".join(f"{_quoted(font.family)}, " for font in found.fonts)
    # Only these folders are searched, so that other installed fonts cannot change the file.
    folders = [fonts.BUNDLED_FOLDER, *dict.fromkeys(font.path.parent for font in found.fonts)]
    if folder:
        folders.append(folder)
    midnight = datetime.datetime.combine(document.date, datetime.time(), datetime.UTC)
    try:
        return typst.compile(
            source.replace(_FALLBACK_FONTS, families, 1).encode(),
            root=str(folder or fonts.BUNDLED_FOLDER),
            font_paths=[str(path) for path in folders],  # type: ignore[misc]
            ignore_system_fonts=True,
            timestamp=midnight,
        )
    except typst.TypstError as error:
        if folder is None:
            raise
        raise InputError(f"Typst cannot set the templates in '{folder}': {error.message}. Correct them.") from error


def _quoted(text: str) -> str:
    return '"' + text.replace("\\", "\\\\").replace('"', '\\"').replace("\n", "\\n") + '"'


def _span(span: Span) -> str:
    text = _SPANS[span.style].format(_quoted(span.text))
    return f"#link(label({_quoted(span.target)}))[{text}];" if span.target else text


def typst_math(node: Math) -> str:
    if isinstance(node, Atom):
        return _MATH[node.kind].format(_quoted(node.text))
    parts = [typst_math(part) for part in node.parts]
    return " ".join(parts) if node.kind == "row" else _MATH[node.kind].format(*parts)
