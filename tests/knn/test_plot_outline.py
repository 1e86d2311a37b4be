"""With more than two features, the outline is a section of the neighborhood, or is absent."""

from dataclasses import replace

import numpy as np
import pytest

from knn.dataset import Dataset, Feature
from knn.explanation.breakdown import QueryBreakdown
from knn.plot.outline import build_outline
from knn.projection import PrincipalComponents, Projection
from tests.support.figures import create_view, generate_data

METRICS = ["euclidean", "manhattan", "chebyshev", "minkowski"]


def create_projected_view(data):
    loadings = np.array([[0.8, 0, 0.6], [0, 1, 0]])
    components = PrincipalComponents(
        np.arange(3), 3, np.zeros(3), np.ones(3), loadings, (0.5, 0.3), 1.0
    )
    return replace(create_view(data), projection=Projection(components, loadings @ data.X.T))


@pytest.mark.parametrize("scale", ["none", [1, 1.3, 1]])
@pytest.mark.parametrize("offset", [0, 0.2])
@pytest.mark.parametrize("is_projected", [False, True])
@pytest.mark.parametrize("metric", METRICS)
def test_outline_is_on_the_plane_at_the_kth_distance(metric, is_projected, offset, scale):
    data = generate_data(12, feature_count=3)
    view = create_projected_view(data) if is_projected else create_view(data)
    plane, model = view.get_plane((0, 0, 0)), data.classifier(k=6, metric=metric, p=3, scale=scale)
    query = plane.compute_point(0.5, 0.3) + offset * np.cross(*plane.basis)
    breakdown = QueryBreakdown(data, model, tuple(query))
    outline = build_outline(view, breakdown, (0, 0, 0))
    if is_projected and offset and metric != "euclidean":
        assert outline is None
        return
    offsets = np.array(outline.vertices or [(0.6, 0.8), (1, 0)]) * outline[:2]
    positions = offsets / (view.viewport.width / 10, -view.viewport.height / 8) + (0.5, 0.3)
    points = np.array([plane.compute_point(*position) for position in positions])
    distances = model.index_.metric.compute_distances(points, query)
    assert distances == pytest.approx(breakdown.explanation.neighbors[-1].distance)


@pytest.mark.parametrize("metric", METRICS)
def test_outline_is_absent_if_it_misses_the_plane_or_encloses_mostly_other_rows(metric):
    X = np.random.default_rng(0).normal(size=(40, 3)) + np.array([0, 0, 10])
    data = Dataset.from_rows(map(Feature, "xyz"), X, ["a", "b"] * 20)
    view, model = create_view(data), data.classifier(k=3, metric=metric, p=3)
    for query in (0, 0, 0), (0, 0, 10):
        assert build_outline(view, QueryBreakdown(data, model, query), (0, 0, 0)) is None
