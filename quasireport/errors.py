"""The one exception for bad input, and the wording that its messages share."""

import difflib
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager

_LISTED = 12


class InputError(ValueError):
    """The data or the options cannot be used. The message names the cause and the remedy."""


@contextmanager
def prefixed(opening: str) -> Iterator[None]:
    """Start the message of any InputError with the file, option or formula that it is about."""
    try:
        yield
    except InputError as error:
        raise InputError(f"{opening} {error}") from error.__cause__


def quoted(names: Iterable[object]) -> str:
    """Names for a message, cut short when there are many."""
    texts = [f"'{name}'" for name in names]
    more = f" and {len(texts) - _LISTED} more" if len(texts) > _LISTED else ""
    return ", ".join(texts[:_LISTED]) + more


def first_few(numbers: Sequence[int], most: int) -> str:
    """Such as '3, 8, 21 and 40 more'."""
    more = f" and {len(numbers) - most:,} more" if len(numbers) > most else ""
    return ", ".join(map(str, numbers[:most])) + more


def unknown(what: str, name: object, known: Iterable[str]) -> InputError:
    """The error for a name that is not among the known ones, with the nearest as a suggestion."""
    folded = {choice.casefold(): choice for choice in known}
    wanted = str(name).casefold()
    near = difflib.get_close_matches(wanted, folded, n=1) or [key for key in folded if wanted in key]
    hint = f" Did you mean '{folded[near[0]]}'?" if near else ""
    return InputError(f"There is no {what} '{name}'.{hint} Choose from {quoted(folded.values())}.")


def missing_function(name: str) -> InputError:
    return InputError(
        f"The model uses the Python function '{name}', which a file cannot hold. "
        f"Load it with quasireport.load(path, functions={{'{name}': {name}}})."
    )
