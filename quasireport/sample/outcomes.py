"""Responses that are not measurements: two outcomes, counts, and the status of a time."""

import re
from contextlib import suppress
from itertools import permutations
from typing import NamedTuple

import numpy as np

from quasireport.arrays import Bools, Floats, Ints
from quasireport.errors import InputError, first_few, quoted, unknown
from quasireport.sample.table import Levels, Table, level_name, loosely
from quasireport.tables import mostly_numbers

_YES = {"1", "yes", "y", "t", "+", "ja", "oui", "si", "sí", "sim", "да", "はい", "あり", "有", "有り"}
_NO = {"0", "no", "n", "f", "-", "nein", "non", "não", "нет", "いいえ", "なし", "無", "無し"}
_NEGATING_WORD = re.compile(r"\b(no|not|non|never|none|without|не|нет|без)\b|\Wfree$|n['’]t\b|なし|無し|ない|^[非未]")
_NEGATING_PREFIXES = ("un", "non", "not", "no", "in", "a", "dis", "не", "без", "不", "無")
_EVENT_WORD = re.compile(
    r"\b(yes|true|cases?|pos(itive)?|present|event|dead|died|death|deceased|survived|abnormal|malignant|ill|sick|diseased?"
    r"|(default|churn|relaps|lapse)\w*|fraud\w*|да|умер\w*|случай|положит\w*)\b|陽性|死亡|症例"
)
_BASELINE_WORD = re.compile(
    r"\b(false|controls?|neg(ative)?|absent|normal|healthy|alive|living|censored|benign"
    r"|контроль|здоров\w*|норма|отриц\w*)\b|陰性|対照|正常"
)
# A status of such a name may well be 1 where the time is censored.
_SURVIVAL_WORD = re.compile(r"censored|cnsr|alive|living|survived")
# What questionnaires write for "refused" and "don't know": negative numbers, and 7, 8, 9, 77, 98, 999 and the like.
_MISSING_CODE = re.compile(r"-\d+|9*[6-9]|7+|8+")
_MOST_CODED_SHARE = 0.25
_ROWS_LISTED = 5
# In fewer rows, measurements such as 3, 4, 4 have two values by chance.
_FEWEST_ROWS = 8


class Outcomes(NamedTuple):
    """The two values of a yes/no response, as text. The model is of the event's probability."""

    other: str
    event: str

    def coded(self, table: Table, name: str) -> tuple[Floats, Bools]:
        """1 for the event, 0 for the other outcome and NaN elsewhere; and which cells hold some third value."""
        levels = table.levels(name)
        known = {_plain(self.other): 0.0, _plain(self.event): 1.0}
        # New rows may say 1/0 or Y/N for yes/no. Beside a 2, though, a 1 could be either.
        for yes, no in permutations(known):
            if yes in _YES and no in _NO and "2" not in levels.names:
                known = dict.fromkeys(_YES, known[yes]) | dict.fromkeys(_NO, known[no])
        values = _looked_up(levels, known)
        return values, np.isnan(values) & (levels.codes >= 0)


class Status(NamedTuple):
    """The values of the column that says whether a time ended in the event."""

    event: str
    censored: tuple[str, ...]

    @classmethod
    def of(cls, table: Table, name: str, event: object) -> "Status":
        """Of two numbers the larger is the event, as in R. Whatever is less plain needs the `event` named."""
        levels = table.levels(name)
        names = {_plain(levels.names[code]): levels.names[code] for code in np.unique(levels.codes[levels.codes >= 0])}
        if event is not None and _plain(level_name(event)) not in names:
            raise unknown(f"outcome of '{name}' called", level_name(event), names.values())
        events = [_plain(level_name(event))] if event is not None else [*names.keys() & _YES] * (len(names) == 1)
        if event is None and len(names) == 2 and not _SURVIVAL_WORD.search(name.casefold()):
            low, high = sorted(names)
            numbered = [high] * (low.isdigit() and high.isdigit() and len(high) == len(low) == 1)
            events = numbered or [a for a, b in permutations(names) if _eventfulness(a, b) > _eventfulness(b, a)]
        if not events:
            raise InputError(
                f"The status '{name}' holds {quoted([*names.values()]) or 'nothing'}, which leaves open what the event "
                "is. Name it with --event. Every other value will count as censored."
            )
        return cls(names.pop(events[0]), tuple(names.values()))

    def coded(self, table: Table, name: str) -> Floats:
        """1 for the event, 0 for a censored time, and NaN for any other value."""
        if len(self.censored) == 1:
            return Outcomes(self.censored[0], self.event).coded(table, name)[0]
        known = dict.fromkeys(map(_plain, self.censored or _NO), 0.0) | {_plain(self.event): 1.0}
        return _looked_up(table.levels(name), known)


def _looked_up(levels: Levels, known: dict[str, float]) -> Floats:
    return np.array([*(known.get(_plain(level), np.nan) for level in levels.names), np.nan])[levels.codes]


