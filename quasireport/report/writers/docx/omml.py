"""Mathematics as Office Math (OMML), which Word's equation editor opens."""

from html import escape
from typing import Any

from docx.oxml import parse_xml
from docx.oxml.ns import nsdecls

from quasireport.report.mathematics.nodes import Atom, Equation, Math, as_text, displayed, row

_NORMAL_TEXT = "<m:rPr><m:nor/></m:rPr>"
_ATOMS = {
    "name": _NORMAL_TEXT + "<w:rPr><w:i/></w:rPr>",
    "letter": '<w:rPr><w:rFonts w:ascii="Cambria Math" w:hAnsi="Cambria Math"/></w:rPr>',
    "operator": '<w:rPr><w:rFonts w:ascii="Cambria Math" w:hAnsi="Cambria Math"/></w:rPr>',
}
_GROUPS = {
    "brackets": "<m:d><m:e>{}</m:e></m:d>",
    "square_brackets": '<m:d><m:dPr><m:begChr m:val="["/><m:endChr m:val="]"/></m:dPr><m:e>{}</m:e></m:d>',
    "root": '<m:rad><m:radPr><m:degHide m:val="1"/></m:radPr><m:deg/><m:e>{}</m:e></m:rad>',
    "power": "<m:sSup><m:e>{}</m:e><m:sup>{}</m:sup></m:sSup>",
    "index": "<m:sSub><m:e>{}</m:e><m:sub>{}</m:sub></m:sSub>",
}


def equation_lines(equation: Equation, characters: int) -> list[Any]:
    """One formula a line, because only Word, of the programs that open the file, can break a formula."""
    lines: list[list[Math]] = []
    for piece in equation.pieces:
        if lines and len(str(as_text(row(*lines[-1], piece)))) <= characters:
            lines[-1].append(piece)
        else:
            lines.append([piece])
    return [parse_xml(f"<m:oMath {nsdecls('m', 'w')}>{_omml(displayed(row(*line)))}</m:oMath>") for line in lines]


def _omml(node: Math) -> str:
    if isinstance(node, Atom):
        # Numbers are normal text too, or a decimal comma would be spaced as punctuation.
        text = escape(node.text) + "\xa0" * (node.kind == "function")
        return f'<m:r>{_ATOMS.get(node.kind, _NORMAL_TEXT)}<m:t xml:space="preserve">{text}</m:t></m:r>'
    parts = [_omml(part) for part in node.parts]
    return "".join(parts) if node.kind == "row" else _GROUPS[node.kind].format(*parts)
