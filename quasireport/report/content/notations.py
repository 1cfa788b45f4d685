"""An equation as a line that can be pasted elsewhere: plain text, LaTeX or a spreadsheet formula.

These write what each abbreviation stands for: the columns' own names, every level of a factor, and every term.
Numbers have a decimal point and no grouping in every language.
"""

import json
import re
from typing import NamedTuple

from xlsxwriter.utility import xl_col_to_name

from quasireport.report.content.mathematics import Atom, Equation, Math, leaves, spelled_out

_ASCII = {"−": "-", "·": "*", "≤": "<=", "≥": ">="}
_LATEX_SIGNS = {"−": "-", "·": r" \cdot ", "≤": r"\le", "≥": r"\ge"}
_LATEX_TEXT = str.maketrans(
    {sign: "\\" + sign for sign in "#$%&_{}"}
    | {"\\": r"\textbackslash{}", "^": r"\textasciicircum{}", "~": r"\textasciitilde{}"}
    | {"<": r"\textless{}", ">": r"\textgreater{}", "|": r"\textbar{}"}
)
_LATEX_GROUPS = {
    "brackets": r"\left({}\right)",
    "root": r"\sqrt{{{}}}",
    "power": "{{{}}}^{{{}}}",
    "index": "{}_{{{}}}",
    "condition": r"\left[{}{}{}\right]",
}
_LATEX_FUNCTIONS = ("ln", "exp", "max", "min", "sin", "cos", "tan", "tanh")
_SPREADSHEET_FUNCTIONS = (*_LATEX_FUNCTIONS, "abs", "sqrt", "log10")
_LONGEST_FORMULA, _LONGEST_TEXT = 8192, 255  # Excel's limits


class SpreadsheetFormula(NamedTuple):
    formula: str
    cells: dict[str, str]
    """The cell from which each column's value is read."""
    result: str
    """What the formula gives: the equation's left side."""

    @property
    def inputs(self) -> list[str]:
        return [f"{cell} = {name}" for name, cell in self.cells.items()]


def plain_text(equation: Equation) -> str:
    return _line(spelled_out(equation.whole), None)


def latex(equation: Equation) -> str:
    return _latex(spelled_out(equation.whole))


def spreadsheet(equation: Equation) -> SpreadsheetFormula | None:
    """The right side at full precision, or None if a spreadsheet cannot compute it.

    It is for row 2 of the analyst's own table. It checks the names in row 1, so it shows which cell is which input,
    and beside any other table it gives those names in place of a wrong number.
    """
    right = spelled_out(equation.right)
    atoms = list(leaves(right))
    if any(
        a.kind in ("code", "letter") or (a.kind == "function" and a.text not in _SPREADSHEET_FUNCTIONS) for a in atoms
    ):
        return None
    names = [atom.text for atom in atoms if atom.kind == "name"]
    order = dict.fromkeys([*equation.columns, *names])
    letters = {name: xl_col_to_name(position) for position, name in enumerate(order) if name in names}
    cells = {name: f"{letter}2" for name, letter in letters.items()}
    formula = _line(right, cells)
    if cells:
        headers = ",".join(f"TRIM(${at}$1)={_quoted(re.sub(' +', ' ', name))}" for name, at in letters.items())
        wanted = "; ".join(f"{letter}1 = {name}" for name, letter in letters.items())
        filled = f"IF(COUNTA({','.join(cells.values())})={len(cells)},{formula},NA())"
        formula = f"IF(AND({headers}),{filled},{_quoted(f'#N/A: {wanted}'[:_LONGEST_TEXT])})"
    result = _line(spelled_out(equation.left), None)
    return SpreadsheetFormula(f"={formula}", cells, result) if len(formula) < _LONGEST_FORMULA else None


def _quoted(text: str) -> str:
    return '"' + text.replace('"', '""') + '"'


def _line(node: Math, cells: dict[str, str] | None) -> str:
    """As plain text, or for a spreadsheet if there are `cells`."""
    if isinstance(node, Atom):
        return _plain_atom(node) if cells is None else _spreadsheet_atom(node, cells)
    parts = [_line(part, cells) for part in node.parts]
    match node.kind:
        case "brackets":
            return f"({parts[0]})"
        case "root":
            return f"{'sqrt' if cells is None else 'SQRT'}({parts[0]})"
        case "power":
            return f"{parts[0]}^{parts[1]}" if re.fullmatch(r"[0-9.]+", parts[1]) else f"{parts[0]}^({parts[1]})"
        case "index":
            return "_".join(parts)
        case "call":
            return f"{parts[0]}({(', ' if cells is None else ',').join(parts[1:])})"
        case "condition" if parts[1] == " = ":
            return f"({parts[0]} == {parts[2]})"
        case "condition" if cells is not None and parts[2].startswith('"'):
            # A spreadsheet's = ignores case, and holds the number 6 unequal to the text 6.
            return f"EXACT({parts[0]},{parts[2]})"
        case "condition":
            return f"({''.join(parts)})"
    return "".join(parts)


def _plain_atom(atom: Atom) -> str:
    match atom.kind:
        case "number":
            return _printed_number(atom)
        case "name":
            return atom.text if atom.text.isidentifier() else "`" + re.sub(r"([`\\])", r"\\\1", atom.text) + "`"
        case "text":
            return json.dumps(atom.text, ensure_ascii=False)
        case "operator":
            return f" {_ASCII.get(atom.text, atom.text)} "
    return _ASCII.get(atom.text, atom.text)


def _spreadsheet_atom(atom: Atom, cells: dict[str, str]) -> str:
    match atom.kind:
        case "number" if atom.number:
            return f"{atom.number.value:.15G}"
        case "name":
            return cells[atom.text]
        case "text":
            return atom.text.upper() if atom.text in ("True", "False") else _quoted(atom.text)
    return _ASCII.get(atom.text, atom.text).upper()


def _printed_number(atom: Atom) -> str:
    """With the digits that the document shows, which are never fewer than those before the point."""
    if atom.number is None:
        return atom.text
    value, digits = atom.number.value, atom.number.digits
    return f"{value:.0f}" if 10 ** (digits - 1) <= abs(value) < 1e9 else f"{value:.{digits}g}"


def _latex(node: Math) -> str:
    if isinstance(node, Atom):
        return _latex_atom(node)
    parts = [_latex(part) for part in node.parts]
    if node.kind == "call":
        return rf"{parts[0]}\left({', '.join(parts[1:])}\right)"
    return "".join(parts) if node.kind in ("row", "sum") else _LATEX_GROUPS[node.kind].format(*parts)


def _latex_atom(atom: Atom) -> str:
    text = atom.text.translate(_LATEX_TEXT)
    match atom.kind:
        case "number":
            mantissa, _, exponent = _printed_number(atom).partition("e")
            return rf"{mantissa} \times 10^{{{int(exponent)}}}" if exponent else mantissa
        case "operator":
            return f" {_LATEX_SIGNS.get(atom.text, atom.text)} "
        case "times" | "letter":
            return _LATEX_SIGNS.get(atom.text, atom.text)
        case "function":
            return f"\\{text}" if text in _LATEX_FUNCTIONS else rf"\operatorname{{{text}}}"
    command = {"name": "textit", "code": "texttt", "text": "textrm"}[atom.kind]
    return f"\\{command}{{{text}}}"
