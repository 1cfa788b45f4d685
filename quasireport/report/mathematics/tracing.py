"""Recorded arithmetic as mathematics. The outer function of the printed equation comes from here, in any family."""

from collections.abc import Callable
from typing import Any

from quasireport.report.mathematics.nodes import Atom, Group, Math, bracketed, call, power, product, row
from quasireport.symbols import Symbol


def traced(function: Callable[[Any], Any], argument: Math, number: Callable[[float], Math]) -> Math:
    """What a NumPy function does to its argument. `number` writes a constant."""
    given = Symbol("input")

    def visit(x: Symbol | float) -> Any:
        if not isinstance(x, Symbol):
            return x
        return argument if x is given else _written(number, x.operation, *map(visit, x.operands))

    return visit(function(given))


def _written(number: Callable[[float], Math], operation: str, left: Any, right: Any = None) -> Math:
    match operation, left, right:
        case "multiply", 1, _:
            return right
        case "add", _, float() if right < 0:
            return _written(number, "subtract", left, -right)
        case "subtract", _, float() if right < 0:
            return _written(number, "add", left, -right)
        case (("multiply" | "maximum"), Atom() | Group(), float()):
            return _written(number, operation, right, left)
        case "maximum", float(), Group("call", (Atom(text="max"), least, _)) if least == number(left):
            return right
    left, right = (number(each) if isinstance(each, float) else each for each in (left, right))
    match operation:
        case "add" if isinstance(left, Group) and isinstance(right, Group):  # a line may break between long terms
            return Group("sum", (left, row(Atom("operator", "+"), right)))
        case "add":
            return row(left, Atom("operator", "+"), right)
        case "subtract":
            return row(left, Atom("operator", "−"), product(right))
        case "negative":
            return row(Atom("times", "−"), product(left))
        case "multiply":
            return product(left, right)
        case "divide":
            return row(product(left), Atom("times", "/"), bracketed(right))
        case "power":
            return power(left, right)
        case "maximum":
            return call("max", left, right)
    return call({"exp": "exp", "log": "ln"}[operation], left)
