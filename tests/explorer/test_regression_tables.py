"""Regression tables on the page: opening, typing, the task switch, predictions and links."""

import numpy as np
import pytest

HOMEWORK = "x,y\n1,2\n2,4\n3,5\n4,4\n5,5\n"


@pytest.mark.parametrize("target", ["open", "cell"])
def test_pasted_curve_opens_as_regression(driver, target):
    driver.dispatch_action("type-table")
    driver.paste_text(HOMEWORK, target, driver.get_cell_address(0, 0) * (target == "cell"))
    assert driver.scene.data.targets.tolist() == [2, 4, 5, 4, 5]


def test_typed_labels_decide_the_task_until_the_user_does(driver):
    driver.dispatch_action("type-table").type_rows(
        "5,45,77", "6,26,47", "5,30,55"
    ).wait_until_idle()
    assert (driver.scene.data.label, driver.scene.data.y.tolist()) == ("target", [77, 47, 55])
    assert driver.breakdown.explanation.value == pytest.approx(179 / 3)
    driver.type_cell(2, 2, "77").wait_until_idle()
    assert (driver.scene.data.label, driver.scene.classes) == ("class", ("47", "77"))
    driver.dispatch_action("task", "", "classification").type_cell(2, 2, "55").wait_until_idle()
    assert driver.scene.data.classes == ("47", "55", "77")


def test_two_typed_columns_offer_regression(driver):
    driver.dispatch_action("type-table").type_rows(*HOMEWORK.split()[1:]).wait_until_idle()
    assert "Predict y as a number" in driver.get_text("tab")
    scene = driver.dispatch_action("predict-last-column").wait_until_idle().scene
    assert [column.name for column in scene.table.columns] == ["x", "y"]
    assert scene.data.targets.tolist() == [2, 4, 5, 4, 5]


def test_switch_survives_a_link_without_the_unlabeled_rows(driver):
    driver.drop_file("wine.csv", b"acid,quality\n1,5\n2,6\n3,5\n4,6\n5,5\n6,\n")
    assert driver.scene.data.classes == ("5", "6")
    driver.dispatch_action("task", "", "regression").wait_until_idle().dispatch_action("share")
    scene = driver.open_link(driver.copy_link()).scene
    assert (len(scene.table), scene.data.targets.tolist()) == (5, [5, 6, 5, 6, 5])


def test_predict_tab_lists_scores_and_downloads_values(driver):
    driver.drop_file("curve.csv", b"x;y\n1;1,5\n2;2,5\n4;8\n")
    driver.drop_file("new.csv", b"x;y\n4,2;7,5\n1,1;2\n", "predict")
    driver.dispatch_action("sort-predictions", "", "ascending")
    text = driver.dispatch_action("explain-prediction", "2").wait_until_idle().get_text("tab")
    assert "2 of 2 rows predicted" in text
    assert text.index("1,1") < text.index("4,2")
    assert "share" not in text
    assert '"number">1,5<' in driver.get_html("tab")
    assert driver.download_file("download-csv")[1].splitlines()[2] == b"1,1;2;1,5;#2;"
    driver.dispatch_action("use-as-test-file").wait_until_idle()
    assert driver.store.committed.split.points.y.tolist() == [1.5, 2.5, 8, 7.5, 2]


def test_first_axes_are_the_features_that_predict_the_target(driver):
    X = np.random.default_rng(0).uniform(0, 9, (120, 5)).round(3)
    rows = np.column_stack([X, X[:, 1] * X[:, 3]])
    text = "a,b,c,d,e,f\n" + "\n".join(",".join(map(str, row)) for row in rows)
    assert driver.drop_file("product.csv", text.encode()).scene.axes == (1, 3)
