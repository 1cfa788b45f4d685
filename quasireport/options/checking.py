"""What a declaration says about an option, and how a call's keywords are held to it.

A group of options is a TypedDict whose fields are `Annotated[type, Option(...)]`.
"""

import functools
import inspect
import types
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import KW_ONLY, dataclass, replace
from typing import Any, TypeVar, cast, get_args, get_origin, get_type_hints

from quasireport.errors import InputError, unknown

Group = TypeVar("Group")
Function = TypeVar("Function", bound=Callable[..., Any])

_WORDS = {str: "text in quotes", int: "a whole number", float: "a number", bool: "true or false"}


@dataclass(frozen=True)
class Option:
    help: str
    metavar: str | None = None
    """What help shows after the flag. COL marks a column's name, and FILE or DIR a path."""
    _: KW_ONLY
    default: Any = None
    flag: str | None = None
    """Where it is not the name with dashes."""
    choices: tuple[str, ...] = ()
    """The only values allowed, in any letter case."""
    examples: tuple[str, ...] = ()
    """Some of the values allowed, for the shell to complete."""
    limits: tuple[float, float] | None = None
    hint: Any = None
    """The field's type, which `declared` fills in."""

    @property
    def described(self) -> str:
        """The help, with the default where that is a value to show."""
        shown = type(self.default) in (str, int, float)
        return f"{self.help} Default: {self.default}." if shown else self.help

    def check(self, name: str, value: Any) -> Any:
        """The value in its one form: a tuple for a list, a choice as it is declared, and None as the default."""
        return self.default if value is None else self._converted(name, value, self.hint)

    def _converted(self, name: str, value: Any, hint: Any) -> Any:
        if hint is Any:
            return value
        if getattr(value, "ndim", None) == 0:  # a NumPy scalar
            value = value.item()
        for kind in alternatives(hint):
            origin = get_origin(kind) or kind
            if origin is Sequence and not (isinstance(value, Mapping) and get_origin(get_args(hint)[-1]) is Mapping):
                several = isinstance(value, Iterable) and not isinstance(value, str | Mapping)
                return tuple(self._converted(name, item, get_args(kind)[0]) for item in (value if several else [value]))
            if origin is Mapping and isinstance(value, Mapping):
                return {key: self._converted(f"{name}.{key}", item, get_args(kind)[1]) for key, item in value.items()}
            if kind in (int, float):
                low, high = self.limits or (-float("inf"), float("inf"))
                if type(value) in (int, float) and low <= value <= high and (kind is float or value % 1 == 0):
                    return kind(value) if self.limits or kind is int else value
            elif kind is str and isinstance(value, str):
                return self._chosen(name, value)
            elif kind is str and self.metavar == "COL" and type(value) in (int, float):
                return str(value)
            elif isinstance(value, origin):
                return value
        wanted = _WORDS.get(alternatives(hint)[0], "a table of names and values")
        within = " from {:,} to {:,}".format(*self.limits) if self.limits else ""
        raise InputError(f"The option '{name}' must be {wanted}{within}, not {value!r}.")

    def _chosen(self, name: str, text: str) -> str:
        known = {choice.casefold(): choice for choice in (*self.choices, *self.examples)}
        found = known.get(text.casefold().replace("_", "-"))
        if found is None and self.choices:
            raise unknown(f"choice of {name} called", text, self.choices)
        return found or text


def alternatives(hint: Any) -> tuple[Any, ...]:
    """The members of a union. The first is the one that a flag takes."""
    return get_args(hint) if isinstance(hint, types.UnionType) else (hint,)


def declared(group: Any) -> dict[str, Option]:
    """The group's options by name."""
    return _read(group)


@functools.cache
def _read(group: Any) -> dict[str, Option]:
    hints = get_type_hints(group, include_extras=True)
    return {name: replace(get_args(hint)[1], hint=get_args(hint)[0]) for name, hint in hints.items()}


def default(group: Any, name: str) -> Any:
    return declared(group)[name].default


def checked(group: type[Group], given: Mapping[str, Any]) -> Group:
    """Every option of the group: those given, after their checks, and the defaults of the others."""
    options = declared(group)
    for name in given:
        if name not in options:
            raise unknown("option called", name, options)
    return cast(Group, {name: option.check(name, given.get(name)) for name, option in options.items()})


def only(group: type[Group], options: Mapping[str, Any]) -> Group:
    """Those of the options that belong to the group."""
    return cast(Group, {name: value for name, value in options.items() if name in declared(group)})


def changed(group: type[Group], options: Mapping[str, Any]) -> Group:
    """Those of the group's options that differ from their defaults."""
    return cast(Group, {n: options[n] for n, o in declared(group).items() if options.get(n, o.default) != o.default})


def takes(group: Any) -> Callable[[Function], Function]:
    """Spell a function's `**options` out for `inspect.signature` and `help`. Editors read the `Unpack` instead."""

    def spell_out(function: Function) -> Function:
        signature = inspect.signature(function)
        options = {name: option for name, option in declared(group).items() if name not in signature.parameters}
        own = [parameter for parameter in signature.parameters.values() if parameter.kind != parameter.VAR_KEYWORD]
        added = [
            inspect.Parameter(name, inspect.Parameter.KEYWORD_ONLY, default=option.default, annotation=option.hint)
            for name, option in options.items()
        ]
        function.__signature__ = signature.replace(parameters=[*own, *added])  # type: ignore[attr-defined]
        lines = [f"    {name}: {option.described}" for name, option in options.items()]
        function.__doc__ = "\n".join([inspect.cleandoc(function.__doc__ or ""), "", "Keyword Args:", *lines])
        return function

    return spell_out
