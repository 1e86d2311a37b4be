"""A map along a `basis` equals the predictions at `at + x * basis[0] + y * basis[1]`."""

import numpy as np
import pytest

from knn import DecisionMap, InputError, KNNClassifier, decision_map, probability_map
from knn.distance.minkowski import MinkowskiMetric
from knn.progress import run_to_completion
from tests.support.edge_cases import SHAPES, generate_edge_case
from tests.support.map_views import build_pixel_queries, generate_edge_case_plane

VIEW = {"x": (-3, 3), "y": (3, -3), "size": (40, 30), "at": [0, 0, 1]}


def assert_maps_equal_predictions(model, view, previous=None):
    queries = build_pixel_queries(model, **view)
    result = run_to_completion(DecisionMap(model, **view, previous=previous).refine())
    np.testing.assert_array_equal(model.classes_[result.winners.ravel()], model.predict(queries))
    shares = probability_map(model, **view).reshape(len(queries), -1)
    np.testing.assert_allclose(shares, model.predict_proba(queries), rtol=0, atol=1e-11)
    return result


@pytest.mark.parametrize("seed", range(40))
def test_edge_case_maps_equal_predictions(seed):
    rng = np.random.default_rng(seed)
    X, y, parameters = generate_edge_case(rng, sizes=(1, 9, 40, 150), widths=(1, 2, 3, 6, 12))
    if seed % 2:
        parameters["metric"] = "euclidean"
    model = KNNClassifier(**parameters).fit(X, y)
    assert_maps_equal_predictions(model, generate_edge_case_plane(rng, model))


@pytest.mark.parametrize("metric", ["cosine", "hamming", lambda a, b: abs(a[0] - b[1])])
@pytest.mark.parametrize("basis", [[[1, 1, 0], [0, 2, 1]], [[0, 0, 0], [0, 0, 0]]])
def test_metrics_without_bounds_are_exact(metric, basis):
    X = SHAPES["lattice"](np.random.default_rng(0), 12, 3)
    model = KNNClassifier(metric=metric).fit(X, np.arange(12) % 3)
    assert_maps_equal_predictions(model, VIEW | {"size": (6, 6), "basis": np.array(basis)})


@pytest.mark.parametrize("metric", ["euclidean", "manhattan"])
def test_previous_map_is_reused_only_on_the_same_plane(metric):
    X, y = np.random.default_rng(1).normal(size=(60, 3)), np.arange(60) % 2
    view = VIEW | {"basis": np.array([[1, 1, 0], [0, 2, 1]])}
    first = assert_maps_equal_predictions(KNNClassifier(metric=metric).fit(X, y), view)
    X[0] = 0.5, 1, 1
    model = KNNClassifier(metric=metric).fit(X, y)
    assert assert_maps_equal_predictions(model, view, first).changed_points.shape == (3, 2)
    other_view = view | {"basis": view["basis"][::-1]}
    assert assert_maps_equal_predictions(model, other_view, first).changed_points is None


@pytest.mark.parametrize("metric", ["euclidean", "manhattan", "chebyshev"])
def test_bounds_spare_nearly_all_exact_distances(metric, monkeypatch):
    rng, compute, counts = (
        np.random.default_rng(2),
        MinkowskiMetric.compute_featurewise_in_steps,
        [],
    )

    def count_distances(*arguments):
        distances = yield from compute(*arguments)
        counts.append(distances.size)
        return distances

    X = rng.normal(size=(300, 8))
    model = KNNClassifier(metric=metric).fit(X, X[:, 0] > 0)
    monkeypatch.setattr(MinkowskiMetric, "compute_featurewise_in_steps", count_distances)
    decision_map(model, (-3, 3), (-3, 3), (128, 128), at=X[0], basis=rng.normal(size=(2, 8)))
    assert sum(counts) < 128 * 128


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"basis": [1, 0, 0]}, r"has shape \(3,\).*shape \(2, 3\)"),
        ({"basis": [[1, 0, 0], [1, 0]]}, "not an array of numbers"),
        ({"basis": [["a", 0, 0], [1, 0, 0]]}, "not an array of numbers"),
        ({"basis": [[1, 0, 0], [0, np.nan, 0]]}, r"basis\[1\]\[1\] is nan"),
        ({"basis": [[1, 0, 2], [0, 1, 0]]}, r"basis\[0\]\[2\] is 2, but that feature is unordered"),
        ({"basis": [[1e100, 0, 0], [0, 1, 0]]}, "reaches 3e"),
        ({"basis": np.eye(2, 3), "axes": (0, 1)}, "only one of them"),
        ({"basis": np.eye(2, 3), "at": None}, "give a value for each in `at`"),
    ],
)
def test_invalid_basis_is_refused(arguments, message):
    model = KNNClassifier(k=1, unordered=[2]).fit(np.eye(3), [0, 1, 2])
    with pytest.raises(InputError, match=message):
        decision_map(model, **VIEW | arguments)


def test_named_components_are_matched_by_name():
    pandas = pytest.importorskip("pandas")
    X = pandas.DataFrame(np.random.default_rng(3).normal(size=(30, 3)), columns=list("abc"))
    model, basis = KNNClassifier().fit(X, np.arange(30) % 3), X[:2]
    expected = decision_map(model, **VIEW, basis=basis.to_numpy())
    for named_basis in basis[list("cab")], basis[list("cab")].to_dict("records"):
        np.testing.assert_array_equal(decision_map(model, **VIEW, basis=named_basis), expected)
