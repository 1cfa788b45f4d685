"""An expression: reading it, computing it, and fixing what it learns from the rows."""

import ast
import copy
import operator
import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property, reduce
from typing import TYPE_CHECKING, Any, ClassVar, Self

import numpy as np
import pandas as pd

from quasireport.arrays import Floats
from quasireport.errors import InputError
from quasireport.expressions import values
from quasireport.expressions.functions import DATE_PARTS, FUNCTIONS, Function
from quasireport.expressions.grammar import Grammar, call, called, fault, literal, syntax_tree, tidied, unwrapped
from quasireport.expressions.python import OwnFunction, PythonGrammar
from quasireport.limits import MAX_COEFFICIENTS
from quasireport.tables.dates import DATE_ORDER_KEY

if TYPE_CHECKING:
    from quasireport.sample import Table


@dataclass(frozen=True, eq=False)
class Expression:
    """`Expression.parse("cost / fuel", table).evaluate(table)`."""

    text: str
    tree: ast.expr = field(repr=False)
    own: dict[str, Function] = field(default_factory=dict, repr=False)
    """A Python caller's functions."""
    fixed: bool = False
    """Whether means, knots and the like are constants in the tree, as `fitted` leaves them."""
    orders: dict[str, str | list[str]] = field(default_factory=dict)
    """What `fitted` found of the text columns whose order matters: their date order, or their levels from lowest up."""

    listed: ClassVar[Mapping[str, Function]] = FUNCTIONS

    @classmethod
    def parse(cls, text: str, table: "Table", namespace: Mapping[str, Any] | None = None) -> Self:
        """Only with a `namespace` that is not empty, which is a Python caller's, may the text hold other code."""
        text = tidied(text)
        if not namespace:
            return cls(text, Grammar(text, table, cls.listed).checked(syntax_tree(text)))
        grammar = PythonGrammar(text, table, cls.listed, namespace)
        return cls(text, grammar.checked(syntax_tree(text)), grammar.own)

    @classmethod
    def restored(cls, code: str, table: "Table", functions: Mapping[str, Callable[..., Any]] | None = None) -> Self:
        """The fitted expression whose `code` this is. It can call the given `functions`, and runs nothing else."""
        own = {name: Function(OwnFunction(function), "own") for name, function in (functions or {}).items()}
        pinned = {name: function._replace(learn=None) for name, function in cls.listed.items()}
        code = tidied(code)
        return cls(code, Grammar(code, table, pinned | own).checked(syntax_tree(code)), own, fixed=True)

    @cached_property
    def columns(self) -> tuple[str, ...]:
        """The columns that it uses, under the table's names, from left to right."""
        names = [node for node in ast.walk(self.tree) if isinstance(node, ast.Name)]
        return tuple(dict.fromkeys(node.id for node in sorted(names, key=lambda node: node.col_offset)))

    @property
    def uses_other_rows(self) -> bool:
        """Whether a row's value depends on its neighbours, as a lag does, even once the expression is fitted."""
        return any(self.function(name).kind == "other_rows" for name in self._calls)

    @property
    def uses_all_rows(self) -> bool:
        """Whether it would mean something else in any other table."""
        return bool(self._calls & {"cumsum", "rank"})

    @property
    def columns_of_own_row(self) -> set[str]:
        """The columns whose value in a row goes into that row's result."""
        found, nodes = set(), list[ast.AST]([self.tree])
        while nodes:
            if isinstance(node := nodes.pop(), ast.Name):
                found.add(node.id)
            elif called(node) not in ("lag", "shift") and getattr(node, "arg", None) not in ("by", "order"):
                nodes += ast.iter_child_nodes(node)
        return found

    def needs_table(self, node: ast.AST, table: "Table") -> bool:
        """Whether this part needs more than complete rows of numbers and levels: other rows, gaps or an order."""
        # where(), and, or can give a value for a row with a gap, so they too are computed before rows are removed.
        fills_gaps = isinstance(node, ast.BoolOp) or called(node) in ("where", *self.own)
        for name in filter(None, map(called, ast.walk(node) if fills_gaps else [node])):
            if name in ("isna", "notna") or self.function(name).kind == "other_rows":
                return True
        # min(date) is a constant and cannot be a derived column, so the whole of date - min(date) is taken.
        inner = ast.walk(node) if isinstance(node, ast.BinOp) else ()
        extremes = [part for part in inner if called(part) in ("min", "max")]
        names = {used.id for part in (node, *extremes) for used in _put_in_order(part)}
        columns = (read_column(table, name) for name in names if table.dtype(name).kind not in "fiub")
        return any(values.is_date(column) or values.is_ordered(column) for column in columns)

    def in_series(self, groups: str | None, time: str | None) -> Self:
        """With these columns as the `by` and `order` of each lag, difference or running sum that names none."""
        tree = copy.deepcopy(self.tree)
        for node in ast.walk(tree):
            if isinstance(node, ast.Call) and called(node) in ("lag", "shift", "diff", "cumsum"):
                for key, name in (("by", groups), ("order", time)):
                    if name and all(keyword.arg != key for keyword in node.keywords):
                        node.keywords.append(ast.keyword(key, ast.copy_location(ast.Name(name, ast.Load()), node)))
        return replace(self, tree=tree)

    @property
    def own_functions(self) -> list[str]:
        return [name for name in self.own if name in self._calls]

    @property
    def _calls(self) -> set[str]:
        return {name for node in ast.walk(self.tree) if (name := called(node))}

    @property
    def code(self) -> str | None:
        """The tree as text for `restored`. None if it holds a Python caller's code other than named functions."""
        named = all(name.isidentifier() for name in self.own_functions)
        return ast.unparse(_Writer().visit(copy.deepcopy(self.tree))) if named else None

    def function(self, name: str) -> Function:
        return self.own.get(name) or self.listed[name]

    def evaluate(self, table: "Table") -> pd.Series:
        """A number, text, date or boolean for each row, indexed from 0. A missing input gives a missing value."""
        return pd.Series(self._column(table), index=pd.RangeIndex(len(table)))

    def truth(self, table: "Table") -> Floats:
        """1 in the rows where this condition holds, 0 where it does not, and NaN where it turns on a missing value."""
        column = self._column(table)
        try:
            return np.broadcast_to(values.numbers(values.truth(column)), len(table))
        except ValueError as error:
            raise InputError(fault(self.text, self.tree, "a condition is needed, such as x > 0")) from error

    def fitted_to(self, table: "Table") -> Self:
        """The expression with its statistics taken from this table once and for all."""
        return self._on(table)[0]

    def fitted(self, columns: Mapping[str, Any], date_order: str | None = None) -> tuple[Self, Any]:
        """As `fitted_to`, on columns of the kinds in `values`. The value for these rows comes with it."""
        learnt = self
        if not self.fixed:
            learnt = replace(self, tree=copy.deepcopy(self.tree), own=dict(self.own), fixed=True, orders={})
        with np.errstate(all="ignore"):
            return learnt, _Interpreter(learnt, columns, date_order, learning=not self.fixed).value(learnt.tree)

    def _on(self, table: "Table") -> tuple[Self, Any]:
        columns = {name: read_column(table, table.find(name)) for name in self.columns}
        return self.fitted(columns, table.frame.attrs.get(DATE_ORDER_KEY))

    def _column(self, table: "Table") -> Any:
        value = self._on(table)[1]
        if not (isinstance(value, int | float | str) or getattr(value, "shape", None) == (len(table),)):
            raise InputError(fault(self.text, self.tree, "it must give one value for each row"))
        return value


