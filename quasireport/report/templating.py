"""Jinja2 set up so that the analyst's files come first, and no value reaches the output unescaped."""

from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import jinja2
from jinja2.sandbox import SandboxedEnvironment
from markupsafe import Markup

from quasireport.errors import InputError
from quasireport.language import Language
from quasireport.report.plain import original, plain


def environment(
    folder: Path | None, t: Language, finalize: Callable[[object], Markup], variables: Mapping[str, Any]
) -> jinja2.Environment:
    built_in = jinja2.PackageLoader("quasireport.templates", "")
    loaders = [jinja2.FileSystemLoader(folder, encoding="utf-8-sig")] if folder else []
    templates = (SandboxedEnvironment if folder else jinja2.Environment)(
        # The prefix lets an override include the file that it replaces.
        loader=jinja2.ChoiceLoader([jinja2.PrefixLoader({"built-in": built_in}), *loaders, built_in]),
        autoescape=True,
        finalize=lambda value: finalize(original(value)),
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    templates.filters["plain"] = lambda value: str(t.show(original(value)))
    templates.globals.update(handed(folder, dict(variables)))
    return templates


def handed(folder: Path | None, value: Any) -> Any:
    """Beside an analyst's templates, every template gets plain data."""
    return plain(value) if folder else value


@contextmanager
def naming_faults(folder: Path | None) -> Iterator[None]:
    """A fault in a template is the analyst's to mend only if there are templates of theirs."""
    try:
        yield
    except (jinja2.TemplateError, UnicodeDecodeError, TypeError, LookupError, ArithmeticError) as error:
        if folder is None:
            raise
        place = f" ({error.name}, line {error.lineno})" if isinstance(error, jinja2.TemplateSyntaxError) else ""
        raise InputError(
            f"A template in '{folder}' cannot be used{place}: {type(error).__name__}: {error}. Correct or remove it."
        ) from error
