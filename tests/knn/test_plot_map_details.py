"""The vote shares, the boundary and the Voronoi cells of a map."""

import tracemalloc

import numpy as np
import pytest

from knn import probability_map
from knn.plot import map_details
from knn.plot.map_details import compute_shading, trace_cells
from knn.plot.regions import MAX_SHADE, MapRequest
from knn.progress import run_to_completion
from tests.support.figures import convert_to_regression, create_query, create_view, generate_data


def create_request(data, size, **parameters):
    query = create_query(view := create_view(data), **parameters)
    return MapRequest.from_view(view, query.breakdown.model, query.values)._replace(size=size)


@pytest.mark.parametrize(
    "parameters",
    [{}, {"weights": "distance"}, {"metric": "cosine"}, {"class_weight": {"a": 3, "b": 1, "c": 1}}],
)
@pytest.mark.parametrize("feature_count", [1, 3])
def test_shades_are_the_winners_share_in_every_band(monkeypatch, parameters, feature_count):
    monkeypatch.setattr(map_details, "MAX_SHARES_PER_BAND", 1000)
    request = create_request(generate_data(30, feature_count), (40, 30), **parameters)
    shades = run_to_completion(compute_shading(request)).shades
    model, x, y, size, axes, at, *_ = request
    expected = probability_map(model, x, y[::-1], size, axes=axes, at=at).max(axis=2)
    assert np.abs((1 + 2 * (shades / MAX_SHADE)) / 3 - expected).max() < 1 / MAX_SHADE


def test_memory_is_bounded_with_100_classes():
    data = generate_data(200, classes=tuple(map(str, range(100))))
    request = create_request(data, (1400, 1200))  # Its shares would take 1.3 GB.
    tracemalloc.start()
    try:
        run_to_completion(compute_shading(request))
        assert tracemalloc.get_traced_memory()[1] < 50e6
    finally:
        tracemalloc.stop()


@pytest.mark.parametrize("parameters", [{}, {"distance_ties": "share", "weights": "distance"}])
@pytest.mark.parametrize("convert", [lambda data: data, convert_to_regression])
def test_cell_borders_are_equidistant_from_their_two_nearest_rows(parameters, convert):
    data = generate_data(12)
    repeated = convert(data.select_rows(np.array([*range(12), 3, 4, 4])))
    request = create_request(repeated, (200, 160), k=1, **parameters)
    polylines = run_to_completion(trace_cells(request)).polylines
    distances = np.sort(np.linalg.norm(np.concatenate(polylines)[:, None] - data.X, axis=2))
    assert len(polylines) >= 18
    assert (distances[:, 1] - distances[:, 0]).max() < 2 * request.x.length / 200
