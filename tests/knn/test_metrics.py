"""A metric that is not Minkowski gets brute force's results in every interface."""

import numpy as np
import pytest

from knn import DecisionMap, InputError, KNNClassifier, decision_map, evaluate, reference
from knn.dataset import Dataset, Feature
from knn.distance.base import METRICS, MetricAdapter, MetricDefinition
from knn.explanation.breakdown import QueryBreakdown
from knn.explanation.report import format_report_in_steps
from knn.parameters import ModelParameters
from knn.plot.figure import build_figure
from knn.plot.view import PlotView, Query
from knn.plot.viewport import Display, Span, Window
from knn.progress import PAIRS_PER_STEP, run_to_completion


class Canberra:
    """Depends on the values as well as their differences, so no Minkowski bound holds."""

    def __init__(self):
        self.pair_count = 0

    def compute_distances(self, points, query):
        self.pair_count += len(points)
        return (np.abs(points - query) / (np.abs(points) + np.abs(query) + 0.1)).sum(axis=1)


class DescribedCanberra(Canberra):
    def format_formula(self, point, query):
        return f"canberra({point[0]}; {query[0]})"

    def compute_contributions(self, points, query):
        return np.array([[0.25], [0.75]]).repeat(len(points), axis=1)

    def get_unit_outline(self, axes):
        return ((1, 0), (0, 1), (-1, -1))


class FunctionMetric:
    def __init__(self, function):
        self.compute_distances = function


def create_dataset(row_count, feature_count):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(row_count, feature_count)) * np.arange(1, feature_count + 1)
    features = [Feature(f"x{j}") for j in range(feature_count)]
    return Dataset.from_rows(features, X, rng.choice(list("abc"), row_count).tolist())


# Under a Minkowski metric, 2 features would select the k-d tree and 9 the tiled scan.
@pytest.fixture(params=[2, 9])
def data(request):
    return create_dataset(3200, request.param)


@pytest.mark.parametrize("scale", ["none", "standard"])
def test_neighbors_equal_direct_calls_on_scaled_values(data, scale):
    model, queries = data.classifier(k=5, metric=Canberra(), scale=scale), data.X[:40] + 0.25
    divisors = data.X.std(axis=0) if scale == "standard" else 1
    expected = [Canberra().compute_distances(data.X / divisors, q / divisors) for q in queries]
    distances, rows = model.kneighbors(queries)
    np.testing.assert_array_equal(rows, np.argsort(expected)[:, :5])
    np.testing.assert_allclose(distances, np.sort(expected)[:, :5])
    assert rows.tolist() != data.classifier(k=5, scale=scale).kneighbors(queries)[1].tolist()
    assert model.predict(queries).tolist() == [reference.classify(model, q) for q in queries]


def test_explanation_equals_reference(data):
    model, query = data.classifier(k=5, metric=Canberra(), weights="distance"), data.X[0] + 0.25
    breakdown = QueryBreakdown(data, model, tuple(query.tolist()), axes=(0, 1))
    expected = reference.find_neighbors(model, query)
    assert breakdown.explanation == model.explain(query)
    assert breakdown.explanation.label == reference.classify(model, query)
    assert [(n.row, n.distance) for n in breakdown.explanation.neighbors] == expected
    assert [(row.row, row.distance) for row in breakdown.get_ranked_rows(0, 5)] == expected


def test_leave_one_out_equals_reference(data):
    scores = evaluate(data.classifier(metric=Canberra()), [1, 4])
    for row in range(0, len(data), 160):
        X, y = np.delete(data.X, row, axis=0), np.delete(data.y, row)
        models = [KNNClassifier(k, Canberra()).fit(X, y) for k in scores.ks]
        expected = [reference.classify(model, data.X[row]) for model in models]
        assert scores.classes[scores.predicted[:, row]].tolist() == expected


@pytest.mark.parametrize(("size", "axes"), [((13, 7), (1, 0)), ((37, 2), (1,)), ((1, 1), (0, 1))])
def test_map_equals_reference(data, size, axes):
    model, (width, height) = data.classifier(k=4, metric=Canberra()), size
    winners, tied = decision_map(
        model, (-2, 2), (-1, 3), size, axes=axes, at=data.X[0], return_tied=True
    )
    for row, column in np.ndindex(height, width):
        query = data.X[0].copy()
        center = -2 + (column + 0.5) * 4 / width, -1 + (row + 0.5) * 4 / height
        query[list(axes)] = center[: len(axes)]
        assert model.classes_[winners[row, column]] == reference.classify(model, query)
        assert tied[row, column] == bool(model.explain(query).ties.classes)


