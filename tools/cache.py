"""A cache of build outputs in build/cache, keyed by the content hash of their inputs."""

import hashlib
import shutil
from collections.abc import Callable, Iterable
from pathlib import Path
from tempfile import TemporaryDirectory

from filelock import FileLock

from tools import BUILD_DIRECTORY

CACHE_DIRECTORY = BUILD_DIRECTORY / "cache"
MAX_ENTRIES_PER_NAME = 8  # Every edit of an input adds an entry.


def build_cached(
    name: str, input_paths: Iterable[Path], populate: Callable[[Path], None], extra_key: str = ""
) -> Path:
    """Return the directory that `populate` fills, reused for equal inputs and `extra_key`."""
    key = compute_content_hash(b"".join(map(Path.read_bytes, input_paths)) + extra_key.encode())
    entry = CACHE_DIRECTORY / f"{name}-{key}"
    CACHE_DIRECTORY.mkdir(parents=True, exist_ok=True)
    with FileLock(CACHE_DIRECTORY / f"{name}.lock"):
        if not entry.exists():
            # The rename is atomic, so an interrupted build leaves no partial entry.
            with TemporaryDirectory(dir=CACHE_DIRECTORY) as temporary_directory:
                staging_directory = Path(temporary_directory, name)
                staging_directory.mkdir()
                populate(staging_directory)
                staging_directory.rename(entry)
            entries = CACHE_DIRECTORY.glob(f"{name}-{'?' * len(key)}")
            oldest_first = sorted(entries, key=lambda path: path.stat().st_mtime)
            for stale_entry in oldest_first[:-MAX_ENTRIES_PER_NAME]:
                shutil.rmtree(stale_entry)
    return entry


def compute_content_hash(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()[:12]
