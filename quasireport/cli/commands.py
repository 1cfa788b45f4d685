"""The commands: their help, and the few steps that each takes."""

import os
import warnings
from pathlib import Path
from typing import Annotated, Any

import typer

from quasireport.cli.options import study_options, with_flags
from quasireport.cli.steps import check_outputs, command_words, read_data, review, save, speak, study_of, tell_how_read
from quasireport.cli.text import print_data, tell
from quasireport.errors import InputError
from quasireport.files import check_destination, write_atomically
from quasireport.options import (
    CompareOptions,
    ContestOptions,
    DocumentOptions,
    FitOptions,
    OutputOptions,
    ReadingOptions,
    ReportOptions,
    ResamplingOptions,
    ValidateOptions,
    VariableOptions,
    only,
)
from quasireport.study import Study
from quasireport.version import __version__

app = typer.Typer(
    no_args_is_help=True,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"]},
)

Data = Annotated[str, typer.Argument(metavar="DATA", help="A table, or - for standard input.")]
DataOrStudy = Annotated[
    str | None, typer.Argument(metavar="DATA", help="A table, - for standard input, or a .toml study file.")
]
Result = Annotated[str, typer.Argument(metavar="RESULT.json", help="A result saved as JSON.")]
StudyFile = Annotated[str | None, typer.Option("--study", metavar="FILE", help="A TOML study. Flags override it.")]
AsJson = Annotated[bool, typer.Option("--json", help="Print the result as JSON.")]
Open = Annotated[bool, typer.Option("--open", help="Open the first file written.")]

_CONTEST = (ReadingOptions, VariableOptions, ContestOptions, "pick", "review")
_WEIGHTS = ("weights", "frequencies", "sampling_weights")
_DOCUMENT = (OutputOptions, ResamplingOptions, ReportOptions)
_REVIEW_ONLY = ("sections", "override_reason", "row_label")


def _examples(*lines: str) -> str:
    return "Examples:\n\n" + "\n\n".join(f"quasireport {line}" for line in lines)


def _version(wanted: bool) -> None:
    if wanted:
        print(f"quasireport {__version__}")
        raise typer.Exit


@app.callback(epilog=_examples("demo --open", "report plant.xlsx -y steam -o review.pdf"))
def overview(
    version: Annotated[
        bool, typer.Option("--version", callback=_version, is_eager=True, help="Show the version and exit.")
    ] = False,
) -> None:
    """Recommend a regression for a table, and write the review that a reviewer signs."""


@app.command(epilog=_examples("demo --open", "demo --lang ru -o steam.pdf"))
@with_flags(*_DOCUMENT)
def demo(open_file: Open = False, **flags: Any) -> None:
    """Write the review of the paper's steam study."""
    from quasireport import datasets

    study = Study(response="steam", transforms=["paper"], max_nonlinearity=0.1, output=["quasireport-demo.html"])
    study = study.overridden(columns=datasets.steam_columns(flags["lang"] or "en")).overridden(**study_options(flags))
    check_outputs(study)
    speak(study)
    review(study, datasets.steam(), open_file)


@app.command(
    epilog=_examples(
        "report cars.csv -y mpg --open",
        "report cars.csv -y mpg -x weight -x year -o cars.pdf -o cars.json",
        "report study.toml --quick",
    )
)
@with_flags(*_CONTEST, *_DOCUMENT)
def report(data: DataOrStudy = None, study_file: StudyFile = None, open_file: Open = False, **flags: Any) -> None:
    """Write the review document. Without -o, it is DATA-report.html in this folder."""
    study = study_of(data, study_file, flags)
    if not study.options["output"]:
        table = study.options["data"]
        stem = Path(table).stem if table and table != "-" else "table"
        study = study.overridden(output=[f"{stem}-report.html"])
    check_outputs(study)
    review(*read_data(study, flags), open_file)