def read_column(table: "Table", name: str) -> Any:
    kind = table.series(name).dtype.kind
    if kind in "fiu":
        return table.numbers(name)[0]
    if kind in "Mb":
        return values.from_pandas(table.series(name))
    levels = table.levels(name)
    if levels.values and all(isinstance(value, bool) for value in levels.values):
        return pd.array(levels.values, dtype="boolean").take(levels.codes, allow_fill=True)
    return pd.Categorical.from_codes(levels.codes, levels.names, getattr(table.dtype(name), "ordered", False))


def _put_in_order(node: ast.AST) -> list[ast.Name]:
    """The columns that this node takes for dates or ordered levels, if they hold text."""
    operands: list[ast.expr] = []
    match node:
        case ast.BinOp(op=ast.Sub()):
            operands = [node.left, node.right]
        case ast.Compare(ops=[ast.Lt() | ast.LtE() | ast.Gt() | ast.GtE(), *_]):
            operands = [node.left, *node.comparators]
        case ast.Compare() if _names_a_date(node):
            operands = [node.left, *node.comparators]
        case ast.Call():
            operands = [keyword.value for keyword in node.keywords if keyword.arg in ("order", "date")]
            dated = called(node) in ("days", "years", "month_name", "day_name", *DATE_PARTS, "min", "max", "diff")
            operands += node.args[:1] if dated or (called(node) == "isin" and _names_a_date(node)) else []
    operands = [unwrapped(operand, ("I", "lag", "shift", "min", "max")) for operand in operands]
    return [operand for operand in operands if isinstance(operand, ast.Name)]


def _names_a_date(node: ast.AST) -> bool:
    return any(re.match(r"\d{4}-\d\d-\d\d", str(getattr(part, "value", ""))) for part in ast.walk(node))


