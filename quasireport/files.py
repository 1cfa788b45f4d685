"""Writing results without losing anything that was there."""

import os
import uuid
from collections.abc import Iterable
from pathlib import Path

from quasireport.errors import InputError


def check_destination(path: str | os.PathLike[str], inputs: Iterable[str | os.PathLike[str]] = ()) -> Path:
    """Refuse a path that cannot be written or that is one of the inputs. Call it before slow work."""
    target = Path(path).expanduser()
    if target.is_dir():
        raise InputError(f"'{target}' is a folder. Give the name of a file to write.")
    if not target.parent.is_dir():
        raise InputError(f"The folder '{target.parent}' does not exist. Create it, or write somewhere else.")
    if target.exists() and any(Path(source).exists() and target.samefile(source) for source in inputs):
        raise InputError(f"'{target}' is an input and would be overwritten. Choose another output name.")
    return target


def write_atomically(
    path: str | os.PathLike[str], content: bytes, inputs: Iterable[str | os.PathLike[str]] = ()
) -> Path:
    """Write the whole file or leave the old one as it was."""
    target = check_destination(path, inputs)
    real = target.resolve()
    if real.exists() and not real.is_file():
        raise InputError(f"'{target}' is not an ordinary file. Choose another output name.")
    draft = real.with_name(f".{uuid.uuid4().hex}.part")
    try:
        # A private file stays private when it is replaced.
        draft.touch(mode=real.stat().st_mode & 0o777 if real.exists() else 0o666)
        draft.write_bytes(content)
        draft.replace(real)
    except OSError as error:
        raise InputError(
            f"Cannot write '{target}': {error.strerror}. Close it if it is open, or write somewhere else."
        ) from error
    finally:
        draft.unlink(missing_ok=True)
    return target
