"""Symbols, which stand where a function expects an array and record the arithmetic that is done to them.

The printed equation and the calculators are written from such a record. So they are the very code that predicts.
"""

import math
from collections.abc import Callable, Iterable, Sequence
from typing import Any

import numpy as np

# Functions that are recorded as the simpler ones that they are made of.
_COMPOSED: dict[str, Callable[..., Any]] = {
    "expit": lambda x: 1 / (1 + np.exp(-x)),
    "exp2": lambda x: 2.0**x,
    "log2": lambda x: np.log(x) / math.log(2),
    "log10": lambda x: np.log(x) / math.log(10),
    "square": lambda x: x**2,
    "reciprocal": lambda x: 1 / x,
    "clip": lambda x, low, high: np.minimum(np.maximum(x, low), high),
    "ndim": lambda x: 1,
}
_NEUTRAL: dict[str, float] = {"add": 0, "subtract": 0, "multiply": 1, "divide": 1, "power": 1}
_NEUTRAL |= {"bitwise_and": 1, "bitwise_or": 0, "maximum": -math.inf, "minimum": math.inf}
_HALVINGS = 44


class Symbol(np.lib.mixins.NDArrayOperatorsMixin):
    """The result of NumPy's function of this name. Each operand is a symbol, a number or a tuple of numbers."""

    ndim, shape = 1, (1,)

    def __init__(self, operation: str, operands: tuple[Any, ...] = (), value: Any = math.nan) -> None:
        self.operation, self.operands = operation, operands
        self.value = np.asarray(value)[()]
        """What it comes to in one case, such as a calculator's starting case."""

    def __array_ufunc__(self, ufunc: np.ufunc, method: str, *operands: Any, out: Any = None) -> Any:
        return _recorded(ufunc, *operands)

    def __array_function__(self, function: Any, types: Any, operands: tuple[Any, ...], keywords: Any) -> Any:
        return _recorded(function, *operands, **keywords)

    def __array__(self, *arguments: Any, **keywords: Any) -> Any:
        raise TypeError("a symbol has no rows")

    def __bool__(self) -> bool:
        raise TypeError("a symbol is neither true nor false")

    def astype(self, kind: Any) -> "Symbol":
        return Symbol("positive", (self,), self.value.astype(kind))

    def clip(self, min: Any = -math.inf, max: Any = math.inf) -> Any:
        return np.clip(self, min, max)


def _recorded(function: Any, *operands: Any) -> Any:
    name = function.__name__
    if name in _COMPOSED:
        return _COMPOSED[name](*operands)
    kept = tuple(x if isinstance(x, Symbol) else tuple(map(float, x)) if np.ndim(x) else float(x) for x in operands)
    if name in _NEUTRAL and isinstance(kept[1], float) and kept[1] == _NEUTRAL[name]:
        return kept[0]
    values = [x.value if isinstance(x, Symbol) else x for x in operands]
    with np.errstate(all="ignore"):
        return Symbol(name, kept, np.take(values[0], int(values[1])) if name == "take" else function(*values))


def as_symbol(x: Any) -> Symbol:
    return x if isinstance(x, Symbol) else Symbol("positive", (float(x),), x)


def take(values: Any, code: Any) -> Any:
    """`values[code]`, for codes that may be a symbol."""
    return _recorded(np.take, values, code) if isinstance(code, Symbol) else np.take(values, code.astype(np.int64))


def weighted_sum(weights: Iterable[float], symbols: Sequence[Symbol]) -> Any:
    """One operation, since a model with p coefficients has p such sums."""
    pairs = [(float(weight), symbol) for weight, symbol in zip(weights, symbols, strict=True) if weight]
    total = sum(weight * symbol.value for weight, symbol in pairs)
    return Symbol("weighted_sum", tuple(part for pair in pairs for part in pair), total)


def quantile(law: Any, share: float) -> Any:
    """`law.ppf(share)`. The parameters of SciPy's gamma and negative binomial may be symbols."""
    if not any(isinstance(parameter, Symbol) for parameter in getattr(law, "args", ())):
        return law.ppf(share)
    from scipy.special import betainc, gammaincinv

    if law.dist.name == "gamma":
        return gammaincinv(*law.args, share) * law.kwds["scale"]
    # No spreadsheet has this quantile, so it is found by bisection, from Cantelli's bound.
    size, chance = law.args
    mean = size * (1 - chance) / chance
    low, high = np.array(-1.0), np.ceil(mean + np.sqrt(mean / chance * share / (1 - share)))
    for _ in range(_HALVINGS):
        middle = np.ceil((low + high) / 2)
        reached = betainc(size, middle + 1, chance) >= share
        low, high = np.where(reached, low, middle), np.where(reached, middle, high)
    return high


def in_order(results: Iterable[Symbol]) -> list[Symbol]:
    """The results and every symbol that they are made from, each after its own operands."""
    found: dict[int, Symbol] = {}
    waiting = [(symbol, False) for symbol in results][::-1]
    while waiting:
        symbol, ready = waiting.pop()
        if ready:
            found.setdefault(id(symbol), symbol)
        elif id(symbol) not in found:
            waiting += [(symbol, True), *((x, False) for x in symbol.operands[::-1] if isinstance(x, Symbol))]
    return [*found.values()]
