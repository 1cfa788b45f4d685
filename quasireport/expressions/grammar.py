"""The closed grammar: from text to a tree that holds only columns, constants, operators and listed functions.

In that tree a `Name` is a column under its real name, and a call's `func` is a key of the table of functions.
"""

import ast
import inspect
import re
import unicodedata
from collections.abc import Collection, Mapping, Sequence
from typing import TYPE_CHECKING, Any

from quasireport.errors import InputError, unknown
from quasireport.expressions.functions import CONSTANTS, CONVERSIONS, DATE_PARTS, METHODS, Function
from quasireport.expressions.values import ARITHMETIC, COMPARISONS
from quasireport.limits import MAX_EXPRESSION_DEPTH, MAX_EXPRESSION_LENGTH, MAX_OPERATIONS

if TYPE_CHECKING:
    from quasireport.sample import Table

# A printed formula uses the __import__ spellings where a column is called np, pd or C and hides that name.
_MODULES = {
    "np": "np",
    "numpy": "np",
    "pd": "pd",
    "__import__('numpy')": "np",
    "__import__('pandas')": "pd",
    "__import__('patsy').builtins": "patsy",
}
SAME_NUMBERS = ("I", "asarray", "array", "to_numeric")
_QUOTED = re.compile(r"""('(?:\\.|[^'\\])*'?|"(?:\\.|[^"\\])*"?)|`([^`]*)`""", re.DOTALL)


class OutsideGrammarError(InputError):
    """Python could run this piece, but the grammar does not hold it."""


def shortened(text: str) -> str:
    return text if len(text) <= 200 else text[:199] + "…"


def fault(text: str, node: ast.AST, reason: object) -> str:
    """A message that names the expression and the place in it."""
    start, end = (len(text.encode()[: getattr(node, edge, 0)].decode()) for edge in ("col_offset", "end_col_offset"))
    place = "" if end - start in (0, len(text)) else f", at character {start + 1} ('{shortened(text[start:end])}')"
    return f"'{shortened(text)}' cannot be evaluated{place}: {str(reason).rstrip('.')}."


def split_comment(text: str) -> tuple[str, str | None]:
    """The text before the first # outside quotes, and the words after it."""
    at = _QUOTED.sub(lambda found: " " * len(found[0]), text).find("#")
    return (text.strip(), None) if at < 0 else (text[:at].strip(), text[at + 1 :].strip() or None)


def tidied(text: str) -> str:
    """On one line, and with Q('a b') for `a b`, which is how R quotes a name."""
    if len(text) > MAX_EXPRESSION_LENGTH:
        raise InputError(f"'{shortened(text)}' is longer than {MAX_EXPRESSION_LENGTH:,} characters. Shorten it.")
    return re.sub(r"[\r\n]+", " ", _QUOTED.sub(lambda found: found[1] or f"Q({found[2]!r})", text)).strip()


def syntax_tree(text: str) -> ast.expr:
    """Python's own reading of the text, which runs nothing."""
    try:
        tree = ast.parse(text, mode="eval").body
    except (SyntaxError, ValueError, RecursionError, MemoryError) as error:
        place = f" at character {error.offset}" if isinstance(error, SyntaxError) and error.offset else ""
        raise InputError(
            f"'{shortened(text)}' cannot be read{place}. Put an operator between values, compare with ==, and "
            "write a name that has spaces or signs as Q('my column')."
        ) from error
    level: list[ast.AST] = [tree]
    for _ in range(MAX_EXPRESSION_DEPTH):
        level = [child for node in level for child in ast.iter_child_nodes(node)]
    if level or sum(isinstance(node, ast.Name | ast.BinOp | ast.cmpop) for node in ast.walk(tree)) > MAX_OPERATIONS:
        raise InputError(f"'{shortened(text)}' has too many operations, or nests them too deeply. Split it up.")
    for node in ast.walk(tree):
        if isinstance(node, ast.Constant) and isinstance(node.value, int) and node.value > 1e308:
            raise InputError(fault(text, node, "this number is too large"))
    return tree


