"""Sorting, explaining and downloading the predicted rows."""

import re

import pytest

TRAINING = "x,soil,class\n" + "".join(
    f"{x},{'clay' if x % 3 else 'sand'},{'low' if x < 10 else 'high'}\n" for x in range(20)
)


@pytest.fixture
def driver(driver):
    driver.paste_text(TRAINING).accept_import().dispatch_action("toggle-map")
    return driver.dispatch_action("all-features")  # "x" counts the rows, so it starts unticked.


def list_row_numbers(driver):
    return re.findall(
        r'<tr[^>]*><td class="number">(?:<button[^>]*>)?(\d+)', driver.get_html("tab")
    )


def test_rows_are_sorted_by_share_with_unclassified_ones_last(driver):
    driver.paste_text("x,soil\n1,clay\nfar,clay\n9.4,clay\n19,clay\n", "predict")
    assert list_row_numbers(driver) == ["2", "3", "4", "5"]
    driver.dispatch_action("sort-predictions", "", "ascending")
    assert list_row_numbers(driver) == ["4", "2", "5", "3"]
    driver.dispatch_action("sort-predictions", "", "descending")
    assert list_row_numbers(driver) == ["2", "5", "4", "3"]


def test_click_explains_the_row_and_pins_the_query(driver):
    driver.paste_text("x,soil\n1,clay\n9.4,sand\n", "predict")
    driver.dispatch_action("explain-prediction", 3).wait_until_idle()
    assert (driver.scene.query_vector, driver.scene.is_query_pinned) == ((9.4, 2), True)
    assert driver.breakdown.describe_tally() in driver.get_text("tab")
    assert "Tally" not in driver.dispatch_action("explain-prediction", 3).get_text("tab")
    driver.dispatch_action("explain-prediction", 3).dispatch_action("set", "k", 1)
    assert "Tally" not in driver.wait_until_idle().get_text("tab")


@pytest.mark.parametrize("rows", ["x,soil\n18.2,peat\n1,clay\n", "x,other\n18.2,1\n1,2\n"])
def test_row_that_the_query_cannot_hold_is_explained_without_it(driver, rows):
    query = driver.paste_text(rows, "predict").scene.query_vector
    text = driver.dispatch_action("explain-prediction", 2).wait_until_idle().get_text("tab")
    assert "Tally: high 5." in text
    assert "cannot show this row" in text
    assert driver.scene.query_vector == query


def test_csv_has_each_class_share_on_request(driver):
    driver.paste_text("x,soil\nfar,clay\n1,clay\n", "predict")
    assert b"share of" not in driver.download_file("download-csv")[1]
    content = driver.dispatch_action("toggle-class-shares").download_file("download-csv")[1]
    cells = [line.split(",")[-2:] for line in content.decode().splitlines()]
    assert cells == [["share of high", "share of low"], ["", ""], ["0", "1"]]
