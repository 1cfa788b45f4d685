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
from quasireport.report.language import Language, Number, Text, code, join, printable, significant

_X, _TIMES = Atom("letter", "x"), Atom("times", "·")
_MOST_SUMMANDS = 40
_LONGEST_CODE = 48


class Typesetter:
    def __init__(self, names: Names, t: Language) -> None:
        self._names, self._t = names, t
        self._transforms: dict[str, Text] = {}

    def equation(self, model: Model) -> Equation:
        summands = list(self._summands(model))
        if shortened := len(summands) > _MOST_SUMMANDS:
            summands[_MOST_SUMMANDS:] = [row(Atom("operator", "+"), Atom("text", "…"))]
        return Equation(self.response(model), tuple(summands), shortened)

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
            number = coefficient_number(model, coefficient, value)
            lead = [Atom("operator", "−" if number.value < 0 else "+")] if position else []
            size = Atom("number", self._t.number(number._replace(value=abs(number.value)) if position else number))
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
        # To a millionth of the range, which is as near as the coefficients' own digits need.
        low, width = (
            round(end, 6 - math.ceil(math.log10(term.high - term.low))) for end in (term.low, term.high - term.low)
        )
        moved = _factor(self._shifted(x, -low))
        rate = self._number(term.transform.rate)
        return _call("exp", row(rate, _TIMES, moved, Atom("times", "/"), self._number(width)))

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
                return row(
                    _factor(x) if exponent == 1 else self._applied(Power(exponent), x),
                    _TIMES,
                    self._applied(Power(0), x),
                )
            case Doubling(rate):
                return power(self._number(2), row(self._number(rate), *[_TIMES] * (x != _X), _factor(x)))
            case Exponential(rate):
                return _call("exp", row(self._number(rate), Atom("letter", "u")))
        return _call(transform.name, x)

    def _shifted(self, x: Math, shift: float) -> Math:
        return row(x, Atom("operator", "+" if shift > 0 else "−"), self._number(abs(shift))) if shift else x

    def _number(self, value: float) -> Math:
        return Atom("number", self._t.number(significant(value, 12, trim=True)))


def coefficient_number(model: Model, coefficient: Coefficient, value: float) -> Number:
    """Four digits, or as many as keep the rounding of this term under 1% of the residual standard deviation.

    Large terms that nearly cancel would otherwise make the printed equation useless for prediction.
    """
    size = abs(value)
    if term := coefficient.term:
        with np.errstate(all="ignore"):
            size *= float(np.abs(term.transform(np.array(term.shifted_range))).max())
    known_size = term or coefficient.factor or coefficient.name == "Intercept"
    if known_size and is_rounding(model, size):
        return significant(0)
    ratio = size / math.sqrt(model.fit.variance) if model.fit.variance > 0 and not model.fit.perfect else 1
    return significant(value, min(max(math.ceil(math.log10(ratio) + 2.7), 4), 15) if 1 < ratio < math.inf else 4)


def is_rounding(model: Model, change: float) -> bool:
    """Whether a change in the response is too small to be anything but the rounding of an exact zero."""
    return change * change * len(model.sample) <= model.sample.rounding_rss


def _factor(x: Math) -> Math:
    """Ready to be multiplied: a shifted variable needs brackets."""
    return x if isinstance(x, Atom) else bracketed(x)


def _call(function: str, argument: Math) -> Math:
    return row(Atom("text", function), brackets(argument))


def _cut(text: str) -> str:
    return printable(text if len(text) <= _LONGEST_CODE else text[: _LONGEST_CODE - 1] + "…")
