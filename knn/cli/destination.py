"""The destination of `knn predict`: a file or an inherited descriptor, but never an input."""

import os
import stat
from collections.abc import Iterable
from pathlib import Path

from knn.atomic_write import write_atomically
from knn.cli.terminal import print_csv, write_all
from knn.errors import InputError

type Destination = Path | int  # An int is a file descriptor.

WORKBOOK_SUFFIXES = (".xlsx", ".xls", ".ods")
STDOUT_DESCRIPTOR = 1
DESCRIPTOR_DIRECTORIES = ("/dev/fd", "/proc/self/fd", "/proc/thread-self/fd")
MAX_SYMLINK_DEPTH = 40  # As in Linux.


def parse_destination(text: str) -> Destination:
    """Map `-` to standard output. This compares text, because Path("./-") equals Path("-")."""
    return STDOUT_DESCRIPTOR if text == "-" else Path(text)


def resolve_destination(destination: Destination, input_paths: Iterable[Path]) -> Destination:
    """Resolve descriptor paths and validate the result, so that errors precede the computation."""
    if isinstance(destination, Path):
        destination = _resolve_descriptor(destination)
    if isinstance(destination, Path):
        _check_path(destination, input_paths)
    else:
        _check_descriptor(destination, input_paths)
    return destination


def write_csv(destination: Destination, content: bytes) -> None:
    """Write the CSV `content` to a result of `resolve_destination`."""
    if isinstance(destination, Path):
        write_atomically(destination, content)
    elif destination == STDOUT_DESCRIPTOR:
        print_csv(content)
    else:
        try:
            with open(destination, "wb", buffering=0, closefd=False) as stream:
                write_all(stream, content)
        except BrokenPipeError:
            raise
        except OSError as error:
            name = _describe_descriptor(destination)
            raise InputError(f"Cannot write {name}: {error.strerror}.") from error


def _resolve_descriptor(path: Path) -> Destination:
    """Return the descriptor that `path` names through symlinks, as /dev/stdout does, or `path`.

    Opening such a path would truncate the descriptor's file and lose its offset and O_APPEND.
    """
    directories = {Path(name).resolve() for name in DESCRIPTOR_DIRECTORIES}
    link = path
    for _ in range(MAX_SYMLINK_DEPTH):
        if link.name.isdecimal() and link.parent.resolve() in directories:
            return int(link.name)
        if not link.is_symlink():
            return path
        link = link.parent.resolve() / link.readlink()
    raise InputError(f"Cannot write {path}: too many levels of symbolic links.")


def _describe_descriptor(descriptor: int) -> str:
    return "standard output" if descriptor == STDOUT_DESCRIPTOR else f"descriptor {descriptor}"


def _check_descriptor(descriptor: int, input_paths: Iterable[Path]) -> None:
    name = _describe_descriptor(descriptor)
    try:
        file_status = os.fstat(descriptor)
    except (OSError, OverflowError) as error:
        raise InputError(f"Cannot write {name}: it is not open.") from error
    if stat.S_ISREG(file_status.st_mode):  # A terminal or a socket may be both input and output.
        for path in input_paths:
            if path.exists() and os.path.samestat(file_status, path.stat()):
                raise InputError(f"{path} is an input file; redirect {name} to another file.")


def _check_path(path: Path, input_paths: Iterable[Path]) -> None:
    if path.exists() and any(map(path.samefile, filter(Path.exists, input_paths))):
        raise InputError(f"{path} is an input file; choose another name for the output.")
    if path.is_dir():
        raise InputError(f"{path} is a folder; name a file, such as {path / 'labeled.csv'}.")
    if not path.parent.is_dir():
        raise InputError(f"Cannot write {path}: there is no folder {path.parent}.")
    if path.suffix.lower() in WORKBOOK_SUFFIXES:
        raise InputError(f"The output is CSV, not a workbook; name it {path.with_suffix('.csv')}.")
