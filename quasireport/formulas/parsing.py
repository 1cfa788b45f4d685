"""Reading a formula: which columns it uses, and the slips that patsy would accept in silence.

Each column is replaced by an alias before anything is evaluated, so no column name can hide a helper or be
mistaken for code.
"""

import ast
import builtins
import re
import unicodedata
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
import patsy
import patsy.builtins
from patsy.parse_formula import parse_formula

from quasireport.errors import InputError, unknown
from quasireport.sample import Table

HELPERS: dict[str, Any] = {
    **{name: getattr(patsy.builtins, name) for name in patsy.builtins.__all__},
    **{"np": np, "pd": pd, "log": np.log, "ln": np.log, "log2": np.log2, "log10": np.log10},
    **{"exp": np.exp, "sqrt": np.sqrt},
}


class AliasedFactor(patsy.EvalFactor):
    """A factor that is evaluated on aliases and shown as the analyst wrote it."""

    def __init__(self, code: str, written: str, variables: frozenset[str]) -> None:
        super().__init__(code)
        self.written = written
        self.variables = variables

    def name(self) -> str:
        return self.written


@dataclass(frozen=True)
class ParsedFormula:
    text: str
    response: AliasedFactor
    terms: list[patsy.Term]
    aliases: dict[str, str]
    """By column name."""
    only_categorical: list[str]
    """Columns that appear nowhere but as the argument of C()."""
    namespace: dict[str, Any]

    @property
    def predictors(self) -> list[str]:
        used = {name for term in self.terms for factor in term.factors for name in factor.variables}
        return [name for name in self.aliases if name in used]


def parse(text: str, table: Table, namespace: Mapping[str, Any]) -> ParsedFormula:
    """`namespace` holds the caller's own functions and constants."""
    if not isinstance(text, str):
        raise InputError(f"A formula is text such as 'y ~ x + I(x**2)', not {type(text).__name__}.")
    # Backticks are how R quotes a name. Quoted strings are passed over.
    text = re.sub(
        r"""('(?:\\.|[^'\\])*'|"(?:\\.|[^"\\])*")|`([^`]*)`""", lambda m: m[1] or f"Q({m[2]!r})", text.strip()
    )
    try:
        _refuse_bare_powers(parse_formula(text), text)
        description = patsy.ModelDesc.from_formula(text)
    except (patsy.PatsyError, SyntaxError) as error:
        reason = getattr(error, "message", None) or error
        raise InputError(
            f"The formula '{text}' cannot be read: {reason}. Write it like y ~ x + I(x**2), "
            "with a name that has spaces or signs as Q('my column')."
        ) from error
    if len(description.lhs_termlist) != 1 or len(description.lhs_termlist[0].factors) != 1:
        raise InputError(f"The formula '{text}' needs one response on the left of ~, as in y ~ x.")
    if not description.rhs_termlist:
        raise InputError(f"The formula '{text}' has no terms. Add one on the right of ~.")

    renamer = _Renamer(table, {**namespace, **HELPERS})
    response = renamer.factor(description.lhs_termlist[0].factors[0])
    if not response.variables:
        raise InputError(f"The left side of '{text}' uses no column. Name the response there.")
    terms = [patsy.Term([renamer.factor(factor) for factor in term.factors]) for term in description.rhs_termlist]
    only_categorical = [name for name in renamer.aliases if name not in renamer.used_plainly]
    return ParsedFormula(text, response, terms, renamer.aliases, only_categorical, renamer.needed)


def _refuse_bare_powers(node: Any, text: str) -> None:
    if node.type == "**" and node.args[0].type == "PYTHON_EXPR" and node.args[1].token is not None:
        base, power = node.args[0].token.extra, node.args[1].token.extra
        raise InputError(
            f"In '{text}', {base}**{power} is not a power: a formula reads it as plain {base}. "
            f"Write I({base}**{power})."
        )
    for argument in node.args:
        _refuse_bare_powers(argument, text)


