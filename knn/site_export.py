"""Find the built site, and publish a site to a directory without overwriting the user's files."""

from collections.abc import Mapping
from pathlib import Path

from knn.atomic_write import write_atomically
from knn.errors import InputError
from knn.signals import defer_signals

PACKAGE_DIRECTORY = Path(__file__).parent
MANIFEST_FILENAME = ".knn-explorer"  # Lists the published files, which may be replaced or deleted.


def find_built_site() -> Path:
    """Return the site directory of the installed package, or else that of the checkout."""
    for directory in (PACKAGE_DIRECTORY / "site", PACKAGE_DIRECTORY.parent / "build" / "site"):
        if (directory / "index.html").is_file():
            return directory
    raise InputError("The page has not been built: run `make site` in a checkout first.")


def read_site_files(directory: Path) -> dict[str, bytes]:
    return {name: (directory / name).read_bytes() for name in _list_files(directory)}


def publish_site(files: Mapping[str, bytes], output_directory: Path) -> None:
    """Write the `files` that differ, by relative path, and delete those of the previous version.

    Termination signals are deferred until the site is complete.
    """
    names = set(files)
    previous_names = _read_manifest(output_directory, names)
    for name in sorted(names - previous_names):
        if (path := output_directory / name).exists():
            raise InputError(f"{path} is in the way: move it, or choose a new folder.")

    with defer_signals():
        _write_manifest(output_directory, previous_names | names)  # Lets a failed run be repeated.
        # Assets first and index.html last: a server must never send a reference to a missing file.
        for name in sorted(names, key=lambda name: ("/" not in name, name == "index.html")):
            _write_if_changed(output_directory / name, files[name])
        # The intersection ignores manifest entries that are missing or outside the directory.
        for name in _list_files(output_directory) & (previous_names - names):
            (output_directory / name).unlink()
        _write_manifest(output_directory, names)


def _list_files(directory: Path) -> set[str]:
    paths = filter(Path.is_file, directory.rglob("*"))
    return {path.relative_to(directory).as_posix() for path in paths} - {MANIFEST_FILENAME}


def _read_manifest(directory: Path, new_names: set[str]) -> set[str]:
    """Return the published files. Without a manifest, `directory` may have only hidden files."""
    if (manifest_path := directory / MANIFEST_FILENAME).is_file():
        if listed_names := manifest_path.read_text(encoding="utf-8").splitlines():
            return set(listed_names)
        # `make site` of version 0.1.0 wrote an empty manifest, and owned all of assets/.
        return new_names | {f"assets/{path.name}" for path in directory.glob("assets/*")}
    if directory.is_file():
        raise InputError(f"{directory} is a file: choose a new or empty folder.")
    if any(directory.glob("[!.]*")):
        raise InputError(f"{directory} already holds other files: choose a new or empty folder.")
    return set()


def _write_manifest(directory: Path, names: set[str]) -> None:
    _write_if_changed(directory / MANIFEST_FILENAME, "\n".join(sorted(names)).encode())


def _write_if_changed(path: Path, content: bytes) -> None:
    if not path.is_file() or path.read_bytes() != content:
        path.parent.mkdir(parents=True, exist_ok=True)
        write_atomically(path, content)
