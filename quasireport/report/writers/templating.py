"""Rendering a template so that no value reaches the output unescaped."""

from collections import Counter
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

import jinja2
from markupsafe import Markup

from quasireport.errors import InputError
from quasireport.report.content.mathematics import Atom, Group, Math
from quasireport.report.language import Language, Span


def render(
    template: str,
    context: Mapping[str, Any],
    *,
    folder: Path | None,
    span: Callable[[Span], str],
    math: Callable[[Math], str] = str,
) -> str:
    """`span` and `math` turn text and mathematics into the format's markup. Files in `folder` come first."""
    t: Language = context["t"]

    def finalize(value: object) -> Markup:
        if isinstance(value, Markup | jinja2.Undefined):
            return Markup(value)
        if isinstance(value, Atom | Group):
            return Markup(math(value))
        return Markup("".join(map(span, t.show(value).spans)))

    built_in = jinja2.PackageLoader("quasireport.templates", "")
    loaders = [jinja2.FileSystemLoader(folder, encoding="utf-8-sig")] if folder else []
    environment = jinja2.Environment(
        # The prefix lets an override include the file that it replaces.
        loader=jinja2.ChoiceLoader([jinja2.PrefixLoader({"built-in": built_in}), *loaders, built_in]),
        autoescape=True,
        finalize=finalize,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    counts: Counter[str] = Counter()

    def count(kind: str) -> int:
        counts[kind] += 1
        return counts[kind]

    def verbatim(name: str) -> Markup:
        """A style sheet or a script, which is not itself a template."""
        return Markup(environment.loader.get_source(environment, name)[0])  # type: ignore[union-attr]

    environment.globals.update(context, count=count, verbatim=verbatim)
    environment.filters["plain"] = lambda value: str(t.show(value))
    try:
        return environment.get_template(template).render()
    except (jinja2.TemplateError, UnicodeDecodeError) as error:
        if folder is None:
            raise
        place = f" ({error.name}, line {error.lineno})" if isinstance(error, jinja2.TemplateSyntaxError) else ""
        raise InputError(
            f"A template in '{folder}' cannot be used{place}: {type(error).__name__}: {error}. Correct or remove it."
        ) from error
