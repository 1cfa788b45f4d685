"""Jinja2 set up so that the analyst's files come first, and no value reaches the output unescaped."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

import jinja2
from markupsafe import Markup

from quasireport.errors import InputError
from quasireport.language import Language


def environment(folder: Path | None, t: Language, finalize: Callable[[object], Markup]) -> jinja2.Environment:
    built_in = jinja2.PackageLoader("quasireport.templates", "")
    loaders = [jinja2.FileSystemLoader(folder, encoding="utf-8-sig")] if folder else []
    templates = jinja2.Environment(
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
