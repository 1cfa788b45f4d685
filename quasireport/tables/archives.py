"""Compressed files and ZIP archives: the bytes of the table inside."""

import bz2
import gzip
import io
import lzma
import re
import zipfile
import zlib

from quasireport.errors import InputError, quoted
from quasireport.tables.grid import check_bytes
from quasireport.tables.source import drain

WORKBOOKS = {"xl/workbook.xml": "xlsx", "xl/workbook.bin": "xlsb", "content.xml": "ods"}
"""The member by which a ZIP archive is known to be a workbook."""
ARCHIVE_ERRORS = (zipfile.BadZipFile, EOFError, OSError, RuntimeError, zlib.error, lzma.LZMAError)
_STREAMS = {rb"\x1f\x8b": gzip.open, rb"BZh[1-9]1AY": bz2.open, rb"\xfd7zXZ": lzma.open}
_NO_TABLE = re.compile(r"(.*/)?(\.[^/]*|(read_?me|licen[sc]e)[^/]*|)", re.IGNORECASE)


def unpacked(data: bytes) -> bytes:
    """What is not packed, a workbook included, comes back as it is."""
    try:
        data = _member(data) if data.startswith(b"PK\x03\x04") else data
        for start, opened in _STREAMS.items():
            if re.match(start, data):
                return drain(opened(io.BytesIO(data)))  # type: ignore[operator]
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
        return drain(archive.open(names[0]))
