"""R's ways of writing an option within a formula, such as Surv(time, status), as a plain formula and that option."""

import re
from collections.abc import Callable, Sequence
from typing import Any

from quasireport.errors import InputError
from quasireport.expressions.grammar import shortened
from quasireport.sample.deriving import with_definitions

Spelled = tuple[str, dict[str, Any]]

_NAME = r"""`[^`]+`|Q\((?:'[^']+'|"[^"]+")\)|[\w.]+"""
_ARGUMENT = re.compile(r"""(?:`[^`]*`|'[^']*'|"[^"]*"|\([^()]*\)|[^,])+""")
_STATUS = re.compile(rf"(?:event\s*=\s*)?({_NAME})(?:\s*==\s*(.+))?")
_TERMS = {"strata": "matched", "cluster": "groups"}


def _column(name: str) -> str:
    return name[3:-2] if name.startswith("Q(") else name.strip("`")


def _survival(text: str) -> Spelled:
    if not (found := re.match(r"\s*Surv\(([^~]*)\)\s*~", text)):
        return text, {}
    time, *others = (argument.strip() for argument in _ARGUMENT.findall(found[1]) or [""])
    if len(others) != 1 or not (status := _STATUS.fullmatch(others[0])) or re.search(r"\bstrata\(", text):
        raise InputError(
            f"'{shortened(text)}' must start like Surv(time, status) or Surv(time, status == 2). A Cox model here has "
            "one time for each subject, counted from zero, and one baseline: start and stop times, intervals and "
            "strata are beyond its limits."
        )
    left = time if re.fullmatch(_NAME, time) else f"I({time})"
    event = {"event": status[2].strip("'\"")} if status[2] else {}
    return f"{left} ~{text[found.end() :]}", {"status": _column(status[1]), **event}


def _trials(text: str) -> Spelled:
    """Events that are no column are derived, under their own text."""
    if not (found := re.match(r"\s*cbind\(([^~]*)\)\s*~", text)):
        return text, {}
    events, *others = (argument.strip() for argument in _ARGUMENT.findall(found[1]) or [""])
    if len(others) != 1:
        raise InputError(f"'{shortened(text)}' must start like cbind(events, others), with two counts.")
    total = re.fullmatch(rf"({_NAME})\s*-\s*{re.escape(events)}", others[0])
    options = {"trials": _column(total[1]) if total else f"{events} + {others[0]}"}
    if re.fullmatch(_NAME, events):
        return f"{events} ~{text[found.end() :]}", options
    return f"Q({events!r}) ~{text[found.end() :]}", options | {"derive": {events: events}}


def _sets(text: str) -> Spelled:
    options = {}
    for function, option in _TERMS.items():
        text, spaced = text.rstrip(), rf"\s*{function}\(\s*({_NAME})\s*\)"
        if found := re.search(rf"\+{spaced}\s*(?=\+|$)|(?<=~){spaced}\s*\+", text):
            text, options[option] = text[: found.start()] + text[found.end() :], _column(found[1] or found[2])
    return text.rstrip(), options


_SPELLINGS: tuple[Callable[[str], Spelled], ...] = (_survival, _trials, _sets)


def spelled_options(formulas: Sequence[Any], options: Any) -> tuple[list[Any], Any]:
    """The formulas without those spellings, and the options with what they say. What one says holds for all."""
    plain = []
    for text in formulas:
        for spelling in _SPELLINGS if isinstance(text, str) else ():
            text, said = spelling(text)
            if "derive" in said:
                options = with_definitions(options, said.pop("derive"))
            for option, value in said.items():
                if options[option] is not None and str(options[option]) != value:
                    raise InputError(
                        f"A formula gives --{option} as '{value}', and it is also '{options[option]}'. Drop one."
                    )
            options = options | said
        plain.append(text)
    return plain, options
