"""Mathematics as a small tree, which each format displays and `notations` writes out for pasting."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import zip_longest
from typing import Literal

from quasireport.language import Number, Span, Text, join


@dataclass(frozen=True)
class Atom:
    kind: Literal["number", "name", "letter", "function", "operator", "times", "code", "text"]
    text: str
    number: Number | None = None
    """What a number's text, which is rounded and in the reader's language, was written from."""


@dataclass(frozen=True)
class Group:
    kind: Literal[
        "row", "sum", "brackets", "square_brackets", "root", "power", "index", "call", "condition", "abbreviation"
    ]  # fmt: skip
    parts: tuple["Math", ...]
    """Those of a sum each begin with their sign, and a line may break before any of them."""


Math = Atom | Group


@dataclass(frozen=True)
class Equation:
    """The right side gives the model's prediction. Every notation is written from this one tree."""

    left: Math
    right: Math
    columns: tuple[str, ...] = ()
    """The names of the table's columns, in their order."""
    shortened: bool = False
    """Whether the last summand stands for many."""

    @property
    def whole(self) -> Math:
        return row(self.left, Atom("operator", "="), self.right)

    @cached_property
    def pieces(self) -> list[Math]:
        """As displayed, in the parts between which a line may break."""
        return _broken(displayed(self.whole))

    @property
    def longest(self) -> int:
        """The characters in the longest piece, which a narrow screen must fit on one line."""
        return max(len(str(as_text(piece))) for piece in self.pieces)

    def __str__(self) -> str:
        return str(as_text(self.whole))


def row(*parts: Math) -> Math:
    return Group("row", parts)


def brackets(*parts: Math) -> Math:
    return Group("brackets", (row(*parts),))


def arguments(nodes: Iterable[Math]) -> Math:
    """In brackets, with commas between them."""
    return brackets(*[part for node in nodes for part in (Atom("text", ",\xa0"), node)][1:])


def indexed(letter: str, number: int) -> Math:
    return Group("index", (Atom("letter", letter), Atom("number", str(number))))


def power(base: Math, exponent: Math) -> Math:
    closed = isinstance(base, Group) and base.kind == "call" and base.parts[0] != Atom("function", "ln")
    return Group("power", (base if closed else bracketed(base), exponent))


def bracketed(node: Math) -> Math:
    """The node in brackets, unless it already reads as one thing."""
    if isinstance(node, Group) and node.kind == "abbreviation":
        shown, meaning = node.parts
        return abbreviation(bracketed(shown), meaning if isinstance(meaning, Atom) else bracketed(meaning))
    whole = " " not in node.text if isinstance(node, Atom) else node.kind in ("brackets", "index", "condition")
    return node if whole else brackets(node)


def call(function: str, *operands: Math) -> Math:
    """Such as ln x or max(0, x − 3)."""
    return Group("call", (Atom("function", function), *operands))


def condition(left: Math, relation: Literal["=", "<", ">", "≤", "≥"], right: Math) -> Math:
    """Such as [x > 0], which is 1 where it holds and 0 elsewhere. A level is an atom of the kind 'text'."""
    return Group("condition", (left, Atom("operator", relation), right))


def product(*factors: Math) -> Math:
    """The factors with dots between them, and brackets around those that are sums."""
    parts = [
        part for factor in factors for part in (Atom("times", "·"), brackets(factor) if _is_sum(factor) else factor)
    ]
    return row(*parts[1:])


def abbreviation(shown: Math, meaning: Math) -> Math:
    """Displayed as one thing, such as x₁ or an ellipsis, and copied as what that stands for."""
    return Group("abbreviation", (shown, meaning))


def _is_sum(node: Math) -> bool:
    if isinstance(node, Group) and node.kind == "row":
        return any(map(_is_sum, node.parts))
    return node.kind in ("operator", "sum")


def leaves(node: Math) -> Iterator[Atom]:
    if isinstance(node, Atom):
        yield node
    else:
        for part in node.parts:
            yield from leaves(part)


def spelled_out(node: Math) -> Math:
    """With the meaning of each abbreviation in its place."""
    if isinstance(node, Atom):
        return node
    if node.kind == "abbreviation":
        return spelled_out(node.parts[1])
    parts = [*map(spelled_out, node.parts)]
    if node.kind == "sum":  # an abbreviation may stand for several summands
        parts = [each for part in parts for each in (part.parts if part.kind == "sum" else (part,))]
    return Group(node.kind, tuple(parts))


def displayed(node: Math, *, multiplied: bool = False) -> Math:
    """As it is laid out, with no calls, conditions or abbreviations left for a format to know of."""
    if isinstance(node, Atom):
        return node
    if node.kind == "abbreviation":
        return displayed(node.parts[0], multiplied=multiplied)
    # ln x·z would read as the logarithm of a product.
    before_dot = [following.kind == "times" for following in node.parts[1:]]
    pairs = zip_longest(node.parts, before_dot, fillvalue=multiplied and node.kind == "row")
    parts = [displayed(part, multiplied=bool(dot)) for part, dot in pairs]  # type: ignore[arg-type]
    match node.kind, parts:
        case "condition", _:
            return Group("square_brackets", (row(*parts),))
        case "call", [Atom(text="ln") as ln, argument] if not multiplied:
            return row(ln, bracketed(argument))
        case "call", [Atom(text=function), *rest]:
            return row(Atom("text", function), arguments(rest))
    return Group(node.kind, tuple(parts))


def _broken(node: Math) -> list[Math]:
    """The displayed node, cut before each summand. Brackets around a sum open in one part and close in another."""
    if isinstance(node, Atom):
        return [node]
    inner = [_broken(part) for part in node.parts]
    if node.kind == "sum":
        return [piece for pieces in inner for piece in pieces]
    if all(len(pieces) == 1 for pieces in inner) or node.kind not in ("row", "brackets", "power"):
        return [Group(node.kind, tuple(pieces[0] if len(pieces) == 1 else row(*pieces) for pieces in inner))]
    if node.kind == "power":
        return [*inner[0][:-1], Group("power", (inner[0][-1], row(*inner[1])))]
    if node.kind == "brackets":
        inner = [[Atom("text", "(")], *inner, [Atom("text", ")")]]
    joined = inner[0]
    for first, *rest in inner[1:]:
        joined[-1:] = [row(joined[-1], first), *rest]
    return joined


_LOWERED = str.maketrans("0123456789", "₀₁₂₃₄₅₆₇₈₉")


def as_text(node: Math) -> Text:
    """For tables, sentences and plots, where stacked mathematics would break the line."""
    return _as_text(displayed(node))


def _as_text(node: Math) -> Text:
    if isinstance(node, Atom):
        if node.kind in ("name", "letter", "code"):
            return Text((Span(node.text, "code" if node.kind == "code" else "name"),))
        return join([{"operator": " {} ", "function": "{}\xa0"}.get(node.kind, "{}").format(node.text)])
    parts = [_as_text(part) for part in node.parts]
    match node.kind:
        case "brackets":
            return join(["(", *parts, ")"])
        case "square_brackets":
            return join(["[", *parts, "]"])
        case "root":
            return join(["√", _as_text(bracketed(node.parts[0]))])
        case "power":
            return join([parts[0], Text((Span(str(parts[1]), "raised"),))])
        case "index":
            index = str(parts[1])
            return join([parts[0], index.translate(_LOWERED) if index.isdecimal() else f"[{index}]"])
    return join(parts)
