"""The predictors of new rows as a model can take them, and the flag that says why a row is in doubt or refused."""

from collections import Counter
from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from quasireport.arrays import Bools, Floats, Ints
from quasireport.sample import Factor, Numeric, Table
from quasireport.tables import MARKERS, parse_numbers

_UNSEEN, _MISSING = -1, -2


class Flags:
    """Each row's reasons, held as a code so that only distinct texts are ever built."""

    def __init__(self, rows: int) -> None:
        self.refused = np.zeros(rows, dtype=bool)
        self._codes = np.zeros(rows, dtype=np.int64)
        self._texts = [""]

    @property
    def any(self) -> bool:
        return len(self._texts) > 1

    def note(self, rows: Bools, reason: str) -> None:
        if not rows.any():
            return
        positions = np.flatnonzero(rows)
        inverse, earlier = pd.factorize(self._codes[positions])
        self._codes[positions] = len(self._texts) + inverse
        texts = (self._texts[code] for code in earlier)
        self._texts += [
            text if reason in text.split("; ") else f"{text}; {reason}".removeprefix("; ") for text in texts
        ]

    def refuse(self, rows: Bools, reason: str) -> None:
        self.note(rows, reason)
        self.refused |= rows

    def texts(self) -> Any:
        return pd.Index(self._texts).array.take(self._codes)


def finite_values(column: Numeric, values: Floats, strays: Bools | None, flags: Flags) -> Floats:
    """The values, with a harmless one in each row that is refused for having none."""
    finite = np.isfinite(values)
    if finite.all():
        return values
    words = np.zeros(len(values), dtype=bool) if strays is None else strays
    flags.refuse(words, f"not a number: {column.name}")
    flags.refuse(np.isnan(values) & ~words, f"missing value: {column.name}")
    flags.refuse(np.isinf(values), f"infinite value: {column.name}")
    return np.where(finite, values, column.low)


def known_codes(table: Table, factor: Factor, flags: Flags) -> Ints:
    codes = level_codes(table, factor)
    flags.refuse(codes == _MISSING, f"missing value: {factor.name}")
    flags.refuse(codes == _UNSEEN, f"unseen level: {factor.name}")
    return np.maximum(codes, 0)


def level_codes(table: Table, factor: Factor) -> Ints:
    found = table.levels(table.find(factor.name))
    known = {level: code for code, level in enumerate(factor.levels)} | dict.fromkeys(factor.aliased, 0)
    named = dict.fromkeys(MARKERS, _MISSING) | known
    # A file may spell a level another way than the one that was fitted: 2.0 or 2,0 for 2, TRUE for True.
    if others := [name for name in found.names if name not in named]:
        respelled = _plainly(list(known))
        counts = Counter(respelled)
        near = {text: code for code, text in zip(known.values(), respelled, strict=True) if counts[text] == 1}
        named |= {name: near.get(plain, _UNSEEN) for name, plain in zip(others, _plainly(others), strict=True)}
    return np.array([*(named[name] for name in found.names), _MISSING])[found.codes]


def _plainly(levels: Sequence[str]) -> list[str | float]:
    numbers, _ = parse_numbers(pd.Series(levels, dtype=object))
    texts = [level.casefold().removesuffix(" 00:00:00") for level in levels]
    return [text if np.isnan(number) else number for text, number in zip(texts, numbers.tolist(), strict=True)]
