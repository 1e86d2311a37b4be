"""Every stored sample of each format version opens whole, with its answer."""

import json
from html import unescape

import pytest

from explorer.features.lessons.course import LESSONS
from knn.datasets.shapes import SHAPES
from tests.support.stored_samples import (
    SAMPLE_DIRECTORY,
    SAMPLE_NAMES,
    read_expected_content,
    read_sample,
)


def describe_scene(driver):
    """The open scene in the form of a sample's `expected.json`, without neighbors and remarks."""
    scene = driver.scene
    table, data = scene.table, scene.data
    columns = [column.format_cells(slice(None), table.decimal) for column in table.columns]
    rows = zip(map(str, table.row_numbers), *columns, strict=True)
    return {
        "title": scene.title.removesuffix(" (shared)"),
        "answer": driver.prediction,
        "label": data.label,
        "features": [[each.name, list(each.levels), each.ordered] for each in data.features],
        "classes": list(scene.classes),
        "query": list(scene.query_vector),
        "axes": list(scene.axes),
        "window": [list(scene.window.x), list(scene.window.y), scene.window.is_square],
        "pinned": scene.is_query_pinned,
        "regions": scene.show_decision_map,
        "fill": scene.roles.impute_missing,
        "settings": list(scene.parameters),
        "generator": scene.synthetic_config and list(scene.synthetic_config),
        "lesson": scene.lesson,
        "voting_row_count": len(data),
        "broken": [list(row) for row in table.invalid_rows],
        "rows": ["|".join(row) for row in rows],
        "columns": [column.name for column in table.columns],
    }


def test_samples_cover_every_generator_and_lesson_of_version_1():
    contents = [read_expected_content(name) for name in SAMPLE_NAMES]
    shapes = {each["generator"][0] for each in contents if each["generator"]}
    assert shapes == SHAPES.keys() - {"Mixture"}
    stored_lessons = {each["lesson"] for each in contents} - {""}
    assert len(stored_lessons) == 6
    assert stored_lessons <= set(LESSONS)


@pytest.mark.parametrize("form", ["link", "knn"])
@pytest.mark.parametrize("name", SAMPLE_NAMES)
def test_sample_opens_whole(driver, name, form):
    content, expected = read_sample(name, form), read_expected_content(name)
    if form == "link":
        driver.open_link(content.decode().strip())
    else:
        driver.drop_file(f"{name}.knn", content)
    driver.wait_until_idle()

    expected_neighbors, expected_remarks = expected.pop("neighbors"), expected.pop("remarks")
    expected["settings"].append("first")  # The migration adds `distance_ties`.
    if expected["generator"]:
        expected["generator"].append(0)  # Version 1 has no noise features.
    assert describe_scene(driver) == expected
    row_numbers = driver.scene.data.row_numbers
    assert [
        [row_numbers[neighbor.row], neighbor.label, pytest.approx(neighbor.distance)]
        for neighbor in driver.breakdown.explanation.neighbors
    ] == expected_neighbors
    data_tab = unescape(driver.dispatch_action("tab", "data").get_html("tab"))
    note_list = data_tab.partition("</summary>")[2]
    assert [note_list.count(remark) for remark in expected_remarks] == [1] * len(expected_remarks)


@pytest.mark.parametrize("name", ["version 1, without fill", "version 1, with fill", "version 2"])
def test_sample_keeps_its_filled_values_and_class_spellings(driver, name):
    """Its table has 1 and 1.0 as classes, missing categories, an empty row, 2, 4, more and 12%."""
    path = SAMPLE_DIRECTORY.with_name("gaps-and-spellings.json")
    expected = json.loads(path.read_bytes())[name]
    driver.open_link("#" + expected.pop("link"))
    for _ in "as stored", "after saving in the current version":
        data = driver.scene.data
        assert expected == {
            "classes": list(data.classes),
            "rows": data.row_numbers.tolist(),
            "X": data.X.tolist(),
            "y": data.y.tolist(),
            "answer": driver.prediction,
        }
        driver.drop_file(*driver.download_file("save-scene"))


def describe_evaluation_and_view(driver):
    scene = driver.wait_until_idle().scene
    return {
        "answer": driver.breakdown.summary.answer,
        "is_regression": scene.is_regression,
        "method": scene.evaluation.describe(),
        "score": scene.score_name,
        "threshold": scene.threshold,
        "test_rows": scene.test_file and len(scene.test_file.table),
        "has_components": driver.store.view.projection is not None,
        "generator": scene.synthetic_config and list(scene.synthetic_config),
        "score_at_k_5": round(float(driver.evaluation.scores.values[4]), 6),
    }


@pytest.mark.parametrize("name", ["test file", "regression", "mixture"])
def test_sample_keeps_its_evaluation_and_view(driver, name):
    path = SAMPLE_DIRECTORY.with_name("evaluation-and-view.json")
    expected = json.loads(path.read_bytes())[name]
    driver.open_link("#" + expected.pop("link"))
    assert describe_evaluation_and_view(driver) == expected