class _Renamer(ast.NodeTransformer):
    def __init__(self, table: Table, namespace: Mapping[str, Any]) -> None:
        self._table = table
        self._namespace = namespace
        # Python normalises identifiers, so a column called µ arrives here as μ.
        self._identifiers = {unicodedata.normalize("NFKC", name): name for name in table.names}
        self._identifiers |= {name: name for name in table.names}
        self._seen: set[str] = set()
        self.aliases: dict[str, str] = {}
        self.used_plainly: set[str] = set()
        self.needed: dict[str, Any] = {}

    def factor(self, factor: patsy.EvalFactor) -> AliasedFactor:
        self._seen = set()
        if factor.code == ".":
            raise InputError("A formula cannot use '.' for all columns. Name each one, joined by +.")
        try:
            tree = ast.parse(factor.code, mode="eval")
        except SyntaxError as error:
            raise InputError(
                f"'{factor.code}' in the formula cannot be read. Join terms with +, and write a name that has "
                "spaces or signs as Q('my column')."
            ) from error
        return AliasedFactor(ast.unparse(self.visit(tree)), factor.code, frozenset(self._seen))

    def _column_at(self, node: ast.AST) -> str | None:
        """The column that this piece of code names: bare, dotted as in R's log.Te, or through Q()."""
        if isinstance(node, ast.Call) and _called(node) == "Q" and len(node.args) == 1:
            return self._table.find(node.args[0].value) if isinstance(node.args[0], ast.Constant) else None
        if not isinstance(node, ast.Name | ast.Attribute):
            return None
        text = ast.unparse(node)
        if text in self._identifiers:
            return self._table.find(self._identifiers[text])
        known = text in self._namespace or (isinstance(node, ast.Attribute) and self._is_module(node.value))
        return self._table.find(text) if self._table.has(text) and not known else None

    def _is_module(self, node: ast.AST) -> bool:
        return isinstance(node, ast.Name) and node.id in ("np", "pd")

    def _alias(self, name: str) -> ast.Name:
        self._seen.add(name)
        return ast.Name(self.aliases.setdefault(name, f"_column{len(self.aliases)}_"), ast.Load())

    def _helper(self, node: ast.Name) -> ast.Name:
        if node.id in self._namespace:
            self.needed[node.id] = self._namespace[node.id]
        elif not hasattr(builtins, node.id):
            raise unknown("column", node.id, self._table.names)
        return node

    def visit(self, node: ast.AST) -> Any:
        if name := self._column_at(node):
            self.used_plainly.add(name)
            return self._alias(name)
        return super().visit(node)

    def visit_Name(self, node: ast.Name) -> ast.AST:
        return self._helper(node)

    def visit_Attribute(self, node: ast.Attribute) -> ast.AST:
        if isinstance(node.value, ast.Name) and self._is_module(node.value):
            self._helper(node.value)
            return node
        return self.generic_visit(node)

    def visit_Call(self, node: ast.Call) -> ast.AST:
        if isinstance(node.func, ast.Name) and not (node.func.id in self._namespace or hasattr(builtins, node.func.id)):
            raise unknown("function", node.func.id, ["I", "C", "Q", "np.log", "np.sqrt", "np.exp", "bs", "cr"])
        factor = self._column_at(node.args[0]) if _called(node) == "C" and node.args else None
        node.func = self._helper(node.func) if isinstance(node.func, ast.Name) else self.visit(node.func)
        node.args = [
            self._alias(factor) if factor and position == 0 else self.visit(argument)
            for position, argument in enumerate(node.args)
        ]
        node.keywords = [self.visit(keyword) for keyword in node.keywords]
        return node

    def visit_BinOp(self, node: ast.BinOp) -> ast.AST:
        if isinstance(node.op, ast.BitXor):
            power = ast.unparse(ast.BinOp(node.left, ast.Pow(), node.right)).replace(" ** ", "**")
            raise InputError(f"In a formula, ^ is not a power but 'exclusive or'. Write I({power}).")
        return self.generic_visit(node)


def _called(node: ast.Call) -> str | None:
    return getattr(node.func, "id", None) or getattr(node.func, "attr", None)
