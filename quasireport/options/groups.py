"""The options, in the groups that functions and commands take.

A field added here is a flag, a key of the study file, a Python keyword and a line of the reproduction script.
"""

import datetime
import os
from collections.abc import Callable, Mapping, Sequence
from typing import Annotated, Any, TypedDict

from quasireport.options.checking import Option

# With fewer draws, not even the most extreme one marks the end of a 95% interval.
FEWEST_DRAWS = 40


class DateOptions(TypedDict, total=False):
    date_order: Annotated[str | None, Option("How to read a date such as 01/02/2021.", choices=("dmy", "mdy", "ymd"))]


class ReadingOptions(DateOptions, total=False):
    sheet: Annotated[str | int | None, Option("A workbook's sheet, by name or by number from 1.", "NAME")]
    na: Annotated[
        Sequence[str | float],
        Option("Another marker of a missing value, as in --na=-200. Repeat it.", "TEXT", default=()),
    ]
    encoding: Annotated[str | None, Option("The text encoding, if it is detected wrongly.", "NAME")]
    separator: Annotated[str | None, Option("What separates the cells, if it is detected wrongly.", "CHAR")]
    decimal: Annotated[str | None, Option("The decimal mark: . or ,", "CHAR")]
    header_row: Annotated[int | None, Option("The line that holds the names, from 1.", "N")]
    below_limit: Annotated[
        float | None, Option("Read <2.17 as this share of the detection limit, such as 0.5.", "SHARE", limits=(0, 1))
    ]


class VariableOptions(TypedDict, total=False):
    """What `compete` takes by position."""

    response: Annotated[str | None, Option("The column to explain.", "COL", flag="-y --response")]
    predictors: Annotated[
        Sequence[str] | None,
        Option("A predictor. Repeat it. Default: every usable column.", "COL", flag="-x --predictor"),
    ]


class DependenceOptions(TypedDict, total=False):
    """How the rows depend on each other."""

    groups: Annotated[str | None, Option("A column whose equal values mark rows that belong together.", "COL")]
    time: Annotated[str | None, Option("A column of numbers or dates that puts the rows in order.", "COL")]


class PreparationOptions(DateOptions, total=False):
    """The rows and columns of a study. The analyst's reason for each entry may follow a #."""

    where: Annotated[Sequence[str], Option("Keep only the rows where this holds. Repeat it.", "CONDITION", default=())]
    drop_rows: Annotated[
        Sequence[str | int], Option("Leave out these rows, as in '7,19,30-35 # meter fault'.", "LIST", default=())
    ]
    derive: Annotated[
        Sequence[str] | Mapping[str, str],
        Option("A new column, as in ratio=cost/fuel. Repeat it.", "NAME=EXPRESSION", default=()),
    ]
    frequencies: Annotated[str | None, Option("How many rows each line stands for.", "COL")]
    sampling_weights: Annotated[str | None, Option("The weights of a survey or a case-control study.", "COL")]


class ModelOptions(TypedDict, total=False):
    """What every way of fitting takes: a formula, a contest and the scikit-learn estimators."""

    columns: Annotated[Mapping[str, Any] | None, Option("Options by column, as Column objects or dictionaries.")]
    categorical: Annotated[Sequence[str], Option("A column to treat as a factor.", "COL", default=())]
    robust: Annotated[str | None, Option("Resist outliers.", choices=("mm", "huber"))]


class FamilyOptions(TypedDict, total=False):
    """What kind of thing the response is."""

    family: Annotated[
        str | None,
        Option(
            "The response's distribution. By default two values are binomial.",
            choices=(
                *("gaussian", "binomial", "poisson", "negative-binomial", "gamma", "tweedie"),
                *("fractional", "ordinal", "cox", "conditional-logistic"),
            ),
        ),
    ]
    event: Annotated[
        str | float | bool | None,
        Option("The outcome or status that is the event. Default: 1, true or yes.", "LEVEL"),
    ]
    exposure: Annotated[str | None, Option("The time or size that each count or amount was observed over.", "COL")]
    trials: Annotated[str | None, Option("The response counts events out of so many: a column, or as in a+b.", "COL")]
    status: Annotated[str | None, Option("Whether each time ended in the event, for a Cox model.", "COL")]
    horizon: Annotated[float | None, Option("A Cox model predicts the risk by this time. Default: the median.", "T")]
    matched: Annotated[str | None, Option("The matched sets, for a conditional logistic model.", "COL")]


class FitOptions(ModelOptions, FamilyOptions, PreparationOptions, DependenceOptions, total=False):
    """The keywords of `fit`."""

    effect: Annotated[str | None, Option("The predictor that the study is about. The others adjust for it.", "COL")]
    random: Annotated[
        Sequence[str], Option("Groups with a random intercept. Give it twice for nested levels.", "COL", default=())
    ]
    random_slope: Annotated[
        Sequence[str], Option("A predictor whose slope varies among the first such groups.", "COL", default=())
    ]
    weights: Annotated[str | None, Option("The rows' precisions: a column, or as in 1/conc**2.", "COL")]
    covariance: Annotated[
        str | None,
        Option(
            "The kind of standard error. The default follows the groups, the times and the residuals.",
            choices=("nonrobust", "HC1", "HC3", "HAC", "AR1", "cluster", "survey", "quasi"),
        ),
    ]
    independent: Annotated[bool, Option("The rows are independent, whatever the table suggests.", default=False)]
    order: Annotated[
        Mapping[str, str | Sequence[str | float]] | None,
        Option("The order of a response's or a factor's levels, lowest first.", "COL=A,B,C"),
    ]
    lags: Annotated[int | None, Option("Lags of the HAC standard errors. The default grows with the rows.", "N")]


