"""A NumPy function as mathematics, found by calling it on a symbol.

The outer function of the printed equation comes from here. So it is the very code that predicts, in any family.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from quasireport.report.content.mathematics import Atom, Group, Math, bracketed, call, power, product, row


@dataclass(eq=False)
class Symbol(np.lib.mixins.NDArrayOperatorsMixin):
    """Stands where a function expects an array, and writes down the arithmetic that is done to it."""

    node: Math
    number: Callable[[float], Math]
    """How to write a constant."""

    def __array_ufunc__(self, ufunc: np.ufunc, method: str, *inputs: Any) -> "Symbol":
        if ufunc.__name__ == "expit":
            return 1 / (1 + np.exp(-self))
        operands = [each.node if isinstance(each, Symbol) else float(each) for each in inputs]
        return Symbol(self._written(ufunc.__name__, *operands), self.number)

    def _written(self, operation: str, left: Any, right: Any = None) -> Math:
        match operation, left, right:
            case ("add" | "subtract", _, 0) | ("multiply" | "divide" | "power", _, 1):
                return left
            case "multiply", 1, _:
                return right
            case "add", _, float() if right < 0:
                return self._written("subtract", left, -right)
            case (("multiply" | "maximum"), Atom() | Group(), float()):
                return self._written(operation, right, left)
            case "maximum", float(), Group("call", (Atom(text="max"), least, _)) if least == self.number(left):
                return right
        left, right = (self.number(each) if isinstance(each, float) else each for each in (left, right))
        match operation:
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
