"""Transforms and fitted models as mathematics."""

import math
from collections.abc import Iterator

import numpy as np

from quasireport.curves.catalogues import parse_transform
from quasireport.curves.term import Term
from quasireport.curves.transforms import Doubling, Exponential, Power, RepeatedPower, Transform
from quasireport.errors import InputError
from quasireport.models.design import Coefficient
from quasireport.models.model import Model
from quasireport.report.content.mathematics import Atom, Equation, Group, Math, as_text, bracketed, brackets, power, row
from quasireport.report.content.names import Names
from quasireport.report.language import Language, Text, code, join, printable, significant

_X, _TIMES = Atom("letter", "x"), Atom("times", "·")
_MOST_SUMMANDS = 40
_LONGEST_CODE = 48


class Typesetter:
    def __init__(self, names: Names, t: Language) -> None:
        self._names, self._t = names, t
        self._transforms: dict[str, Text] = {}

    def equation(self, model: Model) -> Equation:
        summands = list(self._summands(model))
        if len(summands) > _MOST_SUMMANDS:
            summands[_MOST_SUMMANDS:] = [row(Atom("operator", "+"), Atom("text", "…"))]
        return Equation(self.response(model), tuple(summands))

    def response(self, model: Model) -> Math:
        response = model.sample.response
        return self._applied(response.transform, self._shifted(self._names.symbol(response.name), response.shift))

    def transform(self, name: str) -> Text:
        """A transform, or several joined by ' + ', as a function of x."""
        if name not in self._transforms:
            try:
                parts = [as_text(self._applied(parse_transform(part), _X)) for part in name.split(" + ")]
            except InputError:  # the analyst's own function, or a term of a formula
                parts = [code(name)]
            self._transforms[name] = join(parts, " + ")
        return self._transforms[name]

    def coefficient(self, coefficient: Coefficient) -> Text:
        if coefficient.factor is not None:
            return self._t("effects.level", factor=self._names.brief(coefficient.factor), level=coefficient.level)
        if coefficient.term is not None:
            return as_text(self._term(coefficient.term))
        return self._t("effects.intercept") if coefficient.name == "Intercept" else code(coefficient.name)

    def blocks(self, model: Model) -> list[str]:
        """The factors that stand in the equation as one symbol, having several coefficients."""
        factors = [coefficient.factor for coefficient in model.design.coefficients if coefficient.factor is not None]
        return [factor for factor in dict.fromkeys(factors) if factors.count(factor) > 1]

    def _summands(self, model: Model) -> Iterator[Math]:
        blocks = self.blocks(model)
        pairs = zip(model.design.coefficients, model.estimates, strict=True)
        plain = [(c, estimate.estimate) for c, estimate in pairs if c.factor not in blocks]
        plain.sort(key=lambda pair: pair[0].factor is not None)
        for position, (coefficient, value) in enumerate(plain):
            sign = Atom("operator", "−" if value < 0 else "+")
            lead = [sign] if position else [Atom("text", "−")] * bool(value < 0)
            size = self._number(abs(value), coefficient_digits(model, coefficient, value))
            multiplied = [] if coefficient.name == "Intercept" else [_TIMES, self._multiplied(coefficient)]
            yield row(*lead, size, *multiplied)
        for position, factor in enumerate(blocks, len(plain)):
            level = row(Atom("letter", "b"), brackets(self._names.symbol(factor)))
            yield row(Atom("operator", "+"), level) if position else level

    def _multiplied(self, coefficient: Coefficient) -> Math:
        if coefficient.term is not None:
            return self._term(coefficient.term)
        if coefficient.factor is None:
            return Atom("code", _cut(coefficient.name))
        level = Atom("text", _cut(coefficient.level or ""))
        return Group("square_brackets", (row(self._names.symbol(coefficient.factor), Equation.EQUALS, level),))

    def _term(self, term: Term) -> Math:
        x = self._names.symbol(term.variable)
        if not isinstance(term.transform, Exponential):
            return self._applied(term.transform, self._shifted(x, term.shift))
        moved = bracketed(self._shifted(x, -term.low)) if term.low else x
        rate = self._number(term.transform.rate)
        return _call("exp", row(rate, _TIMES, moved, Atom("times", "/"), self._number(term.high - term.low)))

    def _applied(self, transform: Transform, x: Math) -> Math:
        match transform:
            case Power(1):
                return x
            case Power(0):
                return row(Atom("function", "ln"), bracketed(x))
            case Power(0.5):
                return Group("root", (x,))
            case Power(exponent):
                return power(x, self._number(exponent))
            case RepeatedPower(0):
                return power(self._applied(Power(0), x), self._number(2))
            case RepeatedPower(exponent):
                return row(self._applied(Power(exponent), brackets(x) if exponent == 1 and x != bracketed(x) else x),
                           _TIMES, self._applied(Power(0), x))  # fmt: skip
            case Doubling(rate):
                return power(self._number(2), row(self._number(rate), *[_TIMES] * (x != _X), bracketed(x)))
            case Exponential(rate):
                return _call("exp", row(self._number(rate), Atom("letter", "u")))
        return _call(transform.name, x)

    def _shifted(self, x: Math, shift: float) -> Math:
        return row(x, Atom("operator", "+" if shift > 0 else "−"), self._number(abs(shift))) if shift else x

    def _number(self, value: float, digits: int | None = None) -> Math:
        """A constant is shown in full, and a coefficient to its `digits`."""
        return Atom("number", self._t.number(significant(value, digits or 12, trim=digits is None)))


def coefficient_digits(model: Model, coefficient: Coefficient, value: float) -> int:
    """Four digits, or as many as keep the rounding of this term under 1% of the residual standard deviation.

    Large terms that nearly cancel would otherwise make the printed equation useless for prediction.
    """
    size = abs(value)
    if term := coefficient.term:
        with np.errstate(all="ignore"):
            size *= float(np.abs(term.transform(np.array(term.shifted_range))).max())
    ratio = size / math.sqrt(model.fit.variance) if model.fit.variance > 0 and not model.fit.perfect else 1
    return min(max(math.ceil(math.log10(ratio) + 2.7), 4), 12) if 1 < ratio < math.inf else 4


def _call(function: str, argument: Math) -> Math:
    return row(Atom("text", function), brackets(argument))


def _cut(text: str) -> str:
    return printable(text if len(text) <= _LONGEST_CODE else text[: _LONGEST_CODE - 1] + "…")
