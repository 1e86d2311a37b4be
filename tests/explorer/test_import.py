"""Bringing a table into the page, and taking predictions out."""

import csv
import io

import pytest

from explorer.platform.base import Upload
from explorer.state.table_edits import move_point
from tests.support.app_driver import AppDriver

PLANTS = "id;height;width;soil;kind\n" + "".join(
    f"{n + 1};{n % 7 + 10 * (n % 2)},5;{n % 5},25;"
    f"{['sand', 'clay', 'loam'][n % 3]};{['fern', 'oak'][n % 2]}\n"
    for n in range(24)
)


def get_feature_names(driver):
    return [feature.name for feature in driver.scene.data.features]


def test_import_defaults_are_displayed(driver):
    driver.drop_file("plants.csv", PLANTS.encode()).assert_map_is_exact()
    assert (driver.scene.title, driver.scene.data.label) == ("plants", "kind")
    assert get_feature_names(driver) == ["height", "width", "soil"]
    assert driver.scene.parameters.scale == "standard"
    assert "Left out id (an identifier)." in driver.get_html("tab")


def test_non_ascii_file_is_imported_completely(driver):
    scene = driver.drop_file("plants.csv", PLANTS.replace("fern", "蕨").encode()).scene
    assert (len(scene.data), scene.classes) == (24, ("oak", "蕨"))


def test_text_features_can_be_ordered(driver):
    driver.paste_text(PLANTS).assert_map_is_exact()
    assert not driver.scene.data.features[2].ordered
    assert "lacks loam" in driver.dispatch_action("order", 3, "sand, clay").message
    driver.dispatch_action("order", 3, "Sand, loam, clay")
    driver.dispatch_action("axis", 0, 3)
    driver.assert_map_is_exact()
    assert driver.scene.data.X[:3, 2].tolist() == [1, 3, 2]
    driver.dispatch_action("ordered", 3).assert_map_is_exact()


def test_missing_values_exclude_rows_or_are_imputed(driver):
    driver.paste_text(PLANTS.replace("3;2,5;", "3;?;"))
    assert len(driver.scene.data) == 24
    assert 4 not in driver.dispatch_action("fill").scene.data.row_numbers


def test_parse_ambiguity_opens_dialog(driver):
    before = driver.scene
    driver.paste_text("mass\tkind\n1,234\ta\n2,500\tb\n7,125\ta\n3,000\tb\n")
    assert "1,234" in driver.get_html("dialog")
    assert driver.dispatch_action("accept-import").wait_until_idle().scene is before
    driver.dispatch_action("read-as", "decimal", "comma").wait_until_idle()
    driver.dispatch_action("accept-import")
    driver.wait_until_idle()
    assert driver.scene.data.X[0].tolist() == [1.234]
    driver.dispatch_action("reimport")
    driver.dispatch_action("read-as", "decimal", "point")
    driver.wait_until_idle().dispatch_action("accept-import").wait_until_idle()
    assert driver.scene.data.X[0].tolist() == [1234]


@pytest.mark.parametrize("content", [b"", b"\x00\x01\xff" * 99, b"PK\x03\x04junk", b"\x1f\x8bjunk"])
def test_failed_import_leaves_scene_unchanged(driver, content):
    before = driver.scene
    assert "bad.csv cannot be opened." in driver.drop_file("bad.csv", content).message
    assert driver.scene is before


def test_limits_point_to_the_command_line(driver):
    driver.app.dispatch_action("open-file", "open", Upload("huge.csv", 50_000_001, b"a,b"))
    assert "limit of 50 MB. The knn command line" in driver.message
    assert "command line" in driver.paste_text("a," * 1001 + "b\n" + "1," * 1001 + "c\n").message
    driver.paste_text("x,kind\n" + "".join(f"{n * 7 % 13}.5,c{n % 101}\n" for n in range(909)))
    assert "101 classes" in driver.get_html("dialog")
    assert driver.dispatch_action("cancel-import").scene.title == "Three colors"


def test_continuous_label_read_as_classes_gets_a_diagnostic(driver):
    driver.open_preset("Iris").dispatch_action("label", "", 0).dispatch_action("tab", "data")
    assert driver.scene.is_regression
    assert "measurement" in driver.dispatch_action("task", "", "classification").get_html()


def test_blank_labels_and_a_second_table_get_predictions(driver):
    driver.paste_text(PLANTS + "25;15,5;1,25;sand;\n")
    driver.dispatch_action("tab", "predict")
    driver.wait_until_idle()
    assert "1 of 1 row classified" in driver.get_html("tab")
    driver.paste_text("kind;width;height\nfern;1,5;2,5\nelm;1,5;14,5\noak;1,5;tall\n", "predict")
    assert "1 of 2 right" in driver.get_html("tab")
    driver.dispatch_action("download-csv").wait_until_idle()
    content = driver.platform.downloads["pasted-table-predictions.csv"]
    rows = list(csv.reader(io.StringIO(content.decode("utf-8-sig")), delimiter=";"))
    assert [row[3] for row in rows[1:]] == ["fern", "oak", ""]
    assert "tall" in rows[3][-1]
    assert "height" in driver.paste_text("width;depth\n1,5;2,5\n", "predict").get_html("tab")


def test_imported_table_survives_a_scene_file(driver):
    driver.paste_text("Plants\n\n" + PLANTS + "25;1,5;2,5;sand;oak;extra;cells\n")
    driver.dispatch_action("save-scene")
    driver.wait_until_idle()
    other = AppDriver().drop_file("plants.knn", driver.platform.downloads["pasted-table.knn"])
    assert other.scene.table.invalid_rows == driver.scene.table.invalid_rows != ()
    assert other.scene.notes == driver.scene.notes != ()
    assert other.type_cell(0, 1, "3,75").scene.data.X[0, 0] == 3.75


def test_grid_shows_moved_point_with_table_decimal_separator(driver):
    driver.paste_text(PLANTS)
    driver.store.apply_edit(move_point(driver.scene, 0, (1.234, 2)))
    assert 'value="1,234"' in driver.get_html("tab")


def test_outlier_is_reported_and_left_outside_the_window(driver):
    lines = [f"{n % 9},{99999 if n == 7 else n % 13},{'ab'[n % 2]}" for n in range(40)]
    driver.paste_text("\n".join(["x,days,kind", *lines]))
    assert "values of &quot;days&quot;, but used: 99999 on row 9." in driver.get_html("tab")
    assert driver.scene.window.y.high < 20
    assert driver.dispatch_action("fit").scene.window.y.high > 99999


def test_opening_another_file_closes_the_import_dialog(driver):
    driver.drop_file("ambiguous.csv", b"a;b;kind\n1,234;2;x\n2,345;3;y\n3,456;4;x\n")
    assert "decimals or thousands" in driver.get_html("dialog")
    driver.drop_file("plants.csv", PLANTS.encode())
    assert (driver.scene.title, driver.get_html("dialog")) == ("plants", "")
