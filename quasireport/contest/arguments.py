"""The command-line arguments that put one of a contest's models under review."""

import math
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

from quasireport.models.choice import Rule
from quasireport.models.model import Model
from quasireport.options import ContestOptions, StudyOptions, changed, declared
from quasireport.options.columns import BY_COLUMN
from quasireport.terms.spelling import Speller

if TYPE_CHECKING:
    from quasireport.contest.contest import Contest

_RULES = ("max_nonlinearity", "criterion", "max_terms", "terms")
_NOT_REPEATED = (*_RULES, "screen", "progress", "columns")


def options_of(rule: Rule) -> dict[str, Any]:
    return {name: value for name in _RULES if (value := getattr(rule, name)) is not None}


def arguments_for(contest: "Contest", choosing: Mapping[str, Any]) -> list[str]:
    """To follow the table and the response. `choosing` has the options that tell one model from the others."""
    sample = contest.sample
    options = {
        "predictors": contest.procedures.request.predictors,
        **(sample.reading.options if sample.reading else {}),
    }
    options |= changed(ContestOptions, contest.options)
    options = {name: value for name, value in options.items() if name in declared(StudyOptions)}
    for key in ("reference", "transform", "transforms", "shift"):
        given = {name: getattr(column, key) for name, column in sample.options.items()}
        options[f"column_{key}"] = {n: v for n, v in given.items() if v is not None and (v or key == "reference")}
    own = _same_sample(contest, by_paper=bool(choosing.keys() & {"max_nonlinearity", "criterion"})) | dict(choosing)
    shared = {name: value for name, value in options.items() if name not in (*_NOT_REPEATED, *own)}
    return [word for name, value in (shared | own).items() for word in _words(name, value)]


def _same_sample(contest: "Contest", *, by_paper: bool) -> dict[str, Any]:
    """The recommendation chooses its family and the predictors that are worth their gaps. The paper's rules do not.

    So a rule of the other kind than the contest's own is told what the contest had.
    """
    sample, options, procedures = contest.sample, contest.options, contest.procedures
    if not procedures.rule().recommends:
        complete = [f"notna({Speller(sample).column(name)})" for name in sample.gaps if name in sample.predictors]
        return {} if by_paper else {"family": procedures.family.name, "where": [*options["where"], *complete]}
    if not by_paper:
        return {}
    dropped = [entry.column for entry in sample.left_out if entry.reason == "dispensable"]
    own = {"exclude": [*options["exclude"], *dropped]} if dropped else {}
    return own | ({"family": procedures.family.name} if not procedures.family.additive_errors else {})


def _words(name: str, value: Any) -> list[str]:
    option, dashed = declared(StudyOptions).get(name) or BY_COLUMN[name.removeprefix("column_")], name.replace("_", "-")
    flag = option.flag.split()[0] if option.flag else f"--{dashed}"
    if value is None or isinstance(value, bool):
        return [] if value is None else [flag if value else f"--no-{dashed}"]
    if isinstance(value, Mapping):
        value = [f"{key}={_text(each)}" for key, each in value.items()]
    return [word for each in (value if isinstance(value, list | tuple) else [value]) for word in (flag, _text(each))]


def _text(value: Any) -> str:
    """A transform that is a Python function has no flag, so only its name can be shown."""
    if isinstance(value, list | tuple):
        return ",".join(map(_text, value))
    return str(getattr(value, "name", None) or getattr(value, "__name__", value))


def ceiling_between(own: float, following: float) -> float:
    """The δ with the fewest digits that admits a model of the front, and not the one that follows it."""
    ceilings = (math.ceil((own - 1e-10) * 10**digits) / 10**digits for digits in range(1, 12))
    return next((ceiling for ceiling in ceilings if ceiling < following - 1e-8), own)


def picks_of(contest: "Contest", model: Model) -> dict[str, str]:
    """For `--pick`. A factor that stays is not named."""
    kept = {factor.name for factor in model.design.factors}
    terms = [column.term for column in model.design.coefficients if column.term]
    return {
        name: " + ".join(term.name for term in terms if term.variable == name) or "none"
        for name in contest.sample.predictors
        if name not in kept
    }
