"""Set up a checkout and build the static site. Nothing in `knn` imports this."""

from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
BUILD_DIRECTORY = ROOT / "build"
