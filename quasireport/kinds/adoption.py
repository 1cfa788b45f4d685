"""Adopting a kind, which is nothing more than filling in the options that the analyst could have given."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any, TypeVar

from quasireport.errors import InputError
from quasireport.kinds.kind import DataKind

Result = TypeVar("Result")


def adopting(
    kinds: Sequence[DataKind],
    options: Mapping[str, Any],
    run: Callable[[Mapping[str, Any], tuple[DataKind, ...]], Result],
) -> Result:
    """Call `run` with the options of the kinds that are certain, and with all the kinds, marked as adopted or not.

    A kind that cannot be fitted, as with the analyst's other options, is left unadopted, and fails the model.
    """
    errors = []
    for attempt in _attempts([kind for kind in kinds if _is_open(kind, options)]):
        if any(option not in options for kind in attempt for option in kind.accept):
            continue
        adopted = {(kind.kind, kind.column): replace(kind, adopted=True) for kind in attempt}
        try:
            return run(_filled(options, attempt), tuple(adopted.get((kind.kind, kind.column), kind) for kind in kinds))
        except InputError as error:
            errors.append(error)
    # The analyst's own options are at fault, unless the response is words, which nothing fits without adoption.
    raise errors[0 if any(kind.kind == "ordinal" for kind in kinds) else -1]


def _is_open(kind: DataKind, options: Mapping[str, Any]) -> bool:
    """Whoever names the standard errors, or a scale for the response, has an analysis in mind."""
    if kind.adopted or not kind.certain:
        return False
    if kind.of_rows:
        return options["covariance"] is None
    return not (options["robust"] or options.get("response_transform"))


def _attempts(kinds: list[DataKind]) -> Iterator[list[DataKind]]:
    """All the kinds; then with clustered errors for a random intercept; then the response's or the rows' alone."""
    outer = {"groups": next((kind.column for kind in kinds if "random" in kind.accept), None)}
    clustered = [replace(kind, accept=outer) if "random" in kind.accept else kind for kind in kinds]
    parts = ([kind for kind in clustered if kind.of_rows == of_rows] for of_rows in (False, True))
    attempts = [kinds, clustered, *filter(None, parts), []]
    return (attempt for at, attempt in enumerate(attempts) if attempt not in attempts[:at])


def _filled(options: Mapping[str, Any], kinds: Sequence[DataKind]) -> Mapping[str, Any]:
    filled = dict(options)
    for kind in kinds:
        for option, value in kind.accept.items():
            if option == "exclude":
                filled[option] = [*filled[option], *(name for name in value if name not in filled["keep"])]
            elif value:
                filled[option] = value
    return filled if kinds else options
