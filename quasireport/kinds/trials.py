"""Events out of trials: a count that is never above another column."""

from collections.abc import Sequence

import numpy as np

from quasireport.arrays import Floats
from quasireport.kinds.columns import ColumnView
from quasireport.kinds.kind import DataKind, in_expression
from quasireport.kinds.words import DURATION, MONEY, OPPOSITES, SIZE, SUCCESSES, TRIALS, Vocabulary, words_of

# If the two columns were unrelated, so many rows would be expected to break the bound.
_BINDING = 5.0
_FILLER = Vocabulary("n no num(ber)? of at count")


def find_trials(events: ColumnView, others: Sequence[ColumnView]) -> DataKind | None:
    if not events.counts or len(events.levels) < 3 or MONEY.within(events.name) or _is_duration(events.name):
        return None
    counts = [column for column in others if column.counts and column.present.max() > 1]
    bounds = [column for column in counts if not (events.values > column.values).any()]
    support = {column: _support(events, column) for column in bounds if 2 * len(column.present) > len(events.values)}
    # Of several bounds with equal support, the tightest is the number of trials.
    best = max(support, key=lambda column: (support[column], -column.present.mean()), default=None)
    if best is not None and support[best]:
        accept = {"trials": best.name, "exclude": _restatements(events, best.values, others, best)}
        return DataKind("trials", best.name, support[best] > 1, accept)
    for failures in counts:
        if _are_opposites(events.name, failures.name):
            restated = _restatements(events, events.values + failures.values, others, failures)
            total = " + ".join(map(in_expression, (events.name, failures.name)))
            return DataKind("trials", failures.name, True, {"trials": total, "exclude": [failures.name, *restated]})
    return None


def _is_duration(name: str) -> bool:
    return DURATION.within(name) and not SUCCESSES.within(name)


def _support(events: ColumnView, trials: ColumnView) -> int:
    """2 if the bound is surely a number of trials, 1 if it may be, and 0 if it is just a larger number."""
    y, n = events.values[trials.codes >= 0], trials.present
    if _is_duration(trials.name) or MONEY.within(trials.name) or np.mean(y == n) > 0.9:
        return 0
    binds = (len(y) - np.searchsorted(np.sort(y), n, side="right")).sum() / len(y) >= _BINDING
    reached, from_zero = np.mean((y == n) & (n > 0)), y.min() == 0
    counted = SUCCESSES.within(events.name)
    if _is_only(TRIALS, trials.name):
        return 2 if counted or (reached and (binds or from_zero)) else int(binds or from_zero or reached > 0)
    if TRIALS.within(trials.name) or _is_only(SIZE, trials.name):
        if counted and (y.sum() > 0.05 * n.sum() or binds):
            return 2 if len(events.name) > 1 or binds or reached else 1
        return int(binds and reached > 0 and from_zero)
    # With no name to go by, the shares must fill the range from none to all, as those of a part of a sum seldom do.
    fills = min(reached, np.mean(y == 0)) >= 0.02 and np.mean((y > 0) & (y < n)) > 0.3
    return int(binds and fills and n.min() > 0 and np.median(n) >= 5)


def _is_only(kind: Vocabulary, name: str) -> bool:
    """Whether a name has such a word, and beside it only words like 'number of'."""
    return kind.within(name) and all(kind.has(word) or _FILLER.has(word) for word in words_of(name))


def _are_opposites(one: str, other: str) -> bool:
    """Whether two names differ only in words such as 'accepted' and 'declined'."""
    ours, theirs = (set(words_of(name)) for name in (one, other))
    ours, theirs = ours - theirs, theirs - ours
    if len(ours) != 1 or len(theirs) != 1:
        return not ours and bool(theirs) and theirs <= {"not", "non"}
    (first,), (second,) = ours, theirs
    return second in {prefix + first for prefix in ("un", "non", "not", "dis", "in")} or any(
        (a.has(first) and b.has(second)) or (b.has(first) and a.has(second)) for a, b in OPPOSITES
    )


def _restatements(events: ColumnView, trials: Floats, others: Sequence[ColumnView], key: ColumnView) -> list[str]:
    """The columns that would give the answer away: the total, the failures, or either share, perhaps rounded."""
    share = events.values / np.where(trials > 0, trials, np.nan)
    exact = [(trials, 0.0), (trials - events.values, 0.0)]
    rounded = [(unit * part, 0.0051 * unit) for part in (share, 1 - share) for unit in (1, 100)]
    return [
        column.name
        for column in others
        if column is not key and column.numeric and len(column.levels) > 2
        if any(not (np.abs(column.values - values) > leeway).any() for values, leeway in exact + rounded)
    ]