class _Interpreter:
    """Computes a checked tree. When `learning`, it also replaces each statistic in the tree by its value."""

    def __init__(self, expression: Expression, columns: Mapping[str, Any], date_order: Any, *, learning: bool) -> None:
        self._expression, self._columns, self._date_order, self._learning = expression, columns, date_order, learning
        has_text = any(map(values.is_text, columns.values()))
        self._ordered = {name for node in ast.walk(expression.tree) for name in _put_in_order(node)} if has_text else ()
        self._width = 0

    def value(self, node: ast.expr) -> Any:
        try:
            return self._value(node)
        except InputError:
            raise
        except Exception as error:  # whatever NumPy, pandas, patsy or a caller's function make of a wrong argument
            raise InputError(fault(self._expression.text, node, str(error)[:300])) from error

    def _value(self, node: ast.expr) -> Any:
        match node:
            case ast.Constant():
                return node.value
            case ast.Name():
                return self._in_order(node.id) if node in self._ordered else self._columns[node.id]
            case ast.List():
                items = [*map(self.value, node.elts)]
                if any(map(values.is_column, items)) and not self._expression.own:
                    raise ValueError("a list holds numbers or text, not columns")
                return items
            case ast.UnaryOp(op=ast.Not() | ast.Invert()):
                return values.negation(self.value(node.operand))
            case ast.UnaryOp():
                value = self.value(node.operand)
                value = value if type(value) is int else values.numbers(value)
                return -value if isinstance(node.op, ast.USub) else value
            case ast.BinOp():
                return values.arithmetic(type(node.op), self.value(node.left), self.value(node.right))
            case ast.BoolOp():
                join = operator.and_ if isinstance(node.op, ast.And) else operator.or_
                return reduce(join, (values.truth(self.value(part)) for part in node.values))
            case ast.Compare():
                result, left = True, self.value(node.left)
                for comparison, right in zip(node.ops, map(self.value, node.comparators), strict=True):
                    result, left = values.comparison(type(comparison), left, right) & result, right
                return result
        assert isinstance(node, ast.Call)
        return self._call(node)

    def _in_order(self, name: str) -> Any:
        """Text as ordered levels or as dates. New rows take the order that the fitted ones had."""
        column, orders = self._columns[name], self._expression.orders
        if not values.is_text(column):
            return column
        if self._learning and values.is_ordered(column):
            orders[name] = column.categories.tolist()
        if isinstance(order := orders.get(name), list):
            return column.set_categories(order, ordered=True)
        if not values.is_date(column):
            return column
        dates = values.dates(column, self._date_order or order)
        if self._learning and dates.order:
            orders[name] = dates.order
        return dates

    def _call(self, node: ast.Call) -> Any:
        function = self._expression.function(str(called(node)))
        arguments = [self.value(argument) for argument in node.args]
        keywords = {str(keyword.arg): self.value(keyword.value) for keyword in node.keywords}
        splines = any(getattr(value, "ndim", 0) > 1 for value in (*arguments, *keywords.values()))
        if splines and not (function.learn or called(node) == "I" or self._expression.own):
            raise ValueError("it takes one column, and a spline has several")
        if function.learn and self._learning:
            keywords = function.learn(*arguments, **keywords)
            arguments, node.args = arguments[: function.learns_from], node.args[: function.learns_from]
            node.keywords = [ast.keyword(key, literal(value)) for key, value in keywords.items()]
        if isinstance(own := function.apply, OwnFunction) and own.is_stateful and self._learning:
            node.func = ast.Constant(name := f"Python {len(self._expression.own)}")
            function = self._expression.own[name] = Function(own.fitted(*arguments, **keywords), "own")
        if function.kind == "statistic" and not self._learning:
            raise ValueError("a fitted expression cannot take a statistic of new rows")
        result = function.apply(*arguments, **keywords)
        self._width += result.shape[1] if getattr(result, "ndim", 0) > 1 and called(node) != "I" else 0
        if self._width > 3 * MAX_COEFFICIENTS:
            raise ValueError(f"its splines have too many columns. The limit is {MAX_COEFFICIENTS:,}")
        if function.kind == "statistic":
            vars(node).update(vars(call("I", [literal(result)])))
        return result


class _Writer(ast.NodeTransformer):
    def visit_Name(self, node: ast.Name) -> ast.AST:
        return ast.Call(ast.Name("Q", ast.Load()), [ast.Constant(node.id)], [])

    def visit_Call(self, node: ast.Call) -> ast.AST:
        self.generic_visit(node)
        return ast.Call(ast.Name(str(called(node)), ast.Load()), node.args, node.keywords)