def _plain(level: str) -> str:
    """Yes and yes are one outcome, as are 1, 1.0 and TRUE."""
    text = loosely(level)
    with suppress(ValueError):
        text = f"{float(text):.15g}"
    return {"true": "1", "false": "0"}.get(text, text)


def find_outcomes(table: Table, name: str, event: object, *, required: bool) -> Outcomes | None:
    """None for numbers with more or fewer than two values, unless two outcomes are `required`."""
    kind = table.dtype(name).kind
    required |= event is not None
    if kind in "Mm" or (not required and _has_many_values(table, name)):
        return None
    levels = table.levels(name)
    sizes = np.bincount(levels.codes[levels.codes >= 0], minlength=len(levels.names))
    spellings: dict[str, list[int]] = {}
    for code in np.flatnonzero(sizes).tolist():
        spellings.setdefault(_plain(levels.names[code]), []).append(code)
    groups = list(spellings.values())
    names = [levels.names[max(codes, key=lambda code: sizes[code])] for codes in groups]
    if len(names) == 2:
        measured = kind in "fiu" and set(spellings) != {"0", "1"}
        if measured and not required and sizes.sum() < _FEWEST_ROWS:
            return None
        if event is None:
            first_is_event = _eventfulness(*names) > _eventfulness(*reversed(names))
            return Outcomes(*(reversed(names) if first_is_event else names))
        if (wanted := _plain(level_name(event))) not in spellings:
            raise unknown(f"outcome of '{name}' called", level_name(event), names)
        return Outcomes(*sorted(names, key=lambda level: _plain(level) == wanted))
    words = table.numbers(name)[1] is not None and not mostly_numbers(table.series(name))
    if not required and not words:
        _refuse_missing_codes(name, {level: int(sizes[codes].sum()) for level, codes in spellings.items()})
    if not names or not (required or words):
        return None
    if len(names) == 1:
        raise single_outcome(name, names[0], int(sizes.sum()))
    first, second, *others = sorted(range(len(groups)), key=lambda index: -sizes[groups[index]].sum())
    odd = np.isin(levels.codes, [code for index in others for code in groups[index]])
    raise InputError(
        f"The response '{name}' {'is not numeric, and ' * words}has a third outcome beside '{names[first]}' and "
        f"'{names[second]}': '{levels.names[levels.codes[odd][0]]}' ({listed_rows(table.row_numbers[odd])}). "
        f"A response holds numbers or two outcomes, or ordered levels: for those, pass --order '{name}=A,B,C'. "
        "Unordered outcomes are beyond its limits. Merge the others or, if one means a missing value, pass it to --na."
    )


def _eventfulness(level: str, other: str) -> int:
    """By their wording, the outcome that ranks higher is the event: Default beside No default, case beside control."""
    level, other = (_plain(text).replace("_", " ") for text in (level, other))
    if _NEGATING_WORD.search(level) or level in (prefix + other for prefix in _NEGATING_PREFIXES):
        return -2
    if _BASELINE_WORD.search(level):
        return -1
    # Coded 1 and 2, the event is 1 in a questionnaire and 2 in a survival study, so neither is preferred.
    return int((level in _YES and other != "2") or bool(_EVENT_WORD.search(level)))


def _refuse_missing_codes(name: str, sizes: dict[str, int]) -> None:
    """Stop at a 0/1 or 1/2 response with a few codes such as 9. A count or a rating would have values in between."""
    answers = next((pair for pair in (("0", "1"), ("1", "2")) if set(pair) < set(sizes)), None)
    if answers is None:
        return
    codes = [level for level in sizes if level not in answers]
    coded, rows = sum(sizes[code] for code in codes), sum(sizes.values())
    far = all(_MISSING_CODE.fullmatch(code) for code in codes) and not (answers[0] == "0" and "-1" in codes)
    if far and rows >= 2 * _FEWEST_ROWS and coded <= _MOST_CODED_SHARE * rows:
        raise InputError(
            f"The response '{name}' is {' or '.join(answers)}, apart from {quoted(codes)} in {coded:,} of {rows:,} "
            f"rows, as if it were yes/no with codes for a missing answer. Pass {' '.join(f'--na={c}' for c in codes)}"
            f"{', and --event 1 if 1 means yes' * ('2' in answers)}. If they are real values, name the --family."
        )


def _has_many_values(table: Table, name: str) -> bool:
    if table.dtype(name).kind in "fiu":
        return len({value for value in table.numbers(name)[0][:200].tolist() if value == value}) > 12
    return table.series(name).head(200).nunique() > 12


def single_outcome(name: str, outcome: str, rows: int) -> InputError:
    return InputError(
        f"The response '{name}' is '{outcome}' in all {rows:,} rows used, so there is nothing to explain. "
        "Add rows with the other outcome."
    )


def not_counts(values: Floats) -> Bools:
    return (values < 0) | (values != np.floor(values))


def listed_rows(rows: Ints) -> str:
    return f"row{'s' * (len(rows) > 1)} {first_few(rows.tolist(), _ROWS_LISTED)}"
