"""Seeded views of a map, and the queries at their pixels."""

import numpy as np

from tests.support.edge_cases import pick_one


def build_pixel_queries(model, x, y, size, axes=(0, 1), at=None, basis=None):
    width, height = size
    queries = np.zeros((height, width, model.n_features_in_)) + (0 if at is None else at)
    xs = x[0] + (np.arange(width) + 0.5) * (x[1] - x[0]) / width
    ys = (y[0] + (np.arange(height) + 0.5) * (y[1] - y[0]) / height)[:, None]
    if basis is not None:
        queries = queries + xs[:, None] * basis[0] + ys[..., None] * basis[1]
    else:
        for feature, values in zip(axes, (xs, ys), strict=False):
            queries[..., feature] = values
    return queries.reshape(width * height, -1)


def generate_edge_case_view(rng, X):
    axes = tuple(rng.permutation(X.shape[1])[:2].tolist())
    zoom, shift = pick_one(
        rng, [(1.2, 0), (1.2, 0), (1, 0), (30, 3), (1e4, 0), (1, 1e3), (1e-6, 0.2), (-1.5, 0)]
    )
    spans = []
    for j in (axes * 2)[:2]:
        center = np.median(X[:, j])
        half_width = np.median(np.abs(X[:, j] - center)) * 2 or 1
        spans.append((center + half_width * (shift - zoom), center + half_width * (shift + zoom)))
    size = pick_one(rng, [(1, 1), (70, 1), (3, 90), (37, 23), (64, 64)])
    if rng.random() < 0.2:  # Pixel centers on and midway between lattice points cause ties.
        spans, size = [(-4.125, 4.125)] * 2, (33, 33)
    return {"x": spans[0], "y": spans[1], "size": size, "axes": axes, "at": pick_one(rng, X)}


def generate_edge_case_plane(rng, model):
    """A view with a basis, whose vectors may be orthogonal, oblique, parallel or zero."""
    X, divisors = model.index_.X, np.nan_to_num(model.index_.metric.divisors, posinf=1)
    spreads = np.median(np.abs(X - np.median(X, axis=0)), axis=0)
    u, v = rng.normal(size=(2, X.shape[1])) * ~model.index_.metric.unordered
    normal = v - u * (u @ v) / (u @ u or 1)
    length = (spreads / divisors).max() or 1
    basis = pick_one(
        rng,
        [
            np.array([u, normal]) * divisors * length,
            np.array([u, normal + 3e-8 * u]) * divisors * length,
            np.array([u, v]) * spreads,
            np.array([u, v]) * spreads * (rng.random((2, len(u))) < 0.5),
            np.array([u, v]).round(),
            np.array([u, -2 * u + pick_one(rng, [0, 1e-9]) * v]) * spreads,
            np.array([u, v]) * spreads * pick_one(rng, [[[0], [1]], [[1], [0]], 0]),
        ],
    )
    zoom, shift = pick_one(rng, [(2, 0), (2, 0), (30, 3), (1e4, 0), (1, 1e3), (1e-6, 0.2), (-2, 0)])
    span, size = (shift - zoom, shift + zoom), pick_one(rng, [(1, 1), (70, 1), (3, 50), (37, 23)])
    if rng.random() < 0.3:  # Pixel centers on and midway between lattice points cause ties.
        span, size = (-4.125, 4.125), (33, 33)
    return {"x": span, "y": span, "size": size, "at": pick_one(rng, X), "basis": basis}
