"""How results show themselves in a notebook. They only ask here, and `api.notebook` registers the answers."""

from functools import singledispatch
from typing import Any


@singledispatch
def html(result: object) -> str | None:
    """None leaves the notebook to show plain text."""
    return None


@singledispatch
def figure(result: object, lang: str) -> Any:
    raise TypeError(f"There is no figure for {type(result).__name__}.")
