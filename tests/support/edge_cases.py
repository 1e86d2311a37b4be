"""Seeded data and parameters that exercise ties, rounding, overflow and underflow."""

import numpy as np
from hypothesis import strategies as st

from knn import KNNClassifier

# Each maps a random generator, n rows and d features to an (n, d) array.
SHAPES = {
    "normal": lambda rng, n, d: rng.normal(size=(n, d)),
    "lattice": lambda rng, n, d: rng.integers(-3, 4, (n, d)) * 1.0,
    "tenths": lambda rng, n, d: rng.integers(-9, 10, (n, d)) / 10,
    "duplicates": lambda rng, n, d: rng.normal(size=(4, d))[rng.integers(0, 4, n)],
    "few copies": lambda rng, n, d: rng.normal(size=(n // 3 + 1, d))[
        rng.integers(0, n // 3 + 1, n)
    ],
    "single point": lambda rng, n, d: np.ones((n, d)),
    "diagonal": lambda rng, n, d: rng.normal(size=(n, 1)) * np.ones(d),
    "along an axis": lambda rng, n, d: rng.normal(size=(n, 1)) * np.eye(d)[0],
    "near 1e9": lambda rng, n, d: 1e9 + rng.integers(0, 40, (n, d)) / 4,
    "scales 1e6 apart": lambda rng, n, d: rng.normal(size=(n, d)) * np.geomspace(1e-3, 1e3, d),
    "outlier": lambda rng, n, d: rng.normal(size=(n, d)) * np.where(np.eye(n, 1), 1e8, 1),
    "tiny": lambda rng, n, d: rng.normal(size=(n, d)) * 1e-158,
    "too small to square": lambda rng, n, d: rng.integers(-9, 10, (n, d)) * 1e-200,
    "huge": lambda rng, n, d: rng.normal(size=(n, d)) * 1e90,
}
METRIC_PARAMETERS = [
    *({"metric": name} for name in ("euclidean", "euclidean", "manhattan", "chebyshev")),
    *({"metric": "minkowski", "p": p} for p in (1.5, 3, 400)),
]

random_generators = st.integers(0, 2**32 - 1).map(np.random.default_rng)


def pick_one(rng, choices):
    return list(choices)[rng.integers(len(choices))]


def generate_edge_case(rng, sizes=(1, 2, 9, 40, 400), widths=(1, 2, 2, 2, 3, 6)):
    """Return X, y and classifier parameters. `sizes` are row counts, `widths` feature counts."""
    n, d, shape = pick_one(rng, sizes), pick_one(rng, widths), pick_one(rng, SHAPES)
    X = SHAPES[shape](rng, n, d)
    class_count = pick_one(rng, [1, 2, 2, 3, 3, 7, 200])
    labels_by_x = np.argsort(np.argsort(X[:, 0])) * class_count // n
    y = labels_by_x if rng.random() < 0.5 else rng.integers(0, class_count, n)
    parameters = {
        "k": min(n, pick_one(rng, [1, 2, 3, 4, 8, 15, n])),
        "weights": pick_one(rng, ["uniform", "uniform", "distance"]),
        "scale": pick_one(rng, ["none", "none", "standard", "minmax"]),
        "ties": pick_one(rng, ["nearest", "lowest-label"]),
        "unordered": [rng.integers(d)] if shape == "lattice" and rng.random() < 0.4 else [],
    }
    parameters |= pick_one(rng, METRIC_PARAMETERS)
    parameters["distance_ties"] = pick_one(rng, ["first", "share"])
    return X, y, parameters | {"class_weight": generate_class_weight(rng, class_count)}


def generate_class_weight(rng, class_count):
    """Small ratios cause ties between unequal counts. The others are the limits of the range."""
    values = pick_one(rng, [[1, 2, 3], [0.4, 0.6], [0.1, 0.2, 0.3], [1e-9, 1, 1e6]])
    mapping = dict(enumerate(rng.choice(values, class_count).tolist()))
    return pick_one(rng, [None, None, None, "balanced", mapping, mapping])


def generate_edge_case_model(rng, **options):
    X, y, parameters = generate_edge_case(rng, **options)
    return KNNClassifier(**parameters).fit(X, y), X