@app.command(
    epilog=_examples(
        "compete cars.csv -y mpg",
        "compete cars.csv -y mpg --max-nonlinearity 0.2",
        "compete cars.csv -y mpg --criterion bic --json > cars.json",
    )
)
@with_flags(*_CONTEST, "lang", "seed")
def compete(data: DataOrStudy = None, study_file: StudyFile = None, as_json: AsJson = False, **flags: Any) -> None:
    """Show the Pareto front and the choice, with no resampling and no plots."""
    study, frame = read_data(study_of(data, study_file, flags), flags)
    contest = study.compete(frame)
    from quasireport.cli import terminal

    terminal.tell_about(contest.sample)
    model = study.choose(contest)
    terminal.warn_if_unproven(contest, model)
    terminal.warn_about_dependence(model)
    if as_json:
        print_data(terminal.as_json(model, contest).encode())
    else:
        terminal.show_contest(contest, model)
        terminal.show_effect(contest, model)


@app.command(
    epilog=_examples(
        'fit points.csv "y ~ x + I(x**2)" -o parabola.html', 'fit stars.csv "light ~ temperature" --robust mm'
    )
)
@with_flags(ReadingOptions, FitOptions, *_DOCUMENT)
def fit(
    data: Data,
    formula: Annotated[str, typer.Argument(metavar="FORMULA", help="A patsy formula, in quotes.")],
    as_json: AsJson = False,
    open_file: Open = False,
    **flags: Any,
) -> None:
    """Fit one patsy formula."""
    study = Study(data=data, **study_options(flags))
    check_outputs(study, open_file)
    study, frame = read_data(study, flags)
    model = study.fit(formula, frame)
    from quasireport.cli import terminal

    terminal.tell_about(model.sample)
    if study.options["output"]:
        save(document := study.report(model, command=command_words()), study.options["output"], open_file)
        if not as_json:
            terminal.show_verdict(document)
    else:
        terminal.warn_about_dependence(model)
    if as_json:
        print_data(terminal.as_json(model).encode())
    else:
        terminal.show_model(model)
        terminal.show_effect(model)


@app.command(
    epilog=_examples(
        'compare cars.csv "mpg ~ weight" "mpg ~ weight + year" "np.log(mpg) ~ weight + year"',
        'compare cars.csv "mpg ~ weight + year" --recommendation -o compared.html',
        "compare study.toml --criterion bic",
    )
)
@with_flags(ReadingOptions, CompareOptions, *_DOCUMENT, without=["criterion", "challengers"])
def compare(
    data: DataOrStudy = None,
    formulas: Annotated[list[str] | None, typer.Argument(metavar="FORMULA...", help="Each in quotes.")] = None,
    criterion: Annotated[str | None, typer.Option(metavar="aicc|aic|bic", help="What ranks them.")] = None,
    study_file: StudyFile = None,
    as_json: AsJson = False,
    open_file: Open = False,
    **flags: Any,
) -> None:
    """Rank your own formulas on the same rows, and review the best. A study's outputs get -comparison added."""
    if study_file and data and "~" in data[1:] and not os.path.lexists(data):  # the study names the table
        formulas, data = [data, *(formulas or ())], None
    study = study_of(data, study_file, flags).overridden(formulas=formulas or None, criterion=criterion)
    if not flags["output"]:  # the study's own names are those of its report, which may be signed
        paths = map(os.path.splitext, study.options["output"])
        study = study.overridden(output=[f"{stem}-comparison{extension}" for stem, extension in paths])
    check_outputs(study, open_file)
    study, frame = read_data(study, flags)
    comparison = study.compare(frame)
    from quasireport.cli import terminal

    terminal.tell_about(comparison.contest.sample if comparison.contest else comparison.sample)
    terminal.tell_about_rows(comparison)
    if not study.options["output"]:
        terminal.warn_about_dependence(comparison.best)
    if study.options["output"] or as_json:
        document = study.report(comparison, command=command_words())
        save(document, study.options["output"], open_file)
    if as_json:
        print_data(document.json().encode())
    else:
        terminal.show_comparison(comparison)
        if study.options["output"]:
            terminal.show_verdict(document)
        terminal.show_model(comparison.best)