def literal(value: Any) -> ast.expr:
    value = value.tolist() if hasattr(value, "tolist") else value
    if isinstance(value, list | tuple):
        return ast.List([literal(item) for item in value], ast.Load())
    # Written out, −2 ** x would bind the other way.
    negative = isinstance(value, int | float) and value < 0
    return ast.UnaryOp(ast.USub(), ast.Constant(-value)) if negative else ast.Constant(value)


def call(name: str, arguments: Sequence[ast.expr], keywords: Sequence[ast.keyword] = ()) -> ast.Call:
    return ast.Call(ast.Constant(name), list(arguments), list(keywords))


def called(node: ast.AST) -> str | None:
    """The function, if this node of a checked tree is a call."""
    return str(node.func.value) if isinstance(node, ast.Call) and isinstance(node.func, ast.Constant) else None


def unwrapped(node: ast.expr, wrappers: Collection[str] = SAME_NUMBERS) -> ast.expr:
    while isinstance(node, ast.Call) and called(node) in wrappers and node.args:
        node = node.args[0]
    return node


class Grammar:
    """Copies the allowed nodes into a new tree, so that no unchecked node can reach the interpreter."""

    def __init__(
        self, text: str, columns: "Table", functions: Mapping[str, Function], reserved: Collection[str] = ()
    ) -> None:
        """A `reserved` name stands for a column only if that is spelled exactly so."""
        self.text, self.columns, self.functions, self.reserved = text, columns, functions, reserved
        # Python normalises identifiers, so a column called µ arrives here as μ.
        self._identifiers = {unicodedata.normalize("NFKC", name): name for name in columns.names}
        self._identifiers |= {name: name for name in columns.names}

    def checked(self, node: ast.expr) -> ast.expr:
        return ast.copy_location(self._checked(node), node)

    def _checked(self, node: ast.expr) -> ast.expr:
        match node:
            case ast.Constant(value=int() | float() | str() | None):
                return ast.Constant(node.value)
            case ast.Name() | ast.Attribute():
                return self._named(node)
            case ast.List(elts=items) | ast.Tuple(elts=items):
                return ast.List([self.checked(item) for item in items], ast.Load())
            case ast.UnaryOp():
                return ast.UnaryOp(node.op, self.checked(node.operand))
            case ast.BinOp(op=ast.BitXor()):
                power = ast.unparse(ast.BinOp(node.left, ast.Pow(), node.right)).replace(" ** ", "**")
                raise InputError(fault(self.text, node, f"^ is not a power but 'exclusive or'. Write I({power})"))
            case ast.BinOp(op=ast.BitAnd() | ast.BitOr()):
                operator = ast.And() if isinstance(node.op, ast.BitAnd) else ast.Or()
                return ast.BoolOp(operator, [self.checked(node.left), self.checked(node.right)])
            case ast.BinOp() if type(node.op) in ARITHMETIC:
                return ast.BinOp(self.checked(node.left), node.op, self.checked(node.right))
            case ast.BoolOp():
                return ast.BoolOp(node.op, [self.checked(value) for value in node.values])
            case ast.Compare() if any(map(self._binds_first, (node.left, *node.comparators))):
                hint = "& and | bind before a comparison. Put each one in brackets, as in (x > 1) & (z == 2)"
                raise InputError(fault(self.text, node, hint))
            case ast.Compare() if all(type(op) in (*COMPARISONS, ast.In, ast.NotIn) for op in node.ops):
                return ast.Compare(self.checked(node.left), node.ops, [self.checked(x) for x in node.comparators])
            case ast.Call() if all(keyword.arg for keyword in node.keywords):
                return self._call(node)
        raise self._outside(node, "only columns, numbers, quoted text, operators and the listed functions are allowed")

    def _binds_first(self, operand: ast.expr) -> bool:
        """Whether this is the `1 & z` of `x == 1 & z == 2`, which nobody means without brackets."""
        if not (isinstance(operand, ast.BinOp) and isinstance(operand.op, ast.BitAnd | ast.BitOr)):
            return False
        before, after = self.text.encode()[: operand.col_offset], self.text.encode()[operand.end_col_offset :]
        return not (before.rstrip().endswith(b"(") and after.lstrip().startswith(b")"))

    def _is_integer(self, node: ast.expr) -> bool:
        """Whether pandas would hold this part of a checked tree as integers."""
        if isinstance(node, ast.BinOp) and not isinstance(node.op, ast.Div):
            return self._is_integer(node.left) and self._is_integer(node.right)
        if isinstance(node, ast.Name):
            return self.columns.dtype(node.id).kind in "iu"
        return called(node) in DATE_PARTS or type(getattr(node, "value", None)) is int

    def _outside(self, node: ast.AST, reason: object) -> InputError:
        return OutsideGrammarError(fault(self.text, node, reason))

    def _named(self, node: ast.Name | ast.Attribute) -> ast.expr:
        """A column, bare or dotted as in R's log.Te; a constant such as np.pi; or an option such as Sum."""
        text = ast.unparse(node)
        if text in self._identifiers:
            return ast.Name(self.columns.find(self._identifiers[text]), ast.Load())
        if isinstance(node, ast.Attribute) and _module(node) == "np" and node.attr in CONSTANTS:
            return literal(CONSTANTS[node.attr])
        if (name := self._function(node)) in self.functions and self.functions[name].kind == "option":
            return call(name, [])
        if self.columns.has(text) and text not in self.reserved:
            return ast.Name(self.columns.find(text), ast.Load())
        raise self._outside(node, unknown("column", shortened(text), self.columns.names))

    def _function(self, node: ast.expr) -> str:
        if not (isinstance(node, ast.Attribute) and (module := _module(node))):
            return ast.unparse(node)
        if (qualified := f"{module}.{node.attr}") in self.functions:
            return qualified
        # NumPy's own diff is a row shorter, and no module has a caller's functions.
        kind = node.attr in self.functions and self.functions[node.attr].kind
        return qualified if kind == "own" or node.attr == "diff" else node.attr

    def _call(self, node: ast.Call) -> ast.expr:
        name, arguments = self._function(node.func), node.args
        if name == "Q" and len(arguments) == 1 and isinstance(arguments[0], ast.Constant) and not node.keywords:
            return ast.Name(self.columns.find(arguments[0].value), ast.Load())
        if isinstance(node.func, ast.Attribute) and name not in self.functions:
            method = ast.unparse(ast.Call(ast.Name(node.func.attr, ast.Load()), arguments, node.keywords))
            if method in CONVERSIONS:
                name, column = CONVERSIONS[method], self.checked(node.func.value)
                return call(name, [column, *[literal(True)] * (name == "text" and self._is_integer(column))])
            if node.func.attr in METHODS and name != "np.diff":
                name, arguments = node.func.attr, [node.func.value, *arguments]
        if name == "offset":
            raise InputError(fault(self.text, node, "remove it, and for offset(log(t)) in a count pass --exposure t"))
        if name not in self.functions:
            raise self._outside(node.func, unknown("function", shortened(name), self.functions))
        function = self.functions[name]
        keywords = {str(keyword.arg): keyword.value for keyword in node.keywords}
        try:
            inspect.signature(function.learn or function.apply).bind(*arguments, **keywords)
        except TypeError as error:
            raise self._outside(node, f"{name}() has the wrong arguments: {error}") from None
        return call(
            name,
            [self.checked(argument) for argument in arguments],
            [ast.keyword(key, self.checked(value)) for key, value in keywords.items()],
        )


def _module(node: ast.Attribute) -> str | None:
    return _MODULES.get(ast.unparse(node.value))
