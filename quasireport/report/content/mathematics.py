"""Mathematics as a small tree, which becomes MathML, Typst, or a line of text."""

from dataclasses import dataclass
from typing import ClassVar, Literal

from quasireport.report.language import Span, Text, join


@dataclass(frozen=True)
class Atom:
    kind: Literal["number", "name", "letter", "function", "operator", "times", "code", "text"]
    text: str


@dataclass(frozen=True)
class Group:
    kind: Literal["row", "brackets", "square_brackets", "root", "power", "index"]
    parts: tuple["Math", ...]


Math = Atom | Group


@dataclass(frozen=True)
class Equation:
    """`summands` each begin with their sign, and a line may break before any of them."""

    left: Math
    summands: tuple[Math, ...]
    shortened: bool = False
    """Whether the last summand stands for many."""

    EQUALS: ClassVar[Atom] = Atom("operator", "=")

    @property
    def pieces(self) -> tuple[Math, ...]:
        return (row(self.left, self.EQUALS, self.summands[0]), *self.summands[1:])

    @property
    def longest(self) -> int:
        """The characters in the longest piece, which a narrow screen must fit on one line."""
        return max(len(str(as_text(piece))) for piece in self.pieces)

    def __str__(self) -> str:
        return "".join(str(as_text(piece)) for piece in self.pieces)


def row(*parts: Math) -> Math:
    return Group("row", parts)


def brackets(*parts: Math) -> Math:
    return Group("brackets", (row(*parts),))


def power(base: Math, exponent: Math) -> Math:
    return Group("power", (bracketed(base), exponent))


def bracketed(node: Math) -> Math:
    """The node in brackets, unless it already reads as one thing."""
    whole = " " not in node.text if isinstance(node, Atom) else node.kind in ("brackets", "index")
    return node if whole else brackets(node)


_LOWERED = str.maketrans("0123456789", "₀₁₂₃₄₅₆₇₈₉")


def as_text(node: Math) -> Text:
    """For tables, sentences and plots, where stacked mathematics would break the line."""
    if isinstance(node, Atom):
        if node.kind in ("name", "letter", "code"):
            return Text((Span(node.text, "code" if node.kind == "code" else "name"),))
        return join([{"operator": " {} ", "function": "{}\xa0"}.get(node.kind, "{}").format(node.text)])
    parts = [as_text(part) for part in node.parts]
    match node.kind:
        case "brackets":
            return join(["(", *parts, ")"])
        case "square_brackets":
            return join(["[", *parts, "]"])
        case "root":
            return join(["√", as_text(bracketed(node.parts[0]))])
        case "power":
            return join([parts[0], Text((Span(str(parts[1]), "raised"),))])
        case "index":
            index = str(parts[1])
            return join([parts[0], index.translate(_LOWERED) if index.isdecimal() else f"[{index}]"])
    return join(parts)
