"""Jinja2 set up so that the analyst's files come first, and no value reaches the output unescaped."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from types import FunctionType
from typing import Any

import jinja2
from jinja2.sandbox import SandboxedEnvironment
from markupsafe import Markup

from quasireport.errors import InputError
from quasireport.language import Language

_TRUSTED = ("quasireport", "jinja2", "markupsafe")
_PLAIN = (str, int, float, tuple, list, dict)
_READS = frozenset(
    [
        "head",
        "tail",
        "items",
        "iterrows",
        "itertuples",
        "round",
        "tolist",
        "to_dict",
        "get",
        "min",
        "max",
        "mean",
        "median",
        "sum",
        "abs",
        "sort_values",
    ]
)


class _Sandbox(SandboxedEnvironment):
    """A study file may name a folder of templates, and both may come from a stranger.

    The library hides Python's insides. Tables and paths could still write files or evaluate text, so of other
    libraries' methods only a few that read are allowed.
    """

    def is_safe_callable(self, obj: Any) -> bool:
        owner = getattr(obj, "__self__", obj)
        home = owner.__module__ if isinstance(owner, FunctionType | type) else type(owner).__module__
        ours = home.partition(".")[0] in _TRUSTED or obj is dict or isinstance(owner, _PLAIN)
        return (ours or getattr(obj, "__name__", "") in _READS) and super().is_safe_callable(obj)


def environment(folder: Path | None, t: Language, finalize: Callable[[object], Markup]) -> jinja2.Environment:
    built_in = jinja2.PackageLoader("quasireport.templates", "")
    loaders = [jinja2.FileSystemLoader(folder, encoding="utf-8-sig")] if folder else []
    templates = (_Sandbox if folder else jinja2.Environment)(
        # The prefix lets an override include the file that it replaces.
        loader=jinja2.ChoiceLoader([jinja2.PrefixLoader({"built-in": built_in}), *loaders, built_in]),
        autoescape=True,
        finalize=finalize,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    templates.filters["plain"] = lambda value: str(t.show(value))
    return templates


@contextmanager
def naming_faults(folder: Path | None) -> Iterator[None]:
    """A fault in a template is the analyst's to mend only if there are templates of theirs."""
    try:
        yield
    except (jinja2.TemplateError, UnicodeDecodeError) as error:
        if folder is None:
            raise
        place = f" ({error.name}, line {error.lineno})" if isinstance(error, jinja2.TemplateSyntaxError) else ""
        raise InputError(
            f"A template in '{folder}' cannot be used{place}: {type(error).__name__}: {error}. Correct or remove it."
        ) from error
