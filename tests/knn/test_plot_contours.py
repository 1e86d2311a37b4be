"""Contours of a raster, and their conversion to pixels."""

from itertools import pairwise

import numpy as np
import pytest

from knn.plot.contours import trace_contours
from knn.plot.lines import locate_polylines
from knn.plot.viewport import Span, Viewport, Window
from knn.progress import run_to_completion


def trace_pixels(raster, **options):
    height, width = raster.shape
    return run_to_completion(trace_contours(raster, (0, width), (0, height), **options))


def compute_distances(points, polylines):
    """Return the distance of each point from the nearest segment."""
    starts, ends = np.array([pair for line in polylines for pair in pairwise(line)]).swapaxes(0, 1)
    offsets, chords = points[:, None] - starts, ends - starts
    fractions = (offsets * chords).sum(axis=2) / np.maximum(np.square(chords).sum(axis=1), 1e-9)
    return np.linalg.norm(offsets - fractions.clip(0, 1)[..., None] * chords, axis=2).min(axis=1)


def test_straight_border_is_one_segment_in_data_coordinates():
    rows, columns = np.indices((100, 200)) + 0.5
    raster = (rows > 20 + 0.3 * columns).astype(np.uint8)
    (line,) = run_to_completion(trace_contours(raster, (0, 2), (5, 4)))
    np.testing.assert_allclose(sorted(line.tolist()), [[0, 4.8], [2, 4.2]], atol=0.01)


def test_island_is_closed():
    rows, columns = np.indices((80, 80)) + 0.5
    (line,) = trace_pixels((np.hypot(rows - 40, columns - 40) < 30).astype(np.uint8))
    assert line[0].tolist() == line[-1].tolist()
    np.testing.assert_allclose(np.hypot(*(line - 40).T), 30, atol=0.75)


@pytest.mark.parametrize("shape", [(1, 9), (9, 1), (2, 2), (7, 9), (12, 5)])
@pytest.mark.parametrize("scale", [1, 4])
def test_polylines_follow_every_crack_and_nothing_else(shape, scale):
    raster = np.random.default_rng(1).integers(0, 3, shape).repeat(scale, 0).repeat(scale, 1)
    vertical = np.argwhere(raster[:, 1:] != raster[:, :-1])[:, ::-1] + np.array([1, 0.5])
    horizontal = np.argwhere(raster[1:] != raster[:-1])[:, ::-1] + np.array([0.5, 1])
    midpoints, polylines = np.concatenate([vertical, horizontal]), trace_pixels(raster)
    assert compute_distances(midpoints, polylines).max() < 1
    centers = np.concatenate([(line[1:] + line[:-1]) / 2 for line in polylines])
    assert np.linalg.norm(centers[:, None] - midpoints, axis=2).min(axis=1).max() < 1.1


def test_uniform_or_too_intricate_raster_has_no_contours():
    assert trace_pixels(np.zeros((4, 4), np.uint8)) == []
    checkerboard = np.indices((50, 50)).sum(axis=0) % 2
    assert len(trace_pixels(checkerboard, max_crack_count=4900)) == 4900
    assert trace_pixels(checkerboard, max_crack_count=4899) == []


def test_segment_with_distant_ends_is_clipped_and_not_dropped():
    viewport = Viewport(Window(Span(0, 1), Span(0, 1)), 0, 0, 100, 100)
    line = np.array([[-1e6, 0.5], [1e6, 0.5], [1e6, 0.25], [0.5, 0.25], [0.5, 0]])
    first, second = locate_polylines([line], viewport)
    np.testing.assert_allclose(first, [[-3000, 50], [3100, 50]])
    np.testing.assert_allclose(second, [[3100, 75], [50, 75], [50, 100]])