class SelectionOptions(ModelOptions, total=False):
    """The parameters of the scikit-learn estimators, which `compete` takes too."""

    response_transform: Annotated[
        str | None,
        Option(
            "The response's scale: auto, none, ln, sqrt or another power.",
            "NAME",
            examples=("auto", "none", "ln", "sqrt"),
        ),
    ]
    transforms: Annotated[
        Sequence[Any] | Callable[..., Any] | Mapping[str, Any] | None,
        Option(
            "standard, powers, paper, or a list such as x,sqrt,ln,x^1.5.",
            "NAME",
            examples=("standard", "powers", "paper"),
        ),
    ]
    max_nonlinearity: Annotated[float | None, Option("Choose the best model under this ceiling.", "D", limits=(0, 1))]
    criterion: Annotated[
        str | None,
        Option(
            "Choose by r2, or by adj-r2, aic, aicc or bic, which may drop predictors.",
            "NAME",
            choices=("r2", "adj-r2", "aic", "aicc", "bic"),
        ),
    ]
    max_terms: Annotated[int | None, Option("Choose the best model of at most so many terms.", "N", limits=(1, 1_000))]
    keep: Annotated[Sequence[str], Option("A predictor that may not be dropped.", "COL", default=())]
    two_terms: Annotated[bool | None, Option("Allow a predictor two terms where they do clearly better.")]
    interactions: Annotated[bool | None, Option("Allow interactions where they do clearly better.")]
    budget: Annotated[int | None, Option("The most nodes that one search may visit.", "NODES", limits=(1, 2**62))]


class ContestOptions(SelectionOptions, FitOptions, total=False):
    """The keywords of `compete`."""

    exclude: Annotated[Sequence[str], Option("A column that is not a predictor.", "COL", default=())]
    terms: Annotated[int | None, Option("Choose the best model of just so many terms.", "N", limits=(1, 1_000))]
    screen: Annotated[bool, Option("Discard terms above the ceiling before searching.", default=True)]
    challengers: Annotated[
        Sequence[str], Option("A formula to compare on the same rows.", "FORMULA", default=(), flag="--challenger")
    ]
    progress: Annotated[bool, Option("Show the progress of long jobs.", default=True)]


class RivalOptions(TypedDict, total=False):
    recommendation: Annotated[
        bool | None, Option("Enter the recommendation as one more rival. Naming a response does so too.")
    ]


class CompareOptions(RivalOptions, VariableOptions, ContestOptions, total=False):
    """The keywords of `compare`. Those that `fit` does not take shape the recommendation."""


class ValidateOptions(PreparationOptions, DependenceOptions, total=False):
    """The keywords of `validate`. They concern the new rows."""


class ResamplingOptions(DependenceOptions, total=False):
    """What a `Resampling` holds."""

    draws: Annotated[int, Option("Bootstrap draws.", "N", default=200, limits=(FEWEST_DRAWS, 100_000))]
    folds: Annotated[int, Option("Cross-validation folds.", "N", default=10, limits=(2, 100))]
    workers: Annotated[int | None, Option("Parallel workers. Results do not depend on it.", "N", limits=(1, 1_024))]


class AssessOptions(TypedDict, total=False):
    """The keywords of `assess`."""

    quick: Annotated[bool, Option("Skip the bootstrap and cross-validation.", default=False)]
    seed: Annotated[int, Option("The resampling seed.", "N", default=2021, limits=(0, 2**64 - 1))]


class DocumentOptions(TypedDict, total=False):
    lang: Annotated[str, Option("The document's language.", default="en", choices=("en", "ru", "ja"))]
    title: Annotated[str | None, Option("The title.", "TEXT")]
    purpose: Annotated[str | None, Option("What the model is for.", "TEXT")]
    notes: Annotated[Sequence[str], Option("A paragraph of your notes for the reviewer.", "TEXT", default=())]
    override_reason: Annotated[str | None, Option("Why you set the recommendation aside.", "TEXT")]
    row_label: Annotated[str | None, Option("What the document calls a row. Default: the table's own names.", "COL")]
    author: Annotated[str | None, Option("The name on the author's line.", "NAME")]
    reviewer: Annotated[str | None, Option("The name on the reviewer's line.", "NAME")]
    date: Annotated[
        str | datetime.date | None, Option("Fix the date, so that a rerun gives the same bytes.", "YYYY-MM-DD")
    ]
    paper: Annotated[str, Option("The PDF's paper size.", default="a4", choices=("a4", "letter"))]
    sections: Annotated[Sequence[str] | None, Option("The sections to include, separated by commas.", "LIST")]
    templates: Annotated[
        str | os.PathLike[str] | None, Option("A folder of templates that override the built-in ones.", "DIR")
    ]


class ReportOptions(AssessOptions, DocumentOptions, total=False):
    """The keywords of `Report`."""


class OutputOptions(TypedDict, total=False):
    output: Annotated[
        Sequence[str],
        Option("Write .html, .pdf, .docx, .xlsx or .json. Repeat it.", "FILE", default=(), flag="-o --output"),
    ]


class StudyOptions(ReadingOptions, CompareOptions, ResamplingOptions, ReportOptions, OutputOptions, total=False):
    """The keys of a study file."""

    data: Annotated[str | None, Option("The table.", "FILE")]
    formulas: Annotated[Sequence[str], Option("The formulas to compare.", "FORMULA", default=())]
    review: Annotated[str | None, Option("A challenger to put under review.", "FORMULA")]
    pick: Annotated[
        Mapping[str, str] | None, Option("Your own pick of a transform. 'none' drops the predictor.", "COL=NAME")
    ]
