"""The pixel buffer of a map of means, which is painted in square cells."""

from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

from knn.array_types import FloatArray, IntArray
from knn.progress import PAIRS_PER_STEP

# Each side of the buffer is padded to a multiple of a tile, so that a cell within one needs no
# clipping. The tile shrinks for a short side, such as the single row of a map with one axis.
MIN_TILE_SIZE, MAX_TILE_SIZE = 4, 32
VALUES_PER_STEP = 4 * PAIRS_PER_STEP


class MeanRaster:
    """`values` is (height, width, channels)."""

    def __init__(self, size: tuple[int, int], channel_count: int) -> None:
        self._tile_size = min(max(1 << (min(size) - 1).bit_length(), MIN_TILE_SIZE), MAX_TILE_SIZE)
        width, height = (length + -length % self._tile_size for length in size)
        self.values: FloatArray = np.zeros((height, width, channel_count))
        self.is_painted = False
        """Whether every pixel has a value, if only an estimate."""

    def paint_cells(self, cell_size: int, positions: IntArray, means: FloatArray) -> Iterator[None]:
        """`positions` is (2, cells), in units of `cell_size`, and `means` is (cells, channels)."""
        if cell_size > self._tile_size:
            yield from self._paint_large_cells(cell_size, positions, means)
            return
        batch_size = max(1, VALUES_PER_STEP // (cell_size**2 * means.shape[1]))
        for start in range(0, len(means), batch_size):
            if start:
                yield None
            batch = slice(start, start + batch_size)
            runs, indices = self._locate_runs(cell_size, *positions[:, batch])
            runs[indices] = means[batch].repeat(cell_size, axis=0).ravel().view(runs.dtype)

    def paint_pixels(
        self,
        cell_size: int,
        columns: IntArray,
        rows: IntArray,
        means: FloatArray,
        skipped: IntArray,
    ) -> None:
        """Give each pixel of some cells its own mean, except those at the indices `skipped`.

        `means` is (pixels, channels), with the pixels in the order (row, column, cell).
        """
        shape = cell_size, cell_size, len(columns)
        y, x, cells = np.unravel_index(skipped, shape)
        means[skipped] = self.values[rows[cells] * cell_size + y, columns[cells] * cell_size + x]
        pixels = means.ravel().view((np.void, means[0].nbytes)).reshape(shape)
        runs, indices = self._locate_runs(cell_size, columns, rows)
        runs[indices] = np.ascontiguousarray(pixels.transpose(0, 2, 1)).view(runs.dtype)[..., 0]

    def _locate_runs(
        self, cell_size: int, columns: IntArray, rows: IntArray
    ) -> tuple[NDArray[np.void], IntArray]:
        """View each run of `cell_size` pixels as one item, so that a cell's row takes one copy.

        Also return the indices of the given cells' rows in that view: (cell_size, cells).
        """
        width = self.values.shape[1]
        runs = self.values.ravel().view((np.void, cell_size * self.values[0, 0].nbytes))
        return runs, rows * width + columns + np.arange(0, width, width // cell_size)[:, None]

    def _paint_large_cells(
        self, cell_size: int, positions: IntArray, means: FloatArray
    ) -> Iterator[None]:
        height, width, channel_count = self.values.shape
        strip_height = max(1, VALUES_PER_STEP // (min(cell_size, width) * channel_count))
        value_count = 0
        for (x, y), mean in zip((positions.T * cell_size).tolist(), means, strict=True):
            cell = self.values[y : y + cell_size, x : x + cell_size]
            cell[0] = mean  # Copying this row is faster than broadcasting a few channels.
            for start in range(1, min(cell_size, height - y), strip_height):
                strip = cell[start : start + strip_height]
                strip[:] = cell[0]
                if (value_count := value_count + strip.size) >= VALUES_PER_STEP:
                    value_count = 0
                    yield None