@app.command(
    epilog=_examples(
        "validate cars.json new-cars.csv -o validation.pdf", 'validate cars.json cars.csv --where "year >= 80" --json'
    )
)
@with_flags(ReadingOptions, ValidateOptions, OutputOptions, DocumentOptions, without=_REVIEW_ONLY)
def validate(result: Result, data: Data, as_json: AsJson = False, open_file: Open = False, **flags: Any) -> None:
    """Check a saved model on new rows that have outcomes, against what its review promised."""
    study = Study(data=data, **study_options(flags))
    check_outputs(study, open_file, result)
    from quasireport.cli import terminal
    from quasireport.monitoring import validate
    from quasireport.monitoring.reference import ReferencePerformance
    from quasireport.report.document import ValidationReport

    with warnings.catch_warnings(action="ignore"):  # a finding says what an older result lacks
        reference = ReferencePerformance.of(result)
    _, frame = read_data(study.overridden(categorical=[f.name for f in reference.predictor.design.factors]), flags)
    validation = validate(reference, frame, **only(ValidateOptions, study.options))
    document = ValidationReport(validation, command=command_words(), **only(DocumentOptions, study.options))
    terminal.tell_removed(validation.sample, "; ".join(f"{why} ({n:,})" for why, n in document.content.removed.rows))
    save(document, study.options["output"], open_file)
    if as_json:
        print_data(document.json().encode())
    else:
        terminal.show_verdict(document)
        terminal.show_table(document.content.figures, document.content.t)


@app.command(epilog=_examples("degrees cars.csv -y mpg -x horsepower --max-degree 4 -o degrees.png"))
@with_flags(ReadingOptions, *_WEIGHTS)
def degrees(
    data: Data,
    response: Annotated[str, typer.Option("-y", "--response", metavar="COL", help="The column to explain.")],
    predictors: Annotated[
        list[str], typer.Option("-x", "--predictor", metavar="COL", help="The predictor. Any more enter as they are.")
    ],
    max_degree: Annotated[int, typer.Option(metavar="D", help="The highest degree.")] = 5,
    plot: Annotated[str | None, typer.Option("-o", "--output", metavar="FILE", help="A .png, .svg or .pdf.")] = None,
    **flags: Any,
) -> None:
    """Compare polynomials of degree 1 to D in one predictor."""
    if plot and check_destination(plot, [data]).suffix.lower() not in (".png", ".svg", ".pdf"):
        raise InputError(f"The plot cannot be written as '{plot}'. End the name in .png, .svg or .pdf.")
    _, frame = read_data(Study(data=data, **study_options(flags)), flags)
    from quasireport.api import compare_degrees
    from quasireport.cli import terminal

    weights = {name: flags[name] for name in _WEIGHTS}
    comparison = compare_degrees(
        frame, response, predictors[0], max_degree=max_degree, others=predictors[1:], **weights
    )
    terminal.tell_about(comparison.models[0].sample)
    terminal.show_degrees(comparison)
    if plot:
        import io

        image = io.BytesIO()
        comparison.figure().savefig(image, format=Path(plot).suffix[1:].lower(), dpi=150)
        tell(f"Wrote {write_atomically(plot, image.getvalue())}")


@app.command(epilog=_examples("predict cars.json new-cars.xlsx -o predicted.csv"))
@with_flags(ReadingOptions)
def predict(
    result: Result,
    data: Data,
    output: Annotated[str | None, typer.Option("-o", "--output", metavar="FILE", help="A .csv to write.")] = None,
    level: Annotated[float, typer.Option(metavar="P", help="The coverage of the intervals.")] = 0.95,
    **flags: Any,
) -> None:
    """Predict new rows: the input's columns, then prediction, lower, upper and flag, as CSV."""
    if output and check_destination(output, [result, data]).suffix.lower() != ".csv":
        raise InputError(f"Predictions are written as CSV, not as '{output}'. End the name in .csv.")
    from quasireport import saved
    from quasireport.cli.predictions import predictions_csv, read_new_rows

    with warnings.catch_warnings(record=True, action="always") as caught:
        predictor = saved.load(result)
    for warning in caught or ():
        tell(str(warning.message))
    cells, frame = read_new_rows(data, predictor, study_options(flags))
    tell_how_read(frame)
    if predictor.response.derived:
        tell(f"The predictions are of {predictor.response.name}, which the formula's left side computes.")
    content = predictions_csv(cells, predictor.predict(frame, level=level))
    if output:
        tell(f"Wrote {write_atomically(output, content)}")
    elif escaped := print_data(content):
        tell(f"Control characters written as codes, to protect the terminal: {escaped:,}. With -o they are kept.")
