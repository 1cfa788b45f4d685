"""Text, numbers and sentences in the reader's language, before any format is chosen."""

from quasireport.language.messages import TERMINAL_LANG, Language, spoken
from quasireport.language.numbers import (
    Interval,
    Number,
    as_typed,
    estimates,
    fixed,
    p_value,
    percent,
    r_squared,
    significant,
    span,
    with_interval,
    within,
)
from quasireport.language.text import Span, Text, bar, code, join, lines, link, name, printable, see, strong

__all__ = [
    "TERMINAL_LANG",
    "Interval",
    "Language",
    "Number",
    "Span",
    "Text",
    "as_typed",
    "bar",
    "code",
    "estimates",
    "fixed",
    "join",
    "lines",
    "link",
    "name",
    "p_value",
    "percent",
    "printable",
    "r_squared",
    "see",
    "significant",
    "span",
    "spoken",
    "strong",
    "with_interval",
    "within",
]
