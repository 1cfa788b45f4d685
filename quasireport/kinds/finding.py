"""Looking a table over, before any model is fitted."""

from collections.abc import Collection
from typing import NamedTuple

from quasireport.kinds.censoring import find_censoring
from quasireport.kinds.codes import find_codes
from quasireport.kinds.columns import read_columns
from quasireport.kinds.dependence import find_groups, find_matched, find_series
from quasireport.kinds.kind import Kind
from quasireport.kinds.responses import find_amount, find_ordinal, find_proportion
from quasireport.kinds.trials import find_trials
from quasireport.sample import Table


class Seen(NamedTuple):
    kinds: tuple[Kind, ...] = ()
    labels: tuple[str, ...] = ()


def find_kinds(table: Table, response: str, ignored: Collection[str] = ()) -> Seen:
    y, others = read_columns(table, response, ignored)
    if len(y.levels) < 2:
        return Seen()
    outcome = (
        find_censoring(y, others) or find_trials(y, others) or find_ordinal(y) or find_proportion(y) or find_amount(y)
    )
    others = [column for column in others if not outcome or column.name != outcome.column]
    codes = find_codes(y, others)
    matched = find_matched(y, codes)
    rows = [matched] if matched else find_groups(codes, measured=True) or [find_series(others)]
    return Seen(tuple(kind for kind in (outcome, *rows) if kind), tuple(code.name for code in codes if code.is_label))
