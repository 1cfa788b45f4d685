"""An equation as a line that can be pasted elsewhere: plain text, LaTeX or a spreadsheet formula.

These write what each abbreviation stands for: the columns' own names, every level of a factor, and every term.
Numbers have a decimal point and no grouping in every language.
"""

import json
import re
from collections.abc import Callable, Mapping
from typing import NamedTuple

from xlsxwriter.utility import xl_col_to_name

from quasireport.language import Number
from quasireport.report.mathematics.nodes import Atom, Equation, Math, leaves, spelled_out

_LATEX_TEXT = str.maketrans(
    {sign: "\\" + sign for sign in "#$%&_{}"}
    | {"\\": r"\textbackslash{}", "^": r"\textasciicircum{}", "~": r"\textasciitilde{}"}
    | {"<": r"\textless{}", ">": r"\textgreater{}", "|": r"\textbar{}"}
)
_LATEX_FUNCTIONS = ("ln", "exp", "max", "min", "sin", "cos", "tan", "tanh")
_SPREADSHEET_FUNCTIONS = (*_LATEX_FUNCTIONS, "abs", "sqrt", "log10")
_LONGEST_FORMULA, _LONGEST_TEXT = 8192, 255  # Excel's limits
_LINE = 55  # characters of a sum, which leave a page room for the left side


class Notation(NamedTuple):
    """A way to write mathematics on one line. A further language is one more of these."""

    number: Callable[[Number], str]
    atoms: Mapping[str, Callable[[str], str]]
    """By the kind of atom. Any other is written as it is."""
    groups: Mapping[str, str]
    """A template for the parts of each kind of group, and for the two special cases that `_kind` tells apart."""
    signs: Mapping[str, str] = {"−": "-", "·": "*", "≤": "<=", "≥": ">="}
    gap: str = " "
    """Around an operator and after a comma."""
    long_sum: Callable[[list[str]], str] = "".join
    """Puts together the lines of a sum that is too long for one."""

    def __call__(self, node: Math) -> str:
        if isinstance(node, Atom):
            if node.kind in ("operator", "times"):
                gap = self.gap * (node.kind == "operator")
                return gap + self.signs.get(node.text, node.text) + gap
            return self.number(node.number) if node.number else self.atoms.get(node.kind, str)(node.text)
        parts = [self(part) for part in node.parts]
        if node.kind == "call":
            return parts[0] + self.groups["brackets"].format(f",{self.gap}".join(parts[1:]))
        if node.kind == "sum":
            lines, room = [""], _LINE
            for summand, text in zip(node.parts, parts, strict=True):
                width = sum(len(atom.text) + (atom.kind == "operator") for atom in leaves(summand))
                lines, room = ([*lines, ""], _LINE) if width > room and lines[-1] else (lines, room)
                lines[-1], room = lines[-1] + text, room - width
            return self.long_sum(lines) if len(lines) > 1 else lines[0]
        return "".join(parts) if node.kind == "row" else self.groups[_kind(node.kind, parts)].format(*parts)


def _kind(kind: str, parts: list[str]) -> str:
    if kind == "power" and re.fullmatch(r"[0-9.]+", parts[1]):
        return "plain_power"
    return "equality" if kind == "condition" and parts[1].strip() == "=" else kind


def _printed(number: Number) -> str:
    """With the digits that the document shows, which are never fewer than those before the point."""
    value, digits = number.value, number.digits
    return f"{value:.0f}" if 10 ** (digits - 1) <= abs(value) < 1e9 else f"{value:.{digits}g}"


def _quoted(text: str) -> str:
    return '"' + text.replace('"', '""') + '"'


def _latex_command(command: str) -> Callable[[str], str]:
    return lambda text: f"\\{command}{{{text.translate(_LATEX_TEXT)}}}"


_TEXT = Notation(
    _printed,
    {
        "name": lambda text: text if text.isidentifier() else "`" + re.sub(r"([`\\])", r"\\\1", text) + "`",
        "text": lambda text: json.dumps(text, ensure_ascii=False),
    },
    {"brackets": "({})", "root": "sqrt({})", "power": "{}^({})", "plain_power": "{}^{}", "index": "{}_{}"}
    | {"condition": "({}{}{})", "equality": "({0} == {2})"},
)
_LATEX = Notation(
    lambda number: re.sub(r"e(.*)", lambda found: rf" \times 10^{{{int(found[1])}}}", _printed(number)),
    {
        "name": _latex_command("textit"),
        "code": _latex_command("texttt"),
        "text": _latex_command("textrm"),
        "function": lambda text: f"\\{text}" if text in _LATEX_FUNCTIONS else _latex_command("operatorname")(text),
    },
    {"brackets": r"\left({}\right)", "root": r"\sqrt{{{}}}", "index": "{}_{{{}}}"}
    | dict.fromkeys(("power", "plain_power"), "{{{}}}^{{{}}}")
    | dict.fromkeys(("condition", "equality"), r"\left[{}{}{}\right]"),
    signs={"−": "-", "·": r" \cdot ", "≤": r"\le", "≥": r"\ge"},
    long_sum=lambda lines: "\\begin{aligned}\n&" + " \\\\\n&".join(lines) + "\n\\end{aligned}",
)
_SPREADSHEET = Notation(
    lambda number: f"{number.value:.15G}",
    {"function": str.upper, "text": lambda text: text.upper() if text in ("True", "False") else _quoted(text)},
    # A spreadsheet's = ignores case, and holds the number 6 unequal to the text 6.
    {**_TEXT.groups, "root": "SQRT({})", "equality": "EXACT({0},{2})"},
    gap="",
)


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
    return _TEXT(spelled_out(equation.whole))


def latex(equation: Equation) -> str:
    return _LATEX(spelled_out(equation.whole))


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
    formula = _SPREADSHEET._replace(atoms={**_SPREADSHEET.atoms, "name": cells.__getitem__})(right)
    if cells:
        headers = ",".join(f"TRIM(${at}$1)={_quoted(re.sub(' +', ' ', name))}" for name, at in letters.items())
        wanted = "; ".join(f"{letter}1 = {name}" for name, letter in letters.items())
        filled = f"IF(COUNTA({','.join(cells.values())})={len(cells)},{formula},NA())"
        formula = f"IF(AND({headers}),{filled},{_quoted(f'#N/A: {wanted}'[:_LONGEST_TEXT])})"
    result = _TEXT(spelled_out(equation.left))
    return SpreadsheetFormula(f"={formula}", cells, result) if len(formula) < _LONGEST_FORMULA else None
