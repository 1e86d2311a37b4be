"""The outline of the query's neighborhood: where the k-th neighbor's distance meets the plane."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from knn.array_types import FloatArray, Polygon
from knn.distance.cosine import CosineMetric
from knn.distance.minkowski import MinkowskiMetric
from knn.explanation.breakdown import QueryBreakdown
from knn.neighbors.plane_frame import PlaneFrame, compute_norms
from knn.plot.view import MAX_PIXEL_COORDINATE, PlotView
from knn.progress import run_to_completion
from knn.projection import ON_PLANE_TOLERANCE, Plane

SQUARE = ((1.0, 1.0), (-1.0, 1.0), (-1.0, -1.0), (1.0, -1.0))
# A wedge ends this many pixels outside the canvas, so that only its two sides are visible.
WEDGE_MARGIN = 10
# The directions in which a contour on a plane that is not along two features is sampled.
SECTION_ANGLES = np.linspace(0, 2 * np.pi, 96, endpoint=False)
# Of more points near an outline, a sample is tested for being inside it.
MAX_TESTED_POINTS = 500


class NeighborhoodOutline(NamedTuple):
    """The contour of the k-th neighbor's distance around the query, in units of the radii."""

    radius_x: float
    radius_y: float
    vertices: Polygon
    """Empty for an ellipse."""

    @property
    def is_dashed(self) -> bool:
        """A browser computes every dash, even off screen, so a very large outline is solid."""
        return max(self.radius_x, self.radius_y) < 10_000


def build_outline(
    view: PlotView, breakdown: QueryBreakdown, slice_values: Sequence[float]
) -> NeighborhoodOutline | None:
    """The plotted plane holds its fixed features at `slice_values`. The query can be off it."""
    metric = breakdown.model.index_.metric
    if view.projection:
        outline = _build_plane_section(view, breakdown, view.get_plane(slice_values))
    elif isinstance(metric, CosineMetric):
        return _build_wedge(view, breakdown, metric)
    else:
        outline = _build_slice_section(view, breakdown, slice_values)
    has_hidden_features = len(breakdown.query) > len(view.axes)
    if outline and has_hidden_features and _is_misleading(view, breakdown, outline):
        return None
    return outline


def _compute_section_radius(breakdown: QueryBreakdown, offset: float, p: float) -> float | None:
    """The part of the k-th distance that is left in a plane at the distance `offset`, if any."""
    distance = breakdown.explanation.neighbors[-1].distance
    if offset > distance:
        return None
    if not offset or p == math.inf:
        return distance
    return distance * math.pow(1 - (offset / distance) ** p, 1 / p)


def _build_slice_section(
    view: PlotView, breakdown: QueryBreakdown, slice_values: Sequence[float]
) -> NeighborhoodOutline | None:
    metric, axes, viewport = breakdown.model.index_.metric, list(view.axes), view.viewport
    if (vertices := metric.get_unit_outline(axes)) is None:
        return None
    query, center = np.array([breakdown.query, slice_values], np.float64)
    center[axes] = query[axes]
    distance: float | None = None
    if np.array_equal(center, query):
        distance = breakdown.explanation.neighbors[-1].distance
    elif isinstance(metric, MinkowskiMetric):
        offset = metric.compute_distances_dense(center[None], query).item()
        distance = _compute_section_radius(breakdown, offset, metric.p)
    if distance is None:
        return None
    is_ignored = np.isinf(metric.divisors[axes])
    if is_ignored.all():
        return None
    if is_ignored.any():  # The neighborhood is a band along the axis that counts for nothing.
        vertices = SQUARE
    radii = [d if d == math.inf else distance * d for d in metric.divisors[axes].tolist()]
    x_span, y_span, _ = viewport.visible_window
    radius_x = min(radii[0] * viewport.width / x_span.length, MAX_PIXEL_COORDINATE)
    radius_y = min(radii[-1] * viewport.height / y_span.length, MAX_PIXEL_COORDINATE)
    if len(axes) == 1:  # An interval, drawn as the two vertical sides of a tall rectangle.
        return NeighborhoodOutline(radius_x, 2.0 * viewport.height, SQUARE)
    return NeighborhoodOutline(radius_x, radius_y, vertices)


