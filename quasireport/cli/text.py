"""Text for a terminal, where a column name must not become a control sequence."""

import math
import re
import sys

_CONTROLS = re.compile(r"[\x00-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")


def printable(text: object) -> str:
    return _CONTROLS.sub(lambda match: repr(match[0])[1:-1], str(text))


def tell(message: str) -> None:
    """Notes, warnings and errors go to standard error, so that results can be piped."""
    print(printable(message), file=sys.stderr)


def significant(value: float, digits: int = 4) -> str:
    """A number with its significant digits, and a dash for one that has no meaning."""
    if math.isnan(value):
        return "–"
    if 10**digits <= abs(value) < 1e9:
        return f"{value:.0f}"
    return f"{value:#.{digits}g}".removesuffix(".") if value else "0"


def fixed(value: float, decimals: int) -> str:
    return "–" if math.isnan(value) else f"{value:.{decimals}f}"
