"""Numbers that know how many digits they deserve, and keep their full value for the workbook."""

import math
from dataclasses import dataclass
from typing import Literal, NamedTuple

from babel import Locale
from babel.numbers import get_decimal_symbol, get_group_symbol

from quasireport.language.text import superscript

MISSING = "—"
_SMALLEST_P = 0.001


class Number(NamedTuple):
    value: float
    style: Literal["significant", "trimmed", "fixed", "percent", "p"]
    digits: int
    signed: bool = False


class Interval(NamedTuple):
    low: Number
    high: Number


def significant(value: float, digits: int = 3, *, signed: bool = False, trim: bool = False) -> Number:
    """`trim` drops trailing zeros, as suits a value from the data: 11, not 11.00."""
    return Number(float(value), "trimmed" if trim else "significant", digits, signed)


def fixed(value: float, decimals: int = 0, *, signed: bool = False) -> Number:
    return Number(float(value), "fixed", decimals, signed)


def percent(share: float, decimals: int = 0) -> Number:
    return Number(float(share), "percent", decimals)


def r_squared(value: float, decimals: int = 3) -> Number:
    """With more decimals where it would otherwise read as 1."""
    needed = -math.floor(math.log10(gap)) if (gap := abs(1 - value)) > 1e-12 else 0
    return fixed(value, min(max(decimals, needed), 8))


def within(value: float, low: float, high: float, digits: int = 4) -> Number:
    """A point of a range, with enough digits to place it even if the range is narrow and far from zero."""
    spare = math.floor(math.log10(max(abs(low), abs(high)) / (high - low))) if high > low else 0
    return significant(value, digits + max(spare, 0), trim=True)


def span(low: float, high: float) -> Interval:
    return Interval(within(low, low, high), within(high, low, high))


def as_typed(value: float) -> Number:
    """A value that the analyst gave, such as a ceiling."""
    return significant(value, 6, trim=True)


def estimates(*values: float, digits: int = 3) -> list[Number]:
    """An estimate and the ends of its interval, with enough digits to tell them apart."""
    finite = [value for value in values if math.isfinite(value)]
    size, width = max(map(abs, finite), default=0), max(finite, default=0) - min(finite, default=0)
    needed = math.ceil(math.log10(size / width)) + 1 if width > 1e-9 * size else 0
    return [significant(value, max(digits, needed)) for value in values]


def with_interval(estimate: float, lower: float, upper: float) -> tuple[Number, Interval]:
    value, *ends = estimates(estimate, lower, upper)
    return value, Interval(*ends)


def p_value(value: float) -> Number:
    return Number(float(value), "p", 3)


@dataclass(frozen=True)
class NumberFormat:
    """One language's way of writing numbers."""

    locale: Locale
    symbols: dict[int, str]

    @classmethod
    def of(cls, locale: Locale) -> "NumberFormat":
        symbols = {".": get_decimal_symbol(locale), ",": get_group_symbol(locale), "-": "−"}
        return cls(locale, str.maketrans(symbols))

    def __call__(self, number: Number) -> str:
        value, style, digits, signed = number
        if math.isnan(value):
            return MISSING
        if style == "p" and value < _SMALLEST_P:
            return "<\xa0" + self(fixed(_SMALLEST_P, digits))
        if math.isinf(value):
            size = "∞"
        elif style == "percent":
            size = self._percent(abs(value), digits)
        elif style in ("fixed", "p") and abs(value) < 1e15:
            value = round(value, digits)
            size = f"{abs(value):,.{digits}f}".translate(self.symbols)
        else:
            size = self._significant(abs(value), max(digits, 1), trim=style == "trimmed")
        return ("−" if value < 0 else "+" if signed and value > 0 else "") + size

    def _percent(self, share: float, decimals: int) -> str:
        # Few must not read as none, nor most as all.
        if 0 < share < 0.001:
            return "<\xa0" + self._percent(0.001, 1)
        if 0 < share < 0.01 or 0.99 < share < 0.9995:
            decimals = max(decimals, 1)
        return self.with_percent_sign(f"{100 * share:,.{decimals}f}".translate(self.symbols))

    def with_percent_sign(self, number: str) -> str:
        return self.locale.percent_formats[None].pattern.replace("#,##0", number)

    def _significant(self, size: float, digits: int, *, trim: bool) -> str:
        if size == 0:
            return "0"
        mantissa, power = f"{size:.{digits - 1}e}".split("e")
        exponent, scale = int(power), ""
        if -5 < exponent < max(9, digits):
            # A value from the data may be a year.
            grouping = "" if trim and exponent < 4 else ","
            text = f"{size:{grouping}.{max(digits - 1 - exponent, 0)}f}"
        else:
            text, scale = mantissa, "×10" + superscript(str(exponent))
        if trim and "." in text:
            text = text.rstrip("0").removesuffix(".")
        return text.translate(self.symbols) + scale
