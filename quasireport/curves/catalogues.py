"""Transforms by name, and the catalogues that offer them to a predictor."""

import keyword
import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass

import numpy as np

from quasireport.curves.nonlinearity import Curve
from quasireport.curves.pieces import AboveZero, Cap, Knot, LogKnot, ShiftedLog
from quasireport.curves.transforms import Custom, Doubling, Exponential, Power, RepeatedPower, Transform
from quasireport.errors import InputError, unknown

TransformLike = str | Transform | Curve | Mapping[str, Curve]
TransformsLike = TransformLike | Iterable[TransformLike]

_POWERS = tuple(Power(power) for power in (1.0, -2.0, -1.0, -0.5, 0.5, 2.0, 3.0, 0.0))
_EXPONENTIALS = tuple(Exponential(sign * rate) for rate in (0.5, 1.5, 4.0, 12.0) for sign in (-1, 1))
_CATALOGUES: dict[str, tuple[Transform, ...]] = {
    "standard": _POWERS,
    "powers": _POWERS,
    "paper": (*_POWERS, Doubling(0.05)),
}
_TOO_NARROW_FOR_POWERS = 1.25

_ALIASES = {
    "x": 1.0,
    "linear": 1.0,
    "sqrt": 0.5,
    "√x": 0.5,
    "ln": 0.0,
    "log": 0.0,
    "1/x": -1.0,
    "1/sqrt": -0.5,
}
_NUMBER = r"([-+]?(?:\d+\.?\d*|\.\d+)(?:e[-+]?\d+)?)"


@dataclass(frozen=True)
class Catalogue:
    """The transforms on offer. `name` is a catalogue's own name, or the list that spells it."""

    name: str
    transforms: tuple[Transform, ...]
    adds_exponentials: bool = False

    def offer(self, low: float, high: float) -> list[Transform]:
        """The transforms for a predictor with this range, admissible or not."""
        offered = self.transforms
        if self.adds_exponentials and (low <= 0 or high < _TOO_NARROW_FOR_POWERS * low):
            offered += tuple(extra for extra in _EXPONENTIALS if extra not in offered)
        return [transform.on_range(low, high) for transform in offered]


def parse_transform(name: str) -> Transform:
    """The transform with this name. The text is matched against patterns and never evaluated."""
    text = re.sub(r"\s+", "", name).lower().replace("−", "-").replace("**", "^").replace("·", "*")
    text = text.replace("(x)", "")
    if text in _ALIASES:
        return Power(_ALIASES[text])
    if text.endswith("*ln") and isinstance(base := parse_transform(text.removesuffix("*ln")), Power):
        return RepeatedPower(base.power)
    if match := re.fullmatch(rf"(1/)?x\^\(?{_NUMBER}(?:/([1-9]\d*))?\)?", text):
        return Power(_usable(name, float(match[2]) / int(match[3] or 1) * (-1 if match[1] else 1)))
    if match := re.fullmatch(rf"exp\({_NUMBER}\*?u\)", text):
        return Exponential(_usable(name, float(match[1])))
    if match := re.fullmatch(rf"2\^\({_NUMBER}\*?x\)", text):
        return Doubling(_usable(name, float(match[1])))
    if match := re.fullmatch(rf"(knot|lnknot|cap)\({_NUMBER}\)", text):
        return (Knot if match[1] == "knot" else LogKnot if match[1] == "lnknot" else Cap)(float(match[2]))
    if match := re.fullmatch(rf"(?:ln|log)\(x\+{_NUMBER}\)", text):
        return ShiftedLog(float(match[1]))
    if text == AboveZero.name:
        return AboveZero()
    examples = [*_CATALOGUES, "x", "sqrt", "ln", "1/x", "x^2", "x^-0.5", "exp(1.5u)", "2^(0.05x)"]
    raise unknown("transform", name, examples)


def _usable(name: str, number: float) -> float:
    if number == 0:
        raise InputError(f"The transform '{name}' is a constant. For the limit of small powers, use 'ln'.")
    if not abs(number) <= 100:
        raise InputError(f"The transform '{name}' is too steep. Keep its power or rate between -100 and 100.")
    return number


def parse_catalogue(request: TransformsLike) -> Catalogue:
    """A catalogue from its name, from a list of names, or from a mix of names and functions."""
    if isinstance(request, str | Mapping) or not isinstance(request, Iterable):
        request = [request]  # type: ignore[list-item]
    found: dict[str, Transform] = {}
    names: list[str] = []
    for item in request:
        for part in _parts(item, len(names) + 1):
            names.append(part if isinstance(part, str) else part.name)
            for transform in _CATALOGUES[part] if isinstance(part, str) else [part]:
                if found.setdefault(transform.name, transform) != transform:
                    raise InputError(f"Two different transforms are called '{transform.name}'. Rename one.")
    if not found:
        raise InputError("The list of transforms is empty. Give a catalogue such as 'standard', or names.")
    return Catalogue(",".join(dict.fromkeys(names)), tuple(found.values()), "standard" in names)


def _parts(item: object, position: int) -> list[str | Transform]:
    """One item of a request as transforms and names of catalogues."""
    if isinstance(item, str):
        names = [name.strip() for name in item.split(",") if name.strip()]
        return [name.lower() if name.lower() in _CATALOGUES else parse_transform(name) for name in names]
    if isinstance(item, Transform):
        return [item]
    if isinstance(item, Mapping):
        return [_custom(name, function) for name, function in item.items()]
    if item is np.sqrt or item is np.log:
        return [parse_transform(item.__name__)]
    name = getattr(item, "__name__", "")
    return [_custom(name if name.isidentifier() else f"f{position}", item)]


def _custom(name: str, function: object) -> Custom:
    if not callable(function):
        raise InputError(f"A transform is a name or a function, not {function!r}.")
    if not str(name).isidentifier() or keyword.iskeyword(name):
        raise InputError(f"'{name}' cannot name a function in a formula. Use letters, digits and underscores.")
    return Custom(name, function)
