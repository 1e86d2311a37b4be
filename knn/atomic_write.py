"""Replace a file atomically, so that a failure or a signal never leaves it partly written."""

import os
import shutil
from pathlib import Path

from knn.errors import InputError


def write_atomically(path: Path, content: bytes) -> None:
    """Write `content` to `path`, keeping its mode and any symlink. Raise InputError on failure."""
    try:
        if path.exists() and not path.is_file():  # A device or a pipe cannot be replaced.
            path.write_bytes(content)
        else:
            _replace_file(path.resolve(), content)
    except OSError as error:
        raise InputError(f"Cannot write {path}: {error.strerror}.") from error


def _replace_file(path: Path, content: bytes) -> None:
    temporary_path = path.with_name(f".knn-{os.getpid()}.part")
    try:
        temporary_path.write_bytes(content)
        if path.exists():
            shutil.copymode(path, temporary_path)
        temporary_path.replace(path)
    finally:
        temporary_path.unlink(missing_ok=True)
