"""Recognising a power or a logarithm of one column in a formula's code, by its form and never by its values."""

import ast
from collections.abc import Callable, Iterator
from functools import partial
from operator import is_
from typing import NamedTuple

from quasireport.curves.transforms import IDENTITY, Logarithm, Power, RepeatedPower
from quasireport.expressions.grammar import SAME_NUMBERS, called, unwrapped

_FUNCTIONS = {"log": 0.0, "ln": 0.0, "log1p": 0.0, "log2": 0.0, "log10": 0.0, "sqrt": 0.5, "square": 2.0}


class Form(NamedTuple):
    """transform(x + shift). Unless `exact`, the code is that times a constant, as log10(x) is."""

    transform: Power | RepeatedPower
    shift: float = 0.0
    exact: bool = True


def recognise(tree: ast.expr, column: str) -> Form | None:
    return _form(tree, lambda node: isinstance(node, ast.Name) and node.id == column)


def recognise_response(tree: ast.expr) -> tuple[ast.expr, Power, float]:
    """A left side as transform(inner + shift): the innermost part that it can be taken back to, and how."""
    tree = unwrapped(tree)
    base = {"log2": 2, "log10": 10}.get(called(tree) or "")
    for inner in reversed(list(_spine(tree))):
        form = _form(tree.args[0] if base and isinstance(tree, ast.Call) else tree, partial(is_, inner))
        if form and form.exact and isinstance(form.transform, Power) and _is_line(form) == bool(base):
            return inner, Logarithm(base=base) if base else form.transform, form.shift
    return tree, IDENTITY, 0.0


def _spine(node: ast.expr) -> Iterator[ast.expr]:
    """From the outside in, the parts that alone hold every column."""
    yield node
    inner = [
        child
        for child in ast.iter_child_nodes(node)
        if isinstance(child, ast.expr) and any(isinstance(part, ast.Name) for part in ast.walk(child))
    ]
    if len(inner) == 1:
        yield from _spine(inner[0])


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
