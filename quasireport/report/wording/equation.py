"""Transforms and fitted models as mathematics."""

from collections.abc import Iterator
from functools import cache
from itertools import count

from quasireport.curves.catalogues import parse_transform
from quasireport.curves.pieces import AboveZero, Cap, Knot, LogKnot, ShiftedLog
from quasireport.curves.term import Term
from quasireport.curves.transforms import Doubling, Exponential, Logarithm, Power, RepeatedPower, Transform
from quasireport.errors import InputError
from quasireport.language import Language, Number, Text, code, join, printable, significant, within
from quasireport.models.model import Model
from quasireport.models.rounding import Rounding
from quasireport.report.mathematics.nodes import (
    Atom,
    Equation,
    Group,
    Math,
    abbreviation,
    arguments,
    as_text,
    brackets,
    call,
    condition,
    indexed,
    leaves,
    power,
    product,
    row,
)
from quasireport.report.mathematics.tracing import traced
from quasireport.report.wording.names import Names
from quasireport.terms.design import Coefficient

_X, _ETA = Atom("letter", "x"), Atom("letter", "η")
_MOST_SUMMANDS = 24
_LONGEST_CODE = 48
_KNOT_DIGITS, _ALL_DIGITS = 6, 12


class Typesetter:
    def __init__(self, names: Names, t: Language) -> None:
        self._names, self._t = names, t
        self.equation, self.transform = cache(self._equation), cache(self._transform)
        self.rounding = cache(Rounding.of)

    def _equation(self, model: Model) -> Equation:
        summands = list(self._summands(model))
        if shortened := len(summands) > _MOST_SUMMANDS:
            ellipsis = row(Atom("operator", "+"), Atom("text", "…"))
            summands[_MOST_SUMMANDS:] = [abbreviation(ellipsis, Group("sum", tuple(summands[_MOST_SUMMANDS:])))]
        digits, exposure = self.rounding(model).digits, model.sample.exposure_name
        eta: Math = Group("sum", tuple(summands))
        # Only the page abbreviates a sum that is used several times. What is copied has it in full each time.
        definition = abbreviation(Group("sum", (row(Atom("text", ",\u2003"), _ETA, Atom("operator", "=")), eta)), row())
        named = _repeats_eta(model)
        mean = traced(
            model.mean, abbreviation(_ETA, brackets(eta)) if named else eta, lambda x: self._number(x, digits)
        )
        mean = row(mean, definition) if named else mean
        right = product(Atom("name", printable(exposure)), mean) if exposure else mean
        return Equation(self._predicted(model), right, tuple(map(printable, model.sample.table.names)), shortened)

    def _predicted(self, model: Model) -> Math:
        """The response, or what the family predicts of it, such as the probability of its event."""
        symbol, chance = self._names.symbol(model.sample.response.name), Atom("letter", model.estimator.symbol)
        if (horizon := model.estimator.record().get("horizon")) is not None:
            return row(chance, brackets(symbol, Atom("operator", "≤"), self._number(horizon)))
        if model.event is None:
            return row(chance, brackets(symbol)) if model.estimator.symbol else symbol
        event = _cut(Atom("text", printable(model.event)))
        shown = row(chance, brackets(symbol, Atom("operator", "="), event))
        return abbreviation(shown, row(chance, condition(symbol, "=", event)))

    def response(self, model: Model) -> Math:
        """What the sum of the terms stands for: the response on the model's scale."""
        response, predicted = model.sample.response, self._predicted(model)
        if not model.link:
            return self._applied(response.transform, self._shifted(predicted, response.shift))
        if _repeats_eta(model):
            return _ETA
        if exposure := model.sample.exposure_name:
            predicted = row(predicted, Atom("times", "/"), Atom("name", printable(exposure)))
        return call(model.link, predicted if model.estimator.symbol else row(Atom("letter", "E"), brackets(predicted)))

    def _transform(self, name: str) -> Text:
        """A transform, or several joined by ' + ', as a function of x."""
        try:
            return join((as_text(self._applied(parse_transform(part), _X)) for part in name.split(" + ")), " + ")
        except InputError:  # the analyst's own function, or a term of a formula
            return code(name)

    def coefficient(self, coefficient: Coefficient) -> Text:
        if coefficient.product:
            return join(map(self.coefficient, coefficient.product), " × ")
        if coefficient.factor is not None:
            return self._names.level(coefficient.factor, coefficient.level)
        if coefficient.term is not None:
            return as_text(self._term(coefficient.term))
        return self._t("effects.intercept") if coefficient.name == "Intercept" else code(coefficient.name)

    def blocks(self, model: Model) -> list[str]:
        """The factors that stand in the equation as one symbol, having several coefficients."""
        factors = [coefficient.factor for coefficient in model.design.coefficients if coefficient.factor is not None]
        return [factor for factor in dict.fromkeys(factors) if factors.count(factor) > 1]

    def functions(self, model: Model) -> dict[str, Math]:
        """A symbol such as f₁(x) for each term of a formula that is not elementary, by the term's name."""
        parts = {p.name: p for c in model.design.coefficients for p in c.product or (c,)}
        unknown = [p for p in parts.values() if p.term is None and p.factor is None and p.name != "Intercept"]
        symbols = {}
        for number, part in enumerate(unknown, 1):
            letter, variables = indexed("f", number), map(self._names.symbol, part.variables)
            symbols[part.name] = row(letter, arguments(variables)) if part.variables else letter
        return symbols

    def _summands(self, model: Model) -> Iterator[Math]:
        blocks, functions = self.blocks(model), self.functions(model)
        groups: dict[tuple[str | Coefficient, ...], list[tuple[Coefficient, Number]]] = {}
        for c, number in zip(model.design.coefficients, self.rounding(model).coefficients, strict=True):
            key = tuple(part.factor if part.factor in blocks else part for part in c.product or (c,))
            groups.setdefault(key, []).append((c, number))
        ordered = sorted(groups.items(), key=lambda item: (len(item[0]), len(item[1]) > 1, bool(item[1][0][0].factor)))
        letters = count(1)
        for position, (key, pairs) in enumerate(ordered):
            whole = [self._summand(*pair, functions, first=not position + at) for at, pair in enumerate(pairs)]
            if len(pairs) == 1:
                yield whole[0]
                continue
            # A factor's levels stand as one symbol, and so do their products with another term.
            factors = [self._names.symbol(part) for part in key if isinstance(part, str)]
            others = [self._multiplied(part, functions) for part in key if isinstance(part, Coefficient)]
            shown = product(row(indexed("b", next(letters)), arguments(factors)), *others)
            yield abbreviation(row(Atom("operator", "+"), shown) if position else shown, Group("sum", tuple(whole)))

    def _summand(self, coefficient: Coefficient, number: Number, functions: dict[str, Math], *, first: bool) -> Math:
        lead = [] if first else [Atom("operator", "−" if number.value < 0 else "+")]
        size = self._numeral(number if first else number._replace(value=abs(number.value)))
        return row(
            *lead, size if coefficient.name == "Intercept" else product(size, self._multiplied(coefficient, functions))
        )

    def _multiplied(self, coefficient: Coefficient, functions: dict[str, Math]) -> Math:
        if coefficient.product:
            return product(*(self._multiplied(part, functions) for part in coefficient.product))
        if coefficient.term is not None:
            return self._term(coefficient.term)
        if coefficient.factor is None:
            return abbreviation(functions[coefficient.name], Atom("code", printable(coefficient.name)))
        level = _cut(Atom("text", printable(coefficient.level or "")))
        return condition(self._names.symbol(coefficient.factor), "=", level)

    def _term(self, term: Term) -> Math:
        x = self._names.symbol(term.variable)
        if not isinstance(term.transform, Exponential):
            return self._applied(term.transform, self._shifted(x, term.shift), term.shifted_range)
        moved = self._shifted(x, -term.low, within(term.low, term.low, term.high, _KNOT_DIGITS + 1).digits)
        width = self._number(term.high - term.low, _KNOT_DIGITS + 1)
        return call("exp", row(product(self._number(term.transform.rate), moved), Atom("times", "/"), width))

    def _applied(self, transform: Transform, x: Math, ends: tuple[float, float] = (0, 0)) -> Math:
        """The `ends` of a narrow range give its knots more digits."""
        match transform:
            case Logarithm():
                return call(transform.name, x)
            case Power(1):
                return x
            case Power(0):
                return call("ln", x)
            case Power(0.5):
                return Group("root", (x,))
            case Power(exponent):
                return power(x, self._number(exponent))
            case RepeatedPower(0):
                return power(self._applied(Power(0), x), self._number(2))
            case RepeatedPower(exponent):
                return product(self._applied(Power(exponent), x), call("ln", x))
            case Doubling(rate):
                return power(self._number(2), (row if x == _X else product)(self._number(rate), x))
            case Exponential(rate):
                return call("exp", row(self._number(rate), Atom("letter", "u")))
            case Knot(at):
                return call("max", self._number(0), self._shifted(x, -at, within(at, *ends, _KNOT_DIGITS).digits))
            case LogKnot(at):
                return call("ln", call("max", x, self._numeral(within(at, *ends, _KNOT_DIGITS))))
            case Cap(at):
                return call("min", x, self._numeral(within(at, *ends, _KNOT_DIGITS)))
            case ShiftedLog(by):
                return call("ln", self._shifted(x, by, _KNOT_DIGITS if ends[0] >= 0 else _ALL_DIGITS))
            case AboveZero():
                return condition(x, ">", self._number(0))
        return call(transform.name, x)

    def _shifted(self, x: Math, shift: float, digits: int = _ALL_DIGITS) -> Math:
        return row(x, Atom("operator", "+" if shift > 0 else "−"), self._number(abs(shift), digits)) if shift else x

    def _number(self, value: float, digits: int = _ALL_DIGITS) -> Math:
        return self._numeral(significant(value, digits, trim=True))

    def _numeral(self, number: Number) -> Math:
        return Atom("number", self._t.number(number), number)


def _repeats_eta(model: Model) -> bool:
    return [*leaves(traced(model.mean, _ETA, lambda _: _X))].count(_ETA) > 1


def _cut(atom: Atom) -> Math:
    if len(atom.text) <= _LONGEST_CODE:
        return atom
    return abbreviation(Atom(atom.kind, atom.text[: _LONGEST_CODE - 1] + "…"), atom)
