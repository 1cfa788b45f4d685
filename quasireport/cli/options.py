"""The flags, made from the declared options."""

import inspect
from collections.abc import Callable, Mapping, Sequence
from typing import Annotated, Any, get_origin

import typer

from quasireport import options
from quasireport.errors import InputError
from quasireport.options import declared
from quasireport.options.checking import alternatives
from quasireport.options.columns import BY_COLUMN

Flags = dict[str, Any]

_DECLARED = declared(options.StudyOptions)
_FLAGS = _DECLARED | {f"column_{key}": option for key, option in BY_COLUMN.items()}
# A flag is shown in the first panel that has it.
_PANELS = {
    "Columns": [*declared(options.VariableOptions), "exclude", "categorical", *(f"column_{key}" for key in BY_COLUMN)],
    "Rows and derived columns": [*declared(options.PreparationOptions)],
    "Fitting": [*declared(options.FitOptions)],
    "Searching and choosing": [*declared(options.CompareOptions), "pick", "review"],
    "Reading the file": [*declared(options.ReadingOptions)],
    "Resampling": [*declared(options.AssessOptions), *declared(options.ResamplingOptions)],
    "Document": [*declared(options.DocumentOptions)],
    "Options": [*_FLAGS],
}


def with_flags(*wanted: Any, without: Sequence[str] = ()) -> Callable[[Callable[..., None]], Callable[..., None]]:
    """Show Typer the flags of these groups and single options, in place of a command's **flags."""
    names = {name for item in wanted for name in ([item] if isinstance(item, str) else declared(item))}
    if "columns" in names:
        # A formula itself says how each column is transformed and coded.
        names |= {f"column_{key}" for key in (BY_COLUMN if "transforms" in names else ("label", "unit"))}
    added: dict[str, inspect.Parameter] = {}
    for panel, members in _PANELS.items():
        added |= {name: _flag(name, panel) for name in members if name in names - {"columns", *without, *added}}

    def decorate(command: Callable[..., None]) -> Callable[..., None]:
        own = [p for p in inspect.signature(command).parameters.values() if p.kind is not p.VAR_KEYWORD]
        command.__signature__ = inspect.Signature([*own, *added.values()])  # type: ignore[attr-defined]
        command.__annotations__ = {parameter.name: parameter.annotation for parameter in (*own, *added.values())}
        return command

    return decorate


def _flag(name: str, panel: str) -> inspect.Parameter:
    option, dashed = _FLAGS[name], name.replace("_", "-")
    kind = alternatives(option.hint)[0]
    kind = list[str] if get_origin(kind) in (Sequence, Mapping) else kind
    values = option.choices or option.examples

    def complete(incomplete: str) -> list[str]:
        return [value for value in values if value.startswith(incomplete)]

    flag = typer.Option(
        *(option.flag or (f"--{dashed}/--no-{dashed}" if kind is bool else f"--{dashed}")).split(),
        metavar=option.metavar or "|".join(option.choices) or None,
        help=option.described,
        rich_help_panel=panel,
        show_default=False,
        autocompletion=complete if values else None,
    )
    hint = Annotated[kind | None, flag]  # type: ignore[valid-type]
    return inspect.Parameter(name, inspect.Parameter.KEYWORD_ONLY, default=None, annotation=hint)


def study_options(flags: Flags) -> Flags:
    """The flags that were given, as a study's keys, but for those that `column_options` reads."""
    return {name: value for name, value in flags.items() if value not in (None, []) and not _is_for_a_column(name)}


def column_options(flags: Flags, is_column: Callable[[str], bool]) -> Flags:
    """The flags written COL=VALUE. Either side may hold the sign too, so they wait until the columns are known."""
    given: Flags = {
        name: dict(_pair(text, is_column) for text in texts)
        for name, texts in flags.items()
        if texts and _is_for_a_column(name)
    }
    columns: dict[str, dict[str, Any]] = {}
    for key in BY_COLUMN:
        for name, value in given.pop(f"column_{key}", {}).items():
            columns.setdefault(name, {})[key] = _number(name, value) if key == "shift" else value
    return given | {"columns": columns}


def _is_for_a_column(name: str) -> bool:
    return get_origin(alternatives(_FLAGS[name].hint)[0]) is Mapping


def _pair(text: str, is_column: Callable[[str], bool]) -> tuple[str, str]:
    """Split after the longest name of a column, or else at the first sign."""
    splits = [(text[:at], text[at + 1 :]) for at, sign in enumerate(text) if sign == "=" and at]
    if not splits:
        raise InputError(f"'{text}' does not say which column it is for. Write COL={text.removeprefix('=')}.")
    return next((split for split in reversed(splits) if is_column(split[0])), splits[0])


def _number(name: str, text: str) -> float:
    try:
        return float(text.replace("−", "-"))
    except ValueError:
        raise InputError(f"The shift of '{name}' must be a number such as 1 or 0.5, not '{text}'.") from None
