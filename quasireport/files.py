"""Writing results without losing anything that was there."""

import os
import stat
import sys
import uuid
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from quasireport.errors import InputError


def expanded(path: str | os.PathLike[str]) -> Path:
    """With ~ as the home folder. A name such as '~draft.html', on which `Path.expanduser` fails, stays as it is."""
    return Path(os.path.expanduser(path))  # noqa: PTH111


def check_destination(path: str | os.PathLike[str], inputs: Iterable[str | os.PathLike[str]] = ()) -> Path:
    """Refuse a path that cannot be written or that is one of the inputs. Call it before slow work."""
    target = expanded(path)
    try:
        status = target.stat()
    except (FileNotFoundError, NotADirectoryError):
        status = None
    except (OSError, ValueError) as error:
        raise _unwritable(target, error) from error
    if status and stat.S_ISDIR(status.st_mode):
        raise InputError(f"'{target}' is a folder. Give the name of a file to write.")
    if status and not stat.S_ISREG(status.st_mode):
        raise InputError(f"'{target}' is not an ordinary file. Choose another output name.")
    if status and any(_is_file(source, status) for source in inputs):
        raise InputError(f"'{target}' is an input and would be overwritten. Choose another output name.")
    if not target.parent.is_dir():
        raise InputError(f"The folder '{target.parent}' does not exist. Create it, or write somewhere else.")
    # Renaming a draft over a file would ignore that file's own protection.
    if not os.access(target.resolve().parent, os.W_OK) or (status and not os.access(target, os.W_OK)):
        raise _unwritable(target, "Permission denied")
    return target


def write_atomically(
    path: str | os.PathLike[str], content: bytes, inputs: Iterable[str | os.PathLike[str]] = ()
) -> Path:
    """Write the whole file or leave the old one as it was."""
    target = check_destination(path, inputs)
    real = target.resolve()
    draft = real.with_name(f".{uuid.uuid4().hex}.part")
    try:
        if real.exists():
            draft.touch(mode=0o600)
            _share_like(draft, real.stat())
        draft.write_bytes(content)
        draft.replace(real)
    except OSError as error:
        raise _unwritable(target, error) from error
    finally:
        with suppress(OSError):
            draft.unlink()
    return target


def _is_file(source: str | os.PathLike[str], status: os.stat_result) -> bool:
    """Whether an input is this file, under any name or as standard input."""
    try:
        return os.path.samestat(status, os.fstat(sys.stdin.fileno()) if source == "-" else expanded(source).stat())
    except (OSError, ValueError, AttributeError):  # reading it will say what is wrong
        return False


def _share_like(draft: Path, old: os.stat_result) -> None:
    """Whoever could read or write the old file can do so with the new one, and nobody else."""
    if sys.platform != "win32":
        with suppress(OSError):  # a group that we are not in
            os.chown(draft, -1, old.st_gid)
    with suppress(OSError):  # a file system without modes
        draft.chmod(old.st_mode & 0o777)


def _unwritable(target: Path, cause: object) -> InputError:
    reason = getattr(cause, "strerror", None) or cause
    return InputError(f"Cannot write '{target}': {reason}. Choose another name or folder, or close it if it is open.")
