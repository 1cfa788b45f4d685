"""What an analyst can say about the document itself."""

import datetime
import os
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Unpack

from quasireport.errors import InputError, unknown
from quasireport.files import expanded
from quasireport.options import DocumentOptions, checked

SECTIONS = ("decision", "comparison", "effects", "validation", "diagnostics", "data", "reference", "reproduction")
FORMATS = ("html", "pdf", "docx", "xlsx", "json")
"""All but JSON, which holds results and not a document, are modules of `writers/`."""


@dataclass(frozen=True, kw_only=True)
class DocumentSettings:
    lang: str
    paper: str
    date: datetime.date
    sections: tuple[str, ...]
    templates: Path | None
    title: str | None = None
    purpose: str | None = None
    notes: tuple[str, ...] = ()
    override_reason: str | None = None
    row_label: str | None = None
    author: str | None = None
    reviewer: str | None = None
    command: str | Sequence[str] | None = None


def parse_options(
    *, command: str | Sequence[str] | None = None, **options: Unpack[DocumentOptions]
) -> DocumentSettings:
    """Check the document's options. This needs no data, so it can run before slow work."""
    options = checked(DocumentOptions, options)
    folder = _folder(options["templates"])
    resolved = {
        "date": _date(options["date"]),
        "sections": _sections(options["sections"], folder),
        "templates": folder,
        "notes": tuple(part for note in options["notes"] if note for part in note.split("\n\n") if part.strip()),
    }
    return DocumentSettings(command=command, **{**options, **resolved})  # type: ignore[arg-type]


def check_format(path: str | os.PathLike[str]) -> str:
    """The format that the path's extension asks for."""
    name = Path(path).suffix.lower().removeprefix(".")
    if name not in FORMATS:
        endings = f".{', .'.join(FORMATS[:-1])} or .{FORMATS[-1]}"
        raise InputError(f"Cannot tell what to write to '{path}'. End its name in {endings}.")
    return name


def _date(date: datetime.date | str | None) -> datetime.date:
    if isinstance(date, datetime.date):
        return datetime.date(date.year, date.month, date.day)
    if date is not None:
        try:
            return datetime.date.fromisoformat(str(date))
        except ValueError as error:
            raise InputError(f"'{date}' is not a date. Write year, month and day, as in 2030-01-31.") from error
    if epoch := os.environ.get("SOURCE_DATE_EPOCH"):
        try:
            return datetime.datetime.fromtimestamp(int(epoch), datetime.UTC).date()
        except (ValueError, OverflowError, OSError) as error:
            raise InputError(f"SOURCE_DATE_EPOCH is '{epoch}'. Set it to seconds since 1970.") from error
    return datetime.date.today()


def _folder(templates: str | os.PathLike[str] | None) -> Path | None:
    if templates is None:
        return None
    folder = expanded(templates)
    if not os.path.isdir(folder):  # noqa: PTH112 (Path.is_dir fails on a name that is too long)
        raise InputError(f"The templates folder '{templates}' does not exist. Give a folder with your own files.")
    return folder.resolve()


def _sections(request: Iterable[str] | None, folder: Path | None) -> tuple[str, ...]:
    if request is None:
        return SECTIONS
    own = sorted(path.stem for path in folder.glob("sections/*.j2")) if folder else []
    names = [name.strip() for part in request for name in part.split(",") if name.strip()]
    if not names:
        raise InputError(f"The list of sections is empty. Choose from {', '.join(SECTIONS)}.")
    known = [*SECTIONS, *own]
    if slips := [name for name in names if name not in own and name.lower() not in known]:
        raise unknown("section", slips[0], known)
    return tuple(dict.fromkeys(name if name in own else name.lower() for name in names))
