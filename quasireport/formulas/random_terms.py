"""The random effects of a formula, in lme4's notation. patsy does not know them, so they are taken out first."""

import ast
import re
from itertools import pairwise

from quasireport.errors import InputError
from quasireport.sample import Table
from quasireport.sample.groupings import RandomTerm

_QUOTED = r"""'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*\""""
_NAME = re.compile(rf"(?:C\(\s*)?(?:Q\(\s*({_QUOTED})\s*\)|([^\W\d][\w.]*))\)?")
_SIDE = r"(?:[^()|]|\([^()]*\))*"
_TERM = re.compile(rf"[~+]\s*\(({_SIDE})(\|\|?)((?:[\w.\s:/]|[CQ]\(['\"\w\s]*\))*)\)\s*(?=[-+]|$)")


def split_random_terms(text: str, table: Table) -> tuple[str, tuple[RandomTerm, ...]]:
    """The formula's fixed part, and its terms such as (1 | g), (x | g) and (1 | a/b)."""
    masked = re.sub(_QUOTED, lambda found: f"'{'_' * (len(found[0]) - 2)}'", text)
    terms: list[RandomTerm] = []
    for found in reversed(list(_TERM.finditer(masked))):
        if masked.count("(", 0, found.start()) > masked.count(")", 0, found.start()):
            continue  # within a call, | means "or"
        term = text[found.start() + 1 : found.end()].strip()
        slopes = [part for part in _split(masked, found.span(1), "+") if text[slice(*part)].strip() != "1"]
        if found[2] == "||" or re.search(r"(^|\+)\s*0\s*(\+|$)|-\s*1", found[1]):
            raise InputError(f"In {term}, a random slope needs its intercept, correlated with it. Write (x | g).")
        names = tuple(_column(text[slice(*part)], table, term) for part in slopes)
        columns: tuple[str, ...] = ()
        for nested in _split(masked, found.span(3), "/"):
            columns += tuple(_column(text[slice(*part)], table, term) for part in _split(masked, nested, ":"))
            terms.append(RandomTerm(columns, names))
        text = text[: found.start()] + ("~ 1 " if text[found.start()] == "~" else "") + text[found.end() :]
    return text.strip(), tuple(terms)


def _split(masked: str, span: tuple[int, int], sign: str) -> list[tuple[int, int]]:
    edges = [span[0] - 1, *(at for at in range(*span) if masked[at] == sign), span[1]]
    return [(start + 1, stop) for start, stop in pairwise(edges)]


def _column(text: str, table: Table, term: str) -> str:
    if not (found := _NAME.fullmatch(text.strip())):
        raise InputError(f"In {term}, '{text.strip()}' must be the name of a column. Make it one with --derive.")
    return table.find(ast.literal_eval(found[1]) if found[1] else found[2])
