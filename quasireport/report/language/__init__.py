"""Text, numbers and sentences in the reader's language, before any format is chosen."""

from quasireport.report.language.messages import Language
from quasireport.report.language.numbers import (
    Interval,
    Number,
    estimates,
    fixed,
    p_value,
    percent,
    r_squared,
    significant,
    within,
)
from quasireport.report.language.text import Span, Text, code, join, lines, link, name, printable, see

__all__ = [
    "Interval",
    "Language",
    "Number",
    "Span",
    "Text",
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
    "within",
]
