"""Whole sentences from the locale files, with their plurals, lists, numbers and dates."""

import copy
import datetime
import math
import string
import tomllib
from collections.abc import Iterable, Iterator, Mapping
from contextvars import ContextVar
from decimal import Decimal
from functools import cache
from importlib.resources import files
from numbers import Integral, Real
from pathlib import Path
from typing import Any, Self

from babel import Locale
from babel.dates import format_date
from babel.lists import format_list

from quasireport.errors import InputError, unknown
from quasireport.language.numbers import MISSING, Interval, Number, NumberFormat, fixed, significant
from quasireport.language.text import Text, join, superscript

Message = str | dict[str, str]
"""A sentence with {placeholders}, or one for each plural form of the count {n}."""

_PLURAL_FORMS = {"one", "few", "many", "other"}
_HUGE = 10**12

TERMINAL_LANG = ContextVar("terminal_lang", default="en")
"""The language of what a command prints, which it sets from --lang."""


@cache
def built_in_messages(lang: str) -> dict[str, Message]:
    topics = files("quasireport.templates").joinpath("locales", lang).iterdir()
    return {key: text for topic in topics for key, text in _flatten(tomllib.loads(topic.read_text(encoding="utf-8")))}


def _flatten(tree: Mapping[str, Any], prefix: str = "") -> Iterator[tuple[str, Message]]:
    for key, value in tree.items():
        if isinstance(value, dict) and not value.keys() <= _PLURAL_FORMS:
            yield from _flatten(value, f"{prefix}{key}.")
        else:
            yield prefix + key, value


def _own_messages(path: Path) -> dict[str, Message]:
    try:
        messages = dict(_flatten(tomllib.loads(path.read_text(encoding="utf-8-sig"))))
    except ValueError as error:
        raise InputError(f"'{path}' is not valid TOML in UTF-8: {error}. Correct that line.") from error
    for key, message in messages.items():
        try:
            for form in [message["other"], *message.values()] if isinstance(message, dict) else [message]:
                list(string.Formatter().parse(form))
        except (KeyError, TypeError, ValueError) as error:
            raise InputError(
                f"'{key}' in '{path}' is not a message. Write text in quotes with its braces in pairs, "
                "and give plural forms an 'other'."
            ) from error
    return messages


class Language:
    """Call it with a message's key and values. `templates` may hold a locale file that rewords some keys."""

    def __init__(self, lang: str, templates: Path | None = None) -> None:
        self.lang = lang
        self._locale = Locale.parse("en_GB" if lang == "en" else lang)
        self.number = NumberFormat.of(self._locale)
        self._messages = built_in_messages(lang)
        self._constants: dict[str, object] = {}
        if templates and (own := templates / "locales" / f"{lang}.toml").is_file():
            self._messages = self._messages | _own_messages(own)

    def reworded(self, *variants: str, **constants: object) -> Self:
        """With each variant's keys, `as.VARIANT.KEY`, in place of the plain ones, and values for any message."""
        other = copy.copy(self)
        for prefix in (f"as.{variant}." for variant in variants):
            own = {key.removeprefix(prefix): text for key, text in self._messages.items() if key.startswith(prefix)}
            other._messages = other._messages | own
        other._constants = constants
        return other

    def __contains__(self, key: str) -> bool:
        return key in self._messages

    def __call__(self, key: str, /, **values: object) -> Text:
        if key not in self._messages:
            raise unknown("message", key, self._messages)
        message = self._messages[key]
        if isinstance(message, dict):
            count = int(values.get("n", 0))  # type: ignore[call-overload]
            # A count that is written as a power of ten takes the form of a round number.
            message = message.get(self._locale.plural_form(min(count, _HUGE)), message["other"])
        return self._fill(message, self._constants | values)

    def _fill(self, message: str, values: Mapping[str, object]) -> Text:
        parts: list[Text | str] = []
        for literal, field, _, _ in string.Formatter().parse(message):
            if field is not None and field not in values:
                raise unknown(f"placeholder for the message '{message}' called", field, values)
            parts += [literal] if field is None else [literal, self.show(values[field])]
        return join(parts)

    def show(self, value: object) -> Text:
        """Any value of a sentence or a table as text."""
        match value:
            case Text():
                return value
            case str():
                return join([value])
            case None:
                return join([MISSING])
            case Number():
                return join([self.number(value)])
            case Interval(low, high):
                open_end = "at_least" if high.value == math.inf else "at_most" if low.value == -math.inf else None
                shown = self(f"effect.{open_end}" if open_end else "common.interval", low=low, high=high)
                return self.show(None) if MISSING in str(shown) or "∞" in str(shown) else shown
            case Integral():
                return self.show(fixed(int(value)) if abs(int(value)) < _HUGE else self._huge(int(value)))
            case Real():
                return self.show(significant(float(value)))
            case datetime.date():
                return join([format_date(value, "long", self._locale)])
        return join([str(value)])

    def _huge(self, count: int) -> Text:
        """A count of models can exceed the largest float."""
        mantissa, power = f"{Decimal(count):.2e}".split("e")
        return join([self.number(fixed(float(mantissa), 2)), "×10", superscript(str(int(power)))])

    def list(self, items: Iterable[object], limit: int | None = None) -> Text:
        """'a, b and c', cut short after `limit` items."""
        shown = [*items]
        if not shown:
            return Text()
        if limit and len(shown) > limit + 1:
            shown = [*shown[:limit], self("common.more", n=len(shown) - limit)]
        slots = {f"item{index}": item for index, item in enumerate(shown)}
        return self._fill(format_list([f"{{{slot}}}" for slot in slots], locale=self._locale), slots)

    def clauses(self, parts: Iterable[Text | str]) -> Text:
        """'a; b; c'."""
        return join(parts, str(self("common.semicolon")))

    def sentences(self, *parts: Text | None) -> Text:
        """A paragraph of the sentences that apply."""
        return join(filter(None, parts), str(self("common.between_sentences")))


def spoken() -> Language:
    """That of the terminal."""
    return Language(TERMINAL_LANG.get())
