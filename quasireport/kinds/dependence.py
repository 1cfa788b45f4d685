"""Rows that are not independent: matched sets and groups."""

from collections.abc import Sequence

import numpy as np

from quasireport.kinds.agreement import agreement
from quasireport.kinds.codes import MOST_FACTOR_LEVELS, Code
from quasireport.kinds.columns import ColumnView
from quasireport.kinds.kind import DataKind
from quasireport.kinds.words import CALENDAR

_FEWEST_SETS = 12
# Clustered errors need more groups than a variance does.
_FEWEST_CLUSTERS = 20


def find_matched(response: ColumnView, codes: Sequence[Code]) -> DataKind | None:
    """Sets that each hold the same number of cases. By chance, at most half of them would."""
    if len(response.levels) != 2:
        return None
    for code in sorted(codes, key=lambda code: -code.count):
        sets, sizes = code.column.codes, code.column.sizes
        if code.count < _FEWEST_SETS or code.mean_size < 1.8 or CALENDAR.within(code.name):
            continue
        cases = np.bincount(sets[(sets >= 0) & (response.codes == response.sizes.argmin())], minlength=code.count)
        usual = np.bincount(cases).argmax()
        if np.mean((cases == usual) & (cases > 0) & (cases < sizes)) >= 0.9:
            return DataKind("matched", code.name, True, {"matched": code.name})
    return None


def find_groups(codes: Sequence[Code], *, measured: bool) -> list[DataKind]:
    """The main groups, with any that are nested in them or around them; then any that cross them, which stay in doubt.

    A `measured` response gets a random intercept for each level, and any other gets clustered errors.
    """
    groups = [code for code in codes if code.is_group and _has_company(code)]
    if not groups:
        option = "random" if measured else "groups"
        return [DataKind("grouped", code.name, False, {option: code.name}) for code in codes if code.may_be_group][:1]
    # Of two crossed codes, one with few levels can stay a factor.
    main = max(groups, key=lambda code: (code.named, code.count >= 10, round(code.agreement.correlation, 2)))
    nested = [code for code in groups if code.count != main.count and _are_nested(code, main)]
    levels = sorted([main, *sorted(nested, key=lambda code: code.agreement.p)[:1]], key=lambda code: code.count)
    accept: dict[str, str | list[str]]
    if measured:
        plots = _whole_plots(main) if len(levels) == 1 else []
        accept = {"random": [f"{main.name}/{factor}" for factor in plots] or [code.name for code in levels]}
    else:
        levels = levels[levels[0].count < _FEWEST_CLUSTERS and len(levels) > 1 :]
        accept = {"groups": levels[0].name}
    crossed = [
        code
        for code in groups
        if code.count > MOST_FACTOR_LEVELS and code.named and code.agrees(1e-4, 0.05)
        if not any(_are_nested(code, level) for level in levels)
    ]
    return [DataKind("grouped", code.name, True, accept) for code in levels] + [
        DataKind("grouped", code.name, False, {"groups": code.name}) for code in crossed
    ]


def _whole_plots(blocks: Code) -> list[str]:
    """In a split plot, the factor whose levels were each given to one whole plot of every block."""
    found = {}
    for factor in blocks.covariates if blocks.balanced else ():
        if factor.numeric or not 2 <= len(factor.levels) <= blocks.mean_size / 2 or (factor.codes < 0).any():
            continue
        plots = np.where(blocks.column.codes < 0, -1, blocks.column.codes * len(factor.levels) + factor.codes)
        sizes = np.unique(plots, return_counts=True)[1]
        if len(sizes) == blocks.count * len(factor.levels) and sizes.min() == sizes.max():
            found[factor.name] = agreement(blocks.response, plots, blocks.covariates, within=blocks.column.codes).p
    return [name for name in sorted(found, key=found.__getitem__)[:1] if found[name] < 0.05 / len(found)]


def _has_company(code: Code) -> bool:
    """A factor that is the only predictor is what the analyst came to compare."""
    return code.column.numeric or bool(code.others)


def _are_nested(one: Code, other: Code) -> bool:
    return one.column.is_constant_within(other.column) or other.column.is_constant_within(one.column)
