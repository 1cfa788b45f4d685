"""Times to an event, some of which were cut short: a time, and a status that goes with it."""

import re
from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from quasireport.errors import InputError
from quasireport.kinds.columns import ColumnView
from quasireport.kinds.kind import DataKind
from quasireport.kinds.words import (
    CENSORING,
    DURATION,
    ENDING,
    FOLLOW_UP,
    LASTING,
    START,
    STATUS,
    Vocabulary,
    names_duration,
    words_of,
)
from quasireport.sample.table import level_name

_FEWEST_TIMES, _MOST_OUTCOMES, _FEWEST_AT_END = 5, 8, 5
# In standard errors of a difference in mean rank.
_CLEAR = 2.0
_NO, _YES = Vocabulary("no? f(alse)? нет いいえ なし"), Vocabulary("y(es)? t(rue)? да はい あり")
_FILLER = Vocabulary("is has had was any ind(icator)? flag s d vital final overall")


class LateEntryError(InputError):
    """Start and stop times, which no family here can fit."""

    def __init__(self, message: str, kind: DataKind) -> None:
        super().__init__(message)
        self.kind = kind


class _Status(NamedTuple):
    """A column that may be the status. They compare by the fields' order, so the greatest is the likeliest."""

    shares_stem: bool
    marks_end: bool
    named: int
    """2 for a word that means a status, 1 for the name of an event, and 0 for neither."""


def find_censoring(time: ColumnView, others: Sequence[ColumnView]) -> DataKind | None:
    if not time.numeric or time.present.min() < 0 or len(time.levels) < _FEWEST_TIMES:
        return None
    timed = _is_time(time)
    rivals = [column.name for column in others if _is_time(column)]
    # A status belongs to one time, and says nothing of the table's other times or of a patient's weight.
    signs = {
        column: sign
        for column in others
        if (sign := _as_status(column, time)) and (timed or _vouches(column, sign, time, alone=not rivals))
        if sign.shares_stem or not any(_shares_stem(column.name, rival) for rival in rivals)
    }
    # Tables put a status straight after its time.
    theirs = [column for column in signs if not signs[column].shares_stem and _column_before(column) in rivals]
    if any(_column_before(column) == time.name for column in signs):
        signs = {column: sign for column, sign in signs.items() if column not in theirs}
    if not signs:
        return None
    status = max(signs, key=signs.__getitem__)
    sign = signs[status]
    event, sure = _event(status, time)
    supported = timed + sign.shares_stem + sign.marks_end + bool(sign.named) >= 2
    plain = sign.shares_stem or sign.marks_end or _is_bare(status.name)
    certain = sure and supported and plain and [*signs.values()].count(sign) == 1
    accept = {"status": status.name, "event": event, "exclude": _later_outcomes(time, status, others)}
    kind = DataKind("censored", status.name, certain, accept)
    if supported:
        _refuse_late_entry(time, kind, others)
    return kind


def find_follow_up(status: ColumnView, predictors: Sequence[ColumnView]) -> DataKind | None:
    """A yes/no response that is the status of a time among its predictors, which is known only with the outcome."""
    for time in predictors:
        timed = FOLLOW_UP.within(time.name) and _is_time(time) and _is_bare(status.name)
        if timed and (found := find_censoring(time, [status])) and found.certain:
            return replace(found, certain=False, accept={"response": time.name, **found.accept})
    return None


def _column_before(column: ColumnView) -> str | None:
    names = [*column.table.names]
    return names[at - 1] if (at := names.index(column.name)) else None


def _is_time(column: ColumnView) -> bool:
    if not (names_duration(column.name) and column.numeric and len(column.levels) >= _FEWEST_TIMES):
        return False
    return not 1000 < column.levels[0] < column.levels[-1] < 2100  # calendar years


def _as_status(column: ColumnView, time: ColumnView) -> _Status | None:
    name = column.name
    stem = _shares_stem(name, time.name)
    generic = CENSORING.within(name) or (_is_status(name) and (stem or _is_bare(name)))
    named = 2 if generic else int(any(words.ends(name) for words in (ENDING, LASTING)))
    piled = time.sizes[-1] >= _FEWEST_AT_END
    if not (named or piled or not column.numeric) or (column.numeric and not column.counts):
        return None
    if not 2 <= len(column.levels) <= _MOST_OUTCOMES:
        return None
    levels = [*map(level_name, column.levels)]
    if column.numeric:
        if column.levels[0] > 1 or column.levels[-1] > _MOST_OUTCOMES or (len(levels) > 2 and not generic):
            return None
    elif any(map(LASTING.within, levels)) and (named or any(map(ENDING.within, levels))):
        named = 2
    elif not all(_YES.covers(level) or _NO.covers(level) or level.isdecimal() for level in levels):
        named = 2 if named and any(map(ENDING.within, levels)) else 0
    # An indicator of the top step of a short scale also marks the rows at the end.
    flags = named or (len(levels) == 2 and len(time.levels) > 2 * _MOST_OUTCOMES)
    marks_end = bool(piled and flags) and _level_at_end(column, time) is not None
    return _Status(stem, marks_end, named) if named or marks_end else None


def _is_status(name: str) -> bool:
    """By a word, or by its initial as in d2 and relapse.s."""
    return STATUS.ends(name) or re.fullmatch(r"[dD]\d?|.+[._][sd]", name) is not None


def _is_bare(name: str) -> bool:
    """Whether a status is not that of something else, as a marital status is."""
    kinds = (STATUS, CENSORING, ENDING, LASTING, DURATION, _FILLER)
    words = [re.sub("stat(us)?$", "", word) for word in words_of(name) if not word.isdecimal()]
    return all(any(kind.has(word) for kind in kinds) for word in words if word)


