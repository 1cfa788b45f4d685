"""Reading a formula: its terms, its columns, the powers and logarithms in it, and mistakes that patsy would accept.

patsy expands the operators between the terms, and evaluates nothing. Each piece between them is an `Expression`.
"""

import ast
import math
from collections.abc import Callable, Iterator, Mapping
from contextlib import AbstractContextManager
from dataclasses import dataclass
from functools import partial
from operator import is_
from typing import Any, NamedTuple

import patsy
import patsy.builtins
from patsy.parse_formula import parse_formula

from quasireport.curves.transforms import IDENTITY, Logarithm, Power, RepeatedPower
from quasireport.errors import InputError, prefixed
from quasireport.expressions import Expression
from quasireport.expressions.grammar import SAME_NUMBERS, called, shortened, tidied, unwrapped
from quasireport.formulas.helpers import FactorExpression
from quasireport.formulas.random_terms import split_random_terms
from quasireport.limits import MAX_COEFFICIENTS
from quasireport.sample import Table
from quasireport.sample.groupings import RandomTerm, columns_of

_FUNCTIONS = {"log": 0.0, "ln": 0.0, "log1p": 0.0, "log2": 0.0, "log10": 0.0, "sqrt": 0.5, "square": 2.0}


@dataclass(frozen=True)
class ParsedFormula:
    text: str
    response: FactorExpression
    factors: dict[str, FactorExpression]
    """The right side's, by their code."""
    terms: list[tuple[str, ...]]
    """Each as the codes of its factors. The intercept has none."""
    random: tuple[RandomTerm, ...] = ()

    @property
    def predictors(self) -> list[str]:
        return list(dict.fromkeys(name for factor in self.factors.values() for name in factor.columns))

    @property
    def columns(self) -> list[str]:
        """Those of the table that each row must have."""
        names = dict.fromkeys([*self.response.columns, *self.predictors, *columns_of(self.random)])
        return [name for name in names if name not in self.parts]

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
    fixed, random = split_random_terms(text, table)
    description, named = _expanded(fixed), f"'{shortened(text)}'"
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
    return ParsedFormula(text, response, dict(zip(codes, factors, strict=True)), terms, random)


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


class Form(NamedTuple):
    """transform(x + shift). Unless `exact`, the code is that times a constant, as log10(x) is."""

    transform: Power | RepeatedPower
    shift: float = 0.0
    exact: bool = True


def recognise(tree: ast.expr, column: str) -> Form | None:
    """The code as a power or logarithm of this column, judged by how it is written and never by its values."""
    return _form(tree, lambda node: isinstance(node, ast.Name) and node.id == column)


def recognise_response(tree: ast.expr) -> tuple[ast.expr, Power, float]:
    """A left side as transform(inner + shift): the innermost part that it can be taken back to, and how."""
    tree = unwrapped(tree)
    base = {"log2": 2, "log10": 10}.get(called(tree) or "")
    for inner in reversed(list(_nested_parts(tree))):
        form = _form(tree.args[0] if base and isinstance(tree, ast.Call) else tree, partial(is_, inner))
        if form and form.exact and isinstance(form.transform, Power) and _is_line(form) == bool(base):
            return inner, Logarithm(base=base) if base else form.transform, form.shift
    return tree, IDENTITY, 0.0


def _nested_parts(node: ast.expr) -> Iterator[ast.expr]:
    """The node and, from the outside in, each subexpression that still holds all of its columns."""
    yield node
    inner = [
        child
        for child in ast.iter_child_nodes(node)
        if isinstance(child, ast.expr) and any(isinstance(part, ast.Name) for part in ast.walk(child))
    ]
    if len(inner) == 1:
        yield from _nested_parts(inner[0])


def _number(node: ast.AST) -> float | None:
    match node:
        case ast.Constant(value=int() | float() as value):
            return float(value)
        case ast.UnaryOp(op=ast.USub(), operand=operand) if (size := _number(operand)) is not None:
            return -size
        case ast.BinOp(op=ast.Div(), left=left, right=right) if (top := _number(left)) and (bottom := _number(right)):
            return top / bottom
        case ast.Call(args=[argument]) if called(node) == "I":
            return _number(argument)
    return None


def _is_line(form: Form | None) -> bool:
    return form is not None and form.transform == IDENTITY


def _form(node: ast.AST, is_x: Callable[[ast.AST], bool]) -> Form | None:
    match node:
        case _ if is_x(node):
            return Form(IDENTITY)
        case ast.Call(args=[argument]) if inner := _form(argument, is_x):
            name = str(called(node))
            if name in SAME_NUMBERS:
                return inner
            if name in _FUNCTIONS and _is_line(inner) and (inner.exact or name != "log1p"):
                shift = inner.shift + (name == "log1p")
                return Form(Power(_FUNCTIONS[name]), shift, inner.exact and name not in ("log2", "log10"))
        case ast.BinOp(left=left, op=operator, right=right):
            if form := _form(left, is_x):
                return _combined(form, operator, _number(right), _form(right, is_x))
            if (number := _number(left)) and (form := _form(right, is_x)):
                if isinstance(operator, ast.Div) and isinstance(form.transform, Power) and form.transform.power:
                    return Form(Power(-form.transform.power), form.shift, form.exact and number == 1)
                if isinstance(operator, ast.Add | ast.Mult):
                    return _combined(form, operator, number, None)
    return None


def _combined(form: Form, operator: ast.operator, number: float | None, other: Form | None) -> Form | None:
    """`form` joined by the operator to a number or to another form."""
    if other is not None:
        repeated = isinstance(operator, ast.Mult) and other == Form(Power(0.0), form.shift)
        if repeated and isinstance(form.transform, Power):
            return form._replace(transform=RepeatedPower(form.transform.power))
    elif number and isinstance(operator, ast.Pow) and _is_line(form):
        return form._replace(transform=Power(number))
    elif number == 2 and isinstance(operator, ast.Pow) and form.transform == Power(0.0) and form.exact:
        return form._replace(transform=RepeatedPower(0.0))
    elif number and isinstance(operator, ast.Add | ast.Sub) and _is_line(form) and form.exact:
        return form._replace(shift=form.shift + (number if isinstance(operator, ast.Add) else -number))
    elif number and number > 0 and isinstance(operator, ast.Mult | ast.Div):
        return form._replace(exact=False)
    return None
