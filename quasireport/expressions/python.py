"""What a Python caller may use beyond the grammar: their own functions and constants, and any other code.

Nothing here is reached by a formula from a file or a flag, which comes without a namespace.
"""

import ast
import builtins
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from quasireport.expressions.functions import Function
from quasireport.expressions.grammar import Grammar, OutsideGrammarError, call, literal
from quasireport.expressions.values import from_pandas, to_pandas

if TYPE_CHECKING:
    from quasireport.sample import Table

_ALWAYS = {"np": np, "pd": pd, "ln": np.log} | {
    name: getattr(np, name) for name in ("log", "log2", "log10", "exp", "sqrt")
}


@dataclass(frozen=True)
class OwnFunction:
    """Hands the function pandas Series, as patsy would."""

    function: Callable[..., Any]

    def __call__(self, *arguments: Any, **keywords: Any) -> Any:
        result = self.function(*map(to_pandas, arguments), **{key: to_pandas(x) for key, x in keywords.items()})
        return from_pandas(np.array(result) if isinstance(result, list) else result)

    @property
    def is_stateful(self) -> bool:
        return hasattr(self.function, "__patsy_stateful_transform__")

    def fitted(self, *arguments: Any, **keywords: Any) -> "OwnFunction":
        """A stateful transform, in patsy's sense, once it has seen these rows."""
        transform = self.function.__patsy_stateful_transform__()  # type: ignore[attr-defined]
        OwnFunction(transform.memorize_chunk)(*arguments, **keywords)
        transform.memorize_finish()
        return OwnFunction(transform.transform)


def _run(source: str, variables: dict[str, Any], *parts: Any) -> Any:
    """A piece of Python, given the values of the parts of it that are in the grammar."""
    return eval(source, {**_ALWAYS, **variables, **{f"_part{i}_": x for i, x in enumerate(parts)}})


class PythonGrammar(Grammar):
    """`own` collects the functions that the tree calls beyond the listed ones."""

    def __init__(
        self, text: str, columns: "Table", functions: Mapping[str, Function], namespace: Mapping[str, Any]
    ) -> None:
        self._namespace = {name: value for name, value in namespace.items() if name not in _ALWAYS}
        # A caller's function hides the listed one of the same name, unless it is NumPy's.
        self._callable = {
            name
            for name, value in self._namespace.items()
            if callable(value) and not (name in functions and value is getattr(np, name, None))
        }
        listed = {name: function for name, function in functions.items() if name not in self._callable}
        super().__init__(text, columns, listed, self._namespace)
        self.own: dict[str, Function] = {}

    def _checked(self, node: ast.expr) -> ast.expr:
        match node:
            case ast.Call(func=ast.Name(id=name)) if name in self._callable and _is_plain(node):
                keywords = [ast.keyword(keyword.arg, self.checked(keyword.value)) for keyword in node.keywords]
                return call(self._adopted(name, self._namespace[name]), [*map(self.checked, node.args)], keywords)
        try:
            return super()._checked(node)
        except OutsideGrammarError:
            if isinstance(node, ast.Starred):
                raise
            if isinstance(node, ast.Name) and _is_constant(value := self._namespace.get(node.id, ...)):
                return literal(value)
            hoisting = _Hoisting(self)
            source = ast.unparse(hoisting.generic_visit(node))
            free = {part.id for part in ast.walk(node) if isinstance(part, ast.Name)}
            free -= {f"_part{i}_" for i in range(len(hoisting.parts))}
            if not all(name in self._namespace or name in _ALWAYS or hasattr(builtins, name) for name in free):
                raise
            code = partial(_run, source, {name: self._namespace[name] for name in free if name in self._namespace})
            return call(self._adopted(f"Python {len(self.own)}", code), hoisting.parts)

    def _adopted(self, name: str, function: Callable[..., Any]) -> str:
        self.own[name] = Function(OwnFunction(function), "own")
        return name


class _Hoisting(ast.NodeTransformer):
    """Takes out of a piece of Python the largest parts that are in the grammar and use columns."""

    def __init__(self, grammar: Grammar) -> None:
        self._grammar = Grammar(grammar.text, grammar.columns, grammar.functions, grammar.reserved)
        self.parts: list[ast.expr] = []

    def visit(self, node: ast.AST) -> Any:
        if isinstance(node, ast.Name | ast.Attribute | ast.Call):
            with suppress(OutsideGrammarError):
                self.parts.append(self._grammar.checked(node))
                return ast.Name(f"_part{len(self.parts) - 1}_", ast.Load())
        return self.generic_visit(node)


def _is_plain(node: ast.Call) -> bool:
    return all(keyword.arg for keyword in node.keywords) and not any(isinstance(x, ast.Starred) for x in node.args)


def _is_constant(value: Any) -> bool:
    if isinstance(value, list | tuple):
        return all(map(_is_constant, value))
    return isinstance(value, int | float | str | np.number | None)
