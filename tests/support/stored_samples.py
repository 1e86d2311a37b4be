"""Scenes that format version 1 stored, each with the content that it must open with.

For each name, `samples/version-1` has a link, a scene file, the IndexedDB records and the expected
content. They were written by the first release, and must never be regenerated.
"""

import json
from pathlib import Path

SAMPLE_DIRECTORY = Path(__file__).parents[1] / "explorer" / "samples" / "version-1"
SAMPLE_NAMES = sorted(path.stem for path in SAMPLE_DIRECTORY.glob("*.knn"))


def read_sample(name, suffix):
    return (SAMPLE_DIRECTORY / f"{name}.{suffix}").read_bytes()


def read_expected_content(name):
    return json.loads(read_sample(name, "expected.json"))
