"""Input past each limit is refused in few steps and little memory."""

import gzip
import io
import json
import tracemalloc
from pathlib import Path
from zipfile import ZIP_DEFLATED, ZipFile

import pytest

from explorer.platform.base import Upload

SAMPLE = Path(__file__).parent / "samples" / "version-1.knn"
HEADER = json.loads(gzip.decompress(SAMPLE.read_bytes()).splitlines()[0])


def create_scene_file(body=b"", **changes):
    return gzip.compress(json.dumps(HEADER | changes).encode() + b"\n" + body, compresslevel=1)


def create_workbook_bomb():
    with ZipFile(buffer := io.BytesIO(), "w", ZIP_DEFLATED, compresslevel=1) as archive:
        archive.writestr("xl/worksheets/sheet1.xml", bytes(51_000_000))
    return buffer.getvalue()


OVERSIZED_FILES = {
    "rows": lambda: b"x,class\n" + b"1,a\n2,b\n" * 101_000,
    "columns": lambda: (b"1," * 5000 + b"a\n") * 20,
    "unpacked workbook": create_workbook_bomb,
    "rows of a scene": lambda: create_scene_file(rows=10**9),
    "cells of a scene": lambda: create_scene_file(rows=200_000, columns=HEADER["columns"] * 200),
    "values in a line": lambda: create_scene_file(b"[" + b"[]," * 3_000_000 + b"0]\n"),
    "lines of a scene": lambda: create_scene_file(b'["gaps",0,[1]]\n' * 1_000_000),
}


@pytest.mark.parametrize("create_content", OVERSIZED_FILES.values(), ids=OVERSIZED_FILES)
def test_oversized_file_is_refused_cheaply(driver, create_content):
    content, scene = create_content(), driver.scene
    driver.clock.tick = 1
    tracemalloc.start()
    driver.app.dispatch_action("open-file", "open", Upload("big", len(content), content))
    assert not all(driver.run_frame() for _ in range(300))
    _, peak_bytes = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert "big cannot be opened" in driver.message
    assert driver.scene is scene
    assert (
        peak_bytes < 60e6
    )  # A workbook is unpacked up to the limit, since its index may be false.