def _build_plane_section(
    view: PlotView, breakdown: QueryBreakdown, plane: Plane
) -> NeighborhoodOutline | None:
    metric, query = breakdown.model.index_.metric, np.array(breakdown.query)
    if not isinstance(metric, MinkowskiMetric):
        return None
    frame = PlaneFrame.from_plane(metric, plane)
    _, (offset,) = run_to_completion(frame.project_points(query[:, None]))
    assert view.projection
    if offset <= ON_PLANE_TOLERANCE * view.projection.components.spread:
        offset = 0
    # Under another p, the section around a query that is off the plane has no closed form.
    radius = _compute_section_radius(breakdown, offset, 2) if metric.p == 2 or not offset else None
    directions = np.array([np.cos(SECTION_ANGLES), np.sin(SECTION_ANGLES)])
    lengths = compute_norms((np.array(plane.basis) / metric.divisors).T @ directions, metric.p)
    if radius is None or lengths.min() <= 1e-9 * lengths.max():
        return None
    x_span, y_span, _ = view.viewport.visible_window
    radius_x = radius / float(lengths.min()) * view.viewport.width / x_span.length
    radius_y = radius / float(lengths.min()) * view.viewport.height / y_span.length
    if max(radius_x, radius_y) > MAX_PIXEL_COORDINATE:
        return None
    if np.ptp(lengths) <= 1e-9 * lengths.max():
        return NeighborhoodOutline(radius_x, radius_y, ())
    vertices = (directions * (lengths.min() / lengths)).T * (1, -1)  # Pixel rows run downward.
    return NeighborhoodOutline(radius_x, radius_y, tuple(map(tuple, vertices.tolist())))


def _is_misleading(view: PlotView, breakdown: QueryBreakdown, outline: NeighborhoodOutline) -> bool:
    """Whether `outline` encloses over twice as many training points as there are voters.

    The others only look near: most of their distance is in the features that the plot hides.
    """
    if not (outline.radius_x and outline.radius_y):
        return False
    x, y = view.layout.pixels[:, view.split.training_points] if view.split else view.layout.pixels
    query_x, query_y = view.locate_query(breakdown.query)
    indices = np.flatnonzero(np.abs(x - query_x) < outline.radius_x)
    limit = 2 * breakdown.explanation.voter_count
    x, y = (x[indices] - query_x) / outline.radius_x, (y[indices] - query_y) / outline.radius_y
    if not outline.vertices:
        return bool(np.count_nonzero(x * x + y.clip(-1, 1) ** 2 < 1) > limit)
    points = np.column_stack([x, y])[np.abs(y) < 1]
    stride = 1 + len(points) // MAX_TESTED_POINTS
    starts = np.array(outline.vertices)
    normals = (np.roll(starts, 1, axis=0) - starts)[:, ::-1] * (1, -1)
    # The contour is convex, so an inner point is on the same side of each edge as the query.
    is_inside = (points[::stride] @ normals.T / (starts * normals).sum(axis=1) < 1).all(axis=1)
    return bool(stride * np.count_nonzero(is_inside) > limit)


def _build_wedge(
    view: PlotView, breakdown: QueryBreakdown, metric: CosineMetric
) -> NeighborhoodOutline | None:
    """Outline the directions from the origin that are as near as the k-th neighbor's."""
    distance, viewport = breakdown.explanation.neighbors[-1].distance, view.viewport
    if (wedge := metric.compute_wedge(np.array(breakdown.query), distance, view.axes)) is None:
        return None
    center_angle, half_angle = wedge
    angles = center_angle + half_angle * np.linspace(-1, 1, 9)
    x_span, y_span, _ = viewport.visible_window
    pixels_per_unit = np.array([viewport.width / x_span.length, -viewport.height / y_span.length])
    # The arc is sampled in pixels, since the two axes can stretch angles very unequally.
    stretch = metric.divisors[list(view.axes)] * pixels_per_unit
    pixel_angles = np.arctan2(np.sin(angles) * stretch[1], np.cos(angles) * stretch[0])
    first_angle, *_, last_angle = np.unwrap(pixel_angles).tolist()
    arc = np.linspace(first_angle, last_angle, 9)
    apex = np.array(viewport.to_pixels(0.0, 0.0))
    size = np.array([view.display.width, view.display.height])
    radius = 2 * (np.abs(apex).sum() + size.sum())
    vertices = np.vstack([apex, apex + radius * np.column_stack([np.cos(arc), np.sin(arc)])])
    for axis in 0, 1:
        vertices = _clip_polygon(vertices, vertices[:, axis] + WEDGE_MARGIN)
        vertices = _clip_polygon(vertices, size[axis] + WEDGE_MARGIN - vertices[:, axis])
    if not len(vertices):
        return None
    offsets = vertices - view.locate_query(breakdown.query)
    return NeighborhoodOutline(1.0, 1.0, tuple(map(tuple, offsets.tolist())))


def _clip_polygon(vertices: FloatArray, depths: FloatArray) -> FloatArray:
    """Keep the part in a half-plane. `depths` is each vertex's signed distance into it."""
    kept = []
    for i, (vertex, depth) in enumerate(zip(vertices, depths, strict=True)):
        if (depth < 0) != (depths[i - 1] < 0):
            kept.append(vertex + (vertices[i - 1] - vertex) * (depth / (depth - depths[i - 1])))
        if depth >= 0:
            kept.append(vertex)
    return np.reshape(kept, (-1, 2))
