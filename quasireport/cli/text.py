"""Text for a terminal, where a column name must not become a control sequence."""

import io
import os
import re
import sys
from contextlib import suppress

_CONTROLS = re.compile(r"[\x00-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")
# In UTF-8, and without the tabs and line ends that data may hold. One leading set makes the scan quick.
_ENCODED_CONTROLS = re.compile(rb"[\x00-\x08\x0b\x0c\x0e-\x1f\x7f\xc2](?:(?<!\xc2)|[\x80-\x9f])")


def prepare_streams() -> None:
    """Make every write either complete or an OSError, whatever the encoding and however Python was started."""
    if sys.stderr is None:  # closed by the shell. `print` would send the notes to standard output instead
        sys.stderr = io.StringIO()
    if sys.stdout is None:  # likewise, and `print` would drop the results in silence
        sys.stdout = os.fdopen(os.open(os.devnull, os.O_RDONLY), "w")
    if isinstance(getattr(sys.stdout, "buffer", None), io.RawIOBase):  # unbuffered: it may write just a part
        sys.stdout = os.fdopen(sys.stdout.fileno(), "w", buffering=1, encoding=sys.stdout.encoding, closefd=False)
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="backslashreplace")


def discard_output() -> None:
    """After a failed write, or Python would try what is left again as it exits."""
    with suppress(OSError):
        descriptor = sys.stdout.fileno()
        os.dup2(os.open(os.devnull, os.O_WRONLY), descriptor)


def print_data(content: bytes) -> int:
    """Print JSON or CSV, in UTF-8 whatever the terminal's encoding. Gives the number of control characters escaped."""
    safe, count = _ENCODED_CONTROLS.subn(lambda match: rb"\u%04x" % ord(match[0].decode()), content)
    sys.stdout.buffer.write(safe)
    sys.stdout.flush()
    return count


def printable(text: object) -> str:
    return _CONTROLS.sub(lambda match: repr(match[0])[1:-1], str(text))


def tell(message: object) -> None:
    """Notes, warnings and errors go to standard error, so that results can be piped."""
    print(printable(message), file=sys.stderr)