def test_map_has_bounded_steps_and_classifies_each_pixel_once():
    metric, data = Canberra(), create_dataset(300, 2)
    dense_map = DecisionMap(data.classifier(metric=metric), (-2, 2), (-1, 3), (70, 45))
    dense_map.raster.outcomes.fill(255)
    progress, pair_counts = [], [0]
    for fraction in dense_map.refine():
        assert dense_map.outcomes.max() < 255  # Every pixel has a preview.
        progress.append(fraction)
        pair_counts.append(metric.pair_count)
    assert progress == sorted(progress)
    assert np.diff(pair_counts).max() <= PAIRS_PER_STEP
    assert (metric.pair_count, dense_map.exact) == (70 * 45 * 300, True)


@pytest.mark.parametrize("metrics", [("euclidean", Canberra()), (Canberra(), "euclidean")])
def test_map_does_not_reuse_a_map_of_another_metric(metrics):
    old, new = (create_dataset(50, 2).classifier(metric=metric) for metric in metrics)
    view = (-2, 2), (-1, 3), (20, 20)
    previous = run_to_completion(DecisionMap(old, *view).refine())
    updated = run_to_completion(DecisionMap(new, *view, previous=previous).refine())
    np.testing.assert_array_equal(updated.winners, decision_map(new, *view))


def test_prepare_in_steps_computes_all_distances_in_advance():
    metric, data = Canberra(), create_dataset(700, 1000)
    breakdown = QueryBreakdown(data, data.classifier(metric=metric), (0,) * 1000, axes=(0, 1))
    assert len(list(breakdown.prepare_in_steps())) > 1
    assert metric.pair_count == 700
    run_to_completion(format_report_in_steps(breakdown, 10))
    assert metric.pair_count == 700


@pytest.mark.parametrize(
    ("metric", "formula", "shares", "has_outline"),
    [
        (Canberra(), "d((1 / 2, −4), (0 / 2, 3))", [], False),
        (DescribedCanberra(), "canberra(1 / 2; 0 / 2)", [("y", 0.75), ("x", 0.25)], True),
    ],
)
def test_optional_methods_have_fallbacks(metric, formula, shares, has_outline):
    data = Dataset.from_rows([Feature("x"), Feature("y")], [[1, -4]], ["a"])
    breakdown = QueryBreakdown(data, data.classifier(k=1, metric=metric, scale=[2, 1]), (0, 3))
    assert breakdown.get_ranked_rows(0, 1)[0].formula == formula
    assert breakdown.feature_shares == shares
    assert (breakdown.model.index_.metric.get_unit_outline((0, 1)) is not None) == has_outline
    assert f"{type(metric).__name__} distance" in breakdown.describe_settings()[1]


def test_figure_of_a_slice_has_neighbors_but_no_outline():
    data = create_dataset(50, 3)
    breakdown = QueryBreakdown(data, data.classifier(metric=Canberra()), (0, 0, 1), axes=(0, 1))
    view = PlotView(data, data.classes, (0, 1), Window(Span(-3, 3), Span(-3, 3)), Display())
    figure = build_figure(view, Query(breakdown.query, breakdown=breakdown))
    assert (len(figure.query.neighbors), figure.query.outline) == (3, None)
    opacity_indices = figure.points.opacity_indices[np.abs(data.X[:, 2] - 1).argsort()].tolist()
    assert opacity_indices == sorted(opacity_indices)
    assert opacity_indices[0] < opacity_indices[-1]


def test_registered_metric_is_valid_by_name(monkeypatch):
    definition = MetricDefinition("Canberra", lambda _, *rest: MetricAdapter(Canberra(), *rest))
    monkeypatch.setitem(METRICS, "canberra", definition)
    ModelParameters(metric="canberra").validate()
    model = KNNClassifier(k=1, metric="canberra").fit([[0.9]], ["a"])
    assert model.compute_distances([0]) == pytest.approx([0.9])


def test_metric_object_rejects_unordered_features():
    with pytest.raises(InputError, match=r"unordered is \[1\], which a metric object cannot"):
        KNNClassifier(k=1, metric=Canberra(), unordered=[1]).fit([[0, 1]], ["a"])


@pytest.mark.parametrize(
    ("result", "message"),
    [
        (1.0, r"shape \(\) for 2 points"),
        ([1, -1], "-1.0"),
        ([np.nan, 1], "nan"),
        ([1, np.inf], "inf"),
    ],
)
def test_invalid_distances_are_rejected(result, message):
    model = KNNClassifier(k=1, metric=FunctionMetric(lambda *_: result)).fit([[0], [1]], [0, 1])
    with pytest.raises(InputError, match=f"FunctionMetric.compute_distances returned {message}"):
        model.predict([[0]])


@pytest.mark.parametrize("result", [[1, 0], np.float32([1, 0]), [1, -0.0], [1, -1e-16]])
def test_integers_and_negative_rounding_errors_are_accepted(result):
    model = KNNClassifier(k=2, metric=FunctionMetric(lambda *_: result)).fit([[0], [1]], [0, 1])
    distances, rows = model.kneighbors([[0]])
    assert (distances.tolist(), rows.tolist()) == ([[0, 1]], [[1, 0]])
