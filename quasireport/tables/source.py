"""Getting the bytes of a table from a file or a stream, and out of any archive."""

import bz2
import difflib
import gzip
import io
import lzma
import os
import re
import sys
import zipfile
import zlib
from pathlib import Path
from typing import IO, BinaryIO, NamedTuple

from quasireport.errors import InputError, quoted
from quasireport.tables.grid import MAX_BYTES, check_bytes

WORKBOOKS = {"xl/workbook.xml": "xlsx", "xl/workbook.bin": "xlsb", "content.xml": "ods"}
"""The member by which a ZIP archive is known to be a workbook."""
ARCHIVE_ERRORS = (zipfile.BadZipFile, EOFError, OSError, RuntimeError, zlib.error, lzma.LZMAError)
_STREAMS = {rb"\x1f\x8b": gzip.open, rb"BZh[1-9]1AY": bz2.open, rb"\xfd7zXZ": lzma.open}
_NO_TABLE = re.compile(r"(.*/)?(\.[^/]*|(read_?me|licen[sc]e)[^/]*|)", re.IGNORECASE)


class Loaded(NamedTuple):
    data: bytes
    name: str
    path: str | None


Source = str | os.PathLike[str] | BinaryIO | Loaded


def load(source: Source) -> Loaded:
    """What this gives is a source too, so that a stream can be read in two ways."""
    if isinstance(source, Loaded):
        return source
    if isinstance(source, str) and source == "-":
        if sys.stdin is None or sys.stdin.isatty():
            raise InputError("Nothing is piped to standard input. Pipe a table in, or give a file's name.")
        return Loaded(_drain(getattr(sys.stdin, "buffer", sys.stdin)), "standard input", None)  # type: ignore[arg-type]
    if not isinstance(source, str | os.PathLike):
        if not hasattr(source, "read"):
            raise InputError(f"Give the name of a file or an open file to read, not {type(source).__name__}.")
        return Loaded(_drain(source), "the stream", None)
    if re.match(r"[a-zA-Z][a-zA-Z0-9+]+://", str(source)):
        raise InputError(f"'{source}' is an address, and only local files are read. Download it first.")
    path = Path(os.path.expanduser(source))  # noqa: PTH111 (Path.expanduser fails on Excel's '~$book.xlsx')
    try:
        if path.is_dir():
            raise InputError(f"'{path}' is a folder. Give the name of a file in it.")
        check_bytes(path.stat().st_size)
        with path.open("rb") as stream:
            return Loaded(stream.read() if path.is_file() else _drain(stream), path.name, str(path.absolute()))
    except FileNotFoundError:
        raise InputError(f"There is no file '{path}'. {_nearest(path)}") from None
    except OSError as error:
        raise InputError(f"Cannot read '{path}': {error.strerror}. Check the name and who may read it.") from error


def _drain(stream: IO[bytes]) -> bytes:
    """All of a stream, which is refused as soon as it passes the limit."""
    pieces, size = [], 0
    while piece := stream.read(min(MAX_BYTES, 1 << 24)):
        pieces.append(piece.encode() if isinstance(piece, str) else piece)
        check_bytes(size := size + len(piece))
    return b"".join(pieces)


def _nearest(path: Path) -> str:
    names = {other.name.casefold(): other for other in path.parent.glob("*")}
    near = difflib.get_close_matches(path.name.casefold(), names, n=1, cutoff=0.7)
    return f"Did you mean '{names[near[0]]}'?" if near else "Check the name and the folder."


def unpacked(data: bytes) -> bytes:
    """What is not packed, a workbook included, comes back as it is."""
    try:
        data = _member(data) if data.startswith(b"PK\x03\x04") else data
        for start, opened in _STREAMS.items():
            if re.match(start, data):
                return _drain(opened(io.BytesIO(data)))  # type: ignore[operator]
    except ARCHIVE_ERRORS as error:
        raise InputError(f"It is damaged or has a password ({error}). Save it again.") from error
    return data


def _member(data: bytes) -> bytes:
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        if not WORKBOOKS.keys().isdisjoint(archive.namelist()):
            return data
        names = [name for name in archive.namelist() if not _NO_TABLE.fullmatch(name)]
        if len(names) != 1:
            raise InputError(f"It is a ZIP archive of {quoted(names) or 'no table'}. Unpack it and give one table.")
        check_bytes(archive.getinfo(names[0]).file_size)
        return _drain(archive.open(names[0]))
