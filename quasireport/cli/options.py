"""The flags, in groups that commands share. Each is named as its key in a study file."""

import functools
import inspect
from collections.abc import Callable
from typing import Annotated, Any

import typer

from quasireport.errors import InputError

Flags = dict[str, Any]


def _flag(panel: str, kind: Any, names: str, metavar: str | None, text: str, choices: str = "") -> Any:
    def complete(incomplete: str) -> list[str]:
        return [choice for choice in choices.split() if choice.startswith(incomplete)]

    option = typer.Option(
        *names.split(),
        metavar=metavar,
        help=text,
        rich_help_panel=panel,
        show_default=False,
        autocompletion=complete if choices else None,
    )
    return Annotated[kind | None, option]


_file = functools.partial(_flag, "Reading the file")
_columns = functools.partial(_flag, "Columns")
_model = functools.partial(_flag, "Fitting")
_choice = functools.partial(_flag, "Searching and choosing")
_trust = functools.partial(_flag, "Resampling")
_document = functools.partial(_flag, "Document")
_many = list[str]

READING: Flags = {
    "sheet": _file(str, "--sheet", "NAME", "A workbook's sheet, by name or by number from 1."),
    "na": _file(_many, "--na", "TEXT", "Another marker of a missing value, as in --na=-200. Repeat it."),
    "encoding": _file(str, "--encoding", "NAME", "The text encoding, if it is detected wrongly."),
    "separator": _file(str, "--separator", "CHAR", "What separates the cells, if it is detected wrongly."),
    "decimal": _file(str, "--decimal", "CHAR", "The decimal mark: . or ,"),
    "header_row": _file(int, "--header-row", "N", "The line that holds the names, from 1."),
}
VARIABLES: Flags = {
    "response": _columns(str, "-y --response", "COL", "The column to explain."),
    "predictors": _columns(_many, "-x --predictor", "COL", "A predictor. Repeat it. Default: every usable column."),
    "exclude": _columns(_many, "--exclude", "COL", "A column that is not a predictor."),
    "categorical": _columns(_many, "--categorical", "COL", "Treat a column as a factor."),
    "reference": _columns(_many, "--reference", "COL=LEVEL", "A factor's reference level."),
    "transform": _columns(_many, "--force", "COL=NAME", "The one transform that a column must take."),
    "allowed": _columns(_many, "--allow", "COL=LIST", "The transforms that a column may take."),
    "shift": _columns(_many, "--shift", "COL=N", "Add N to a column before transforming it."),
    "response_transform": _columns(str, "--response-transform", "NAME", "Model ln, sqrt or a power of y.", "ln sqrt"),
}
FITTING: Flags = {
    "label": _columns(_many, "--label", "COL=TEXT", "What the document calls a column."),
    "unit": _columns(_many, "--unit", "COL=TEXT", "A column's unit."),
    "weights": _model(str, "--weights", "COL", "Weights for weighted least squares."),
    "covariance": _model(str, "--covariance", "KIND", "Standard errors: nonrobust, HC3 or HAC.", "nonrobust HC3 HAC"),
    "lags": _model(int, "--lags", "N", "Lags of the HAC standard errors."),
    "robust": _model(str, "--robust", "mm|huber", "Resist outliers.", "mm huber"),
}
CHOOSING: Flags = {
    "transforms": _choice(
        _many,
        "--transforms",
        "NAME",
        "standard (default), powers, paper, or a list such as x,sqrt,ln,x^1.5.",
        "standard powers paper",
    ),
    "max_nonlinearity": _choice(float, "--max-nonlinearity", "D", "Choose the best model under this ceiling."),
    "screen": _choice(bool, "--screen/--no-screen", None, "Discard terms above the ceiling before searching."),
    "criterion": _choice(
        str,
        "--criterion",
        "NAME",
        "Choose by r2, or by adj-r2, aic, aicc or bic, which may drop predictors.",
        "r2 adj-r2 aic aicc bic",
    ),
    "keep": _choice(_many, "--keep", "COL", "A predictor that the criterion may not drop."),
    "pick": _choice(_many, "--pick", "COL=NAME", "Your own pick of a transform. 'none' drops the predictor."),
    "two_terms": _choice(bool, "--two-terms/--no-two-terms", None, "Allow two terms where they do clearly better."),
    "challengers": _choice(_many, "--challenger", "FORMULA", "A formula to compare on the same rows."),
    "budget": _choice(int, "--budget", "NODES", "The most work that one search may do."),
    "progress": _choice(bool, "--progress/--no-progress", None, "Show the progress of long jobs."),
}
RESAMPLING: Flags = {
    "quick": _trust(bool, "--quick/--no-quick", None, "Skip the bootstrap and cross-validation."),
    "draws": _trust(int, "--draws", "N", "Bootstrap draws. Default: 200."),
    "folds": _trust(int, "--folds", "N", "Cross-validation folds. Default: 10."),
    "groups": _trust(str, "--groups", "COL", "Keep each group's rows together."),
    "time": _trust(str, "--time", "COL", "Predict later rows from earlier ones."),
    "workers": _trust(int, "--workers", "N", "Parallel workers. Results do not depend on it."),
}
LANGUAGE_AND_SEED: Flags = {
    "lang": _document(str, "--lang", "en|ru|ja", "The document's language.", "en ru ja"),
    "seed": _trust(int, "--seed", "N", "The resampling seed. It is fixed by default."),
}
DOCUMENT: Flags = {
    "title": _document(str, "--title", "TEXT", "The title."),
    "purpose": _document(str, "--purpose", "TEXT", "What the model is for."),
    "notes": _document(str, "--notes", "TEXT", "Your notes for the reviewer."),
    "override_reason": _document(str, "--override-reason", "TEXT", "Why you set the recommendation aside."),
    "author": _document(str, "--author", "NAME", "The name on the author's line."),
    "reviewer": _document(str, "--reviewer", "NAME", "The name on the reviewer's line."),
    "date": _document(str, "--date", "YYYY-MM-DD", "Fix the date, so that a rerun gives the same bytes."),
    "paper": _document(str, "--paper", "a4|letter", "The PDF's paper size.", "a4 letter"),
    "sections": _document(_many, "--sections", "LIST", "The sections to include, separated by commas."),
    "templates": _document(str, "--templates", "DIR", "A folder of templates that override the built-in ones."),
}
OUTPUT: Flags = {
    "output": _flag("Options", _many, "-o --output", "FILE", "Write .html, .pdf, .xlsx or .json. Repeat it.")
}