def _stem(name: str) -> str:
    """What a time or a status is of: 'pg' for both pgtime and pgstat, and '2' for both t2 and d2."""
    words = [word for word in words_of(name) if word not in ("t", "d", "s", "to") and not CENSORING.has(word)]
    stem = "".join(words)
    for part in ("time", "status", "stat", "event", "delta", "days", "weeks", "months", "years"):
        stem = stem.replace(part, "")
    return stem


def _shares_stem(status: str, time: str) -> bool:
    ours, theirs = _stem(status), _stem(time)
    shorter, longer = sorted((ours, theirs), key=len)
    if ours == theirs:
        return bool(ours)
    if len(shorter) >= 3 and not shorter.isdecimal():
        return shorter in longer
    # The initial of an event may stand for it, as in rtime and recur. Numbers pair t2 with d2, but not with z2.
    initial = len(theirs) == 1 and ours.startswith(theirs) and ENDING.ends(status)
    return initial or (bool(theirs) and ours.endswith(theirs) and (_is_status(status) or ENDING.ends(status)))


def _vouches(status: ColumnView, sign: _Status, time: ColumnView, *, alone: bool) -> bool:
    """Whether a status shows that the response is a time, though the response's name does not say so."""
    if sign.marks_end or (sign.shares_stem and sign.named):
        return True
    nameless = len(time.name) == 1 < len(status.name)
    return alone and (CENSORING.within(status.name) or nameless)


def _level_at_end(status: ColumnView, time: ColumnView) -> int | None:
    """The level of the rows that lasted until the study ended: nearly all have the longest time, and no others."""
    at_end = np.bincount(status.codes[(time.codes == len(time.levels) - 1) & (status.codes >= 0)], minlength=1)
    level = int(at_end.argmax())
    enough = at_end[level] >= max(_FEWEST_AT_END, 0.9 * status.sizes[level], 0.9 * at_end.sum())
    return level if enough else None


def _event(status: ColumnView, time: ColumnView) -> tuple[str, bool]:
    """The likeliest value to mean the event, and whether that is sure."""
    levels = [*map(level_name, status.levels)]
    lasting = [LASTING.within(level) or _NO.covers(level) or level == "0" for level in levels]
    if len(levels) > 2:
        early = [not lasting[at] and _shorter(status.codes == at, time) > -_CLEAR for at in range(len(levels))]
        likeliest = max(range(len(levels)), key=lambda at: (ENDING.within(levels[at]), early[at], status.sizes[at]))
        return levels[likeliest], False
    if (at_end := _level_at_end(status, time)) is not None:
        return levels[1 - at_end], True
    worded = [LASTING.within(level) - ENDING.within(level) for level in levels]
    if worded[0] != worded[1]:
        return levels[worded.index(min(worded))], True
    yes = 1 - lasting.index(True) if any(lasting) else levels.index(max(levels))
    shorter = _shorter(status.codes == yes, time)
    if LASTING.ends(status.name):
        return levels[1 - yes], shorter < _CLEAR
    if CENSORING.within(status.name):
        # Under this name, 1 marks the event in some tables and its absence in others. Censored times tend to be longer.
        event = yes if shorter > 0 else 1 - yes
        return levels[event], abs(shorter) > _CLEAR and status.codes[time.values.argmax()] != event
    # Some tables write 1 for alive. Its rows then clearly outlast the others, up to the longest time.
    if shorter < -1.5 * _CLEAR and status.codes[time.values.argmax()] == yes and not ENDING.within(status.name):
        return levels[1 - yes], False
    # Of 1 and 2, the event is 2 by R's convention, which the times must bear out.
    return levels[yes], any(lasting) or shorter > _CLEAR


def _shorter(marked: np.ndarray, time: ColumnView) -> float:
    """By how many standard errors the marked rows' times rank below the others'."""
    return float(-np.corrcoef(time.ranks, marked)[0, 1] * np.sqrt(len(marked) - 1))


def _refuse_late_entry(time: ColumnView, kind: DataKind, others: Sequence[ColumnView]) -> None:
    for start in others:
        timed = START.within(start.name) and start.numeric and len(start.levels) > 2 and start.present.min() >= 0
        if timed and np.mean(start.values <= time.values) > 0.98:
            raise LateEntryError(
                f"'{start.name}' and '{time.name}' look like start and stop times, with the status in "
                f"'{kind.column}'. A Cox model here takes one time for each subject, counted from zero: late entry "
                "and predictors that change over time are beyond its limits. If every row is at risk from zero, "
                f"pass --status '{kind.column}'. If '{time.name}' is no time to an event, pass --family gaussian.",
                kind,
            )


def _later_outcomes(time: ColumnView, status: ColumnView, others: Sequence[ColumnView]) -> list[str]:
    """Columns that are known only when follow-up ends: the cause of death, or another event's time and status."""
    times = [
        column.name
        for column in others
        if column.numeric and len(column.levels) > _MOST_OUTCOMES and np.mean(column.values == time.values) > 0.2
    ]
    return times + [
        column.name
        for column in others
        if column is not status
        and column.name not in times
        and 2 <= len(column.levels) <= min(2 * _MOST_OUTCOMES, len(time.values) / 10)
        and (status.is_constant_within(column) or any(_is_status_of(column, other) for other in times))
    ]


def _is_status_of(column: ColumnView, time: str) -> bool:
    named = _is_status(column.name) or ENDING.ends(column.name)
    return _shares_stem(column.name, time) or (named and _column_before(column) == time)
