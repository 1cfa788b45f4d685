"""The steps that commands share."""

import sys
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from quasireport.cli.options import column_options, study_options
from quasireport.cli.text import tell
from quasireport.errors import InputError
from quasireport.files import check_destination, expanded
from quasireport.options import DocumentOptions, only
from quasireport.study import Study

if TYPE_CHECKING:
    import pandas as pd

    from quasireport.report.document import Writable


def study_of(data: str | None, study_file: str | None, flags: dict[str, Any]) -> Study:
    if data and data.lower().endswith(".toml"):
        if study_file:
            raise InputError(f"Both '{data}' and '{study_file}' are study files. Give one.")
        data, study_file = None, data
    study = Study.load(study_file) if study_file else Study()
    if flags.get("output"):
        study.folder = None
    return study.overridden(data=data, **study_options(flags))


def speak(study: Study) -> None:
    """From here on, print in the study's language. Errors stay in English."""
    from quasireport.language import TERMINAL_LANG

    TERMINAL_LANG.set(study.options["lang"])


def read_data(study: Study, flags: dict[str, Any]) -> tuple[Study, "pd.DataFrame"]:
    """The table, and the study with the flags that name its columns."""
    speak(study)
    frame = study.read()
    tell_how_read(frame)
    from quasireport.sample import Table

    return study.overridden(**column_options(flags, Table(frame).has)), frame


def tell_how_read(frame: "pd.DataFrame") -> None:
    from quasireport.language import spoken
    from quasireport.tables import reading_of

    if reading := reading_of(frame):
        tell(reading.describe(spoken()))


def check_outputs(study: Study, open_file: bool = False, *inputs: str) -> None:
    """Fail on a slip in the document's options before any slow work."""
    if open_file and not study.options["output"]:
        raise InputError("There is no file to open. Name one with -o, such as -o review.html.")
    if not study.options["output"]:
        return
    from quasireport.report.options import check_format, parse_options

    parse_options(**only(DocumentOptions, study.options))
    for name in study.options["output"]:
        if study.folder and not any(
            expanded(name).resolve().is_relative_to(f.resolve()) for f in (study.folder, Path())
        ):
            raise InputError(
                f"A study file writes only within its own folder or the current one, and '{name}' is in neither. "
                "Change its output, or name that file yourself with -o."
            )
        check_destination(name, filter(None, [study.options["data"], *inputs]))
        check_format(name)


def review(study: Study, frame: "pd.DataFrame", open_file: bool) -> None:
    from quasireport.cli import terminal

    contest = study.compete(frame)
    terminal.tell_about(contest.sample)
    document = study.report(contest, command=command_words())
    model = document.evidence.model
    document.evidence.prepare()
    terminal.warn_if_unproven(contest, model)
    save(document, study.options["output"], open_file)
    terminal.show_verdict(document)
    terminal.show_choice(model)


def command_words() -> list[str]:
    return ["quasireport", *sys.argv[1:]]


def save(document: "Writable", names: Sequence[str], open_file: bool) -> None:
    from quasireport.language import spoken

    t, written = spoken(), []
    for name in names:
        written.append(document.save(name))
        tell(t("terminal.wrote", file=written[-1]))
    if open_file:
        import webbrowser

        if not webbrowser.open(written[0].resolve().as_uri()):
            tell(t("terminal.no_browser", file=written[0]))