_PER_COLUMN = {"reference": "reference", "transform": "transform", "allowed": "transforms"}
_PER_COLUMN |= {"shift": "shift", "label": "label", "unit": "unit"}


def with_flags(*groups: Flags) -> Callable[[Callable[..., None]], Callable[..., None]]:
    """Show Typer these flags in place of a command's **flags."""

    def decorate(command: Callable[..., None]) -> Callable[..., None]:
        flags = {name: kind for group in groups for name, kind in group.items()}
        own = [p for p in inspect.signature(command).parameters.values() if p.kind is not p.VAR_KEYWORD]
        added = [
            inspect.Parameter(name, inspect.Parameter.KEYWORD_ONLY, default=None, annotation=kind)
            for name, kind in flags.items()
        ]
        command.__signature__ = inspect.Signature([*own, *added])  # type: ignore[attr-defined]
        command.__annotations__ = {parameter.name: parameter.annotation for parameter in (*own, *added)}
        return command

    return decorate


def study_options(flags: Flags) -> Flags:
    """The flags that were given, as a study's keys."""
    options = {name: value for name, value in flags.items() if value is not None and value != []}
    columns: dict[str, dict[str, Any]] = {}
    for flag, key in _PER_COLUMN.items():
        for name, value in _pairs(options.pop(flag, [])).items():
            columns.setdefault(name, {})[key] = _number(name, value) if key == "shift" else value
    if "pick" in options:
        options["pick"] = _pairs(options["pick"])
    if "sections" in options:
        options["sections"] = [name.strip() for text in options["sections"] for name in text.split(",")]
    return options | {"columns": columns}


def _pairs(texts: list[str]) -> dict[str, str]:
    # Split at the last sign, because a column's name may hold one.
    split = [text.rpartition("=") for text in texts]
    for name, _, value in split:
        if not name:
            raise InputError(f"'{value}' does not say which column it is for. Write COL={value}.")
    return {name: value for name, _, value in split}


def _number(name: str, text: str) -> float:
    try:
        return float(text.replace("−", "-"))
    except ValueError:
        raise InputError(f"The shift of '{name}' must be a number such as 1 or 0.5, not '{text}'.") from None
