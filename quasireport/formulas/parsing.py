"""Reading a formula: its terms, the columns that it uses, and the slips that patsy would accept in silence.

patsy expands the operators between the terms, and evaluates nothing. Each piece between them is an `Expression`.
"""

import ast
import math
from collections.abc import Iterator, Mapping
from contextlib import AbstractContextManager
from dataclasses import dataclass
from typing import Any

import patsy
import patsy.builtins
from patsy.parse_formula import parse_formula

from quasireport.errors import InputError, prefixed
from quasireport.expressions import Expression
from quasireport.expressions.grammar import called, shortened, tidied
from quasireport.formulas.helpers import FactorExpression
from quasireport.formulas.recognition import recognise_response
from quasireport.limits import MAX_COEFFICIENTS
from quasireport.sample import Table


@dataclass(frozen=True)
class ParsedFormula:
    text: str
    response: FactorExpression
    factors: dict[str, FactorExpression]
    """The right side's, by their code."""
    terms: list[tuple[str, ...]]
    """Each as the codes of its factors. The intercept has none."""

    @property
    def predictors(self) -> list[str]:
        return list(dict.fromkeys(name for factor in self.factors.values() for name in factor.columns))

    @property
    def columns(self) -> list[str]:
        """Those of the table that each row must have."""
        return [name for name in dict.fromkeys([*self.response.columns, *self.predictors]) if name not in self.parts]

    @property
    def parts(self) -> dict[str, Expression]:
        return {name: part for side in (self.response, *self.factors.values()) for name, part in side.parts.items()}

    @property
    def only_categorical(self) -> list[str]:
        """Predictors that appear nowhere but as the argument of C(), perhaps with levels merged."""
        nodes = [node for factor in (self.response, *self.factors.values()) for node in ast.walk(factor.tree)]
        coded = {column for node in nodes if called(node) == "C" for column in _regrouped(node)}
        plain = {node.id for node in nodes if isinstance(node, ast.Name) and node not in coded}
        return [name for name in self.predictors if name not in plain]


def _regrouped(node: ast.AST) -> Iterator[ast.AST]:
    if isinstance(node, ast.Call) and called(node) in ("C", "I", "text", "where", "isin"):
        for argument in node.args:
            yield from _regrouped(argument)
    yield node


def parse(text: str, table: Table, namespace: Mapping[str, Any]) -> ParsedFormula:
    """`namespace` holds a Python caller's variables. When it is empty, the formula can run no code."""
    if not isinstance(text, str):
        raise InputError(f"A formula is text such as 'y ~ x + I(x**2)', not {type(text).__name__}.")
    text = tidied(text)
    description, named = _expanded(text), f"'{shortened(text)}'"
    if len(description.lhs_termlist) != 1 or len(description.lhs_termlist[0].factors) != 1:
        raise InputError(f"The formula {named} needs one response on the left of ~, as in y ~ x.")
    if not description.rhs_termlist:
        raise InputError(f"The formula {named} has no terms. Add one on the right of ~.")
    terms = [tuple(factor.code for factor in term.factors) for term in description.rhs_termlist]
    left = description.lhs_termlist[0].factors[0].code
    codes = dict.fromkeys(code for term in terms for code in term)
    if "." in codes:
        raise InputError("A formula cannot use '.' for all columns. Name each one, joined by +.")
    # The helpers are always patsy's, whatever the caller has imported under their names.
    own = namespace and {name: value for name, value in namespace.items() if name not in patsy.builtins.__all__}
    with naming(text):
        response, *factors = (FactorExpression.parse(code, table, own) for code in (left, *codes))
    response = response.with_parts(table, recognise_response(response.tree)[0])
    factors = [factor.with_parts(table) for factor in factors]
    if not response.columns:
        raise InputError(f"The left side of {named} uses no column. Name the response there.")
    return ParsedFormula(text, response, dict(zip(codes, factors, strict=True)), terms)


def naming(formula: str) -> AbstractContextManager[None]:
    """Among several formulas, a message has to say which one it is about."""
    return prefixed(f"In the formula '{shortened(formula)}':")


def _expanded(text: str) -> patsy.ModelDesc:
    try:
        tree = parse_formula(text)
        _count_terms(tree, text)
        return patsy.ModelDesc.from_formula(tree)
    except InputError:
        raise
    except RecursionError as error:
        raise InputError(f"The formula '{shortened(text)}' has too many terms or brackets. Shorten it.") from error
    except Exception as error:  # patsy lets the errors of Python's tokenizer through, and some of its own assertions
        origin = getattr(error, "origin", None)
        raise InputError(
            f"The formula '{shortened(text)}' cannot be read{f' at character {origin.start + 1}' if origin else ''}: "
            f"{getattr(error, 'message', None) or error}. Write it like y ~ x + I(x**2), "
            "with a name that has spaces or signs as Q('my column')."
        ) from error


def _count_terms(node: Any, text: str) -> int:
    """At most how many terms the node gives. Thirty columns joined by * would give a billion."""
    match node.type, [_count_terms(argument, text) for argument in node.args]:
        case "**", [base, _] if node.args[1].token is not None:
            power = node.args[1].token.extra
            if node.args[0].type == "PYTHON_EXPR":
                name = node.args[0].token.extra
                raise InputError(
                    f"In '{shortened(text)}', {name}**{power} is not a power: a formula reads it as plain {name}. "
                    f"Write I({name}**{power})."
                )
            count = sum(math.comb(base, k + 1) for k in range(min(base, int(power) if str(power).isdigit() else 1)))
        case "NUMBER", _ if (name := node.token.extra).isalpha():
            raise InputError(f"In '{shortened(text)}', a formula reads {name} as a number. Write Q('{name}').")
        case "*", [left, right]:
            count = left + right + left * right
        case ":", [left, right]:
            count = left * right
        case ("-", [count, _]) | ("~", [_, count]):
            pass
        case _, counts:
            count = sum(counts) or 1
    if count > MAX_COEFFICIENTS:
        raise InputError(
            f"The formula '{shortened(text)}' expands to more than {MAX_COEFFICIENTS:,} terms, which is the limit. "
            "Use fewer interactions: (a + b + c)**2 gives only the pairs."
        )
    return count
