"""The model that the page sets up for an imported table, and the questions that it asks first."""

import gzip
import re
from html import unescape

import pytest

from explorer.platform.base import Upload

# Both `region` and `plan` could be the label.
CUSTOMERS = "age,region,spend,plan,visits\n" + "".join(
    f"{20 + n * 7 % 41},{['north', 'south', 'west'][n % 3]},{n * 37 % 90}.5,"
    f"{['basic', 'plus'][n // 2 % 2]},{n * 13 % 31}.25\n"
    for n in range(60)
)
PUPILS = "name,hours,sleep,grades,club,result\n" + "".join(
    f"Pupil {chr(65 + n % 26)}{chr(97 + n // 26)},{n % 9 + 4 * (n % 2)}.5,{n % 4}.25,{n * 7 % 11},"
    f"{['chess', 'choir', 'judo'][n % 3]},{['fail', 'pass'][(n + (n == 6)) % 2]}\n"
    for n in range(40)
)
POLISH = "wysokość;masa;class\n" + "".join(
    f"{n},5;{n % 5},5;{['żółć', 'łąka'][n % 2]}\n" for n in range(12)
)


def get_feature_names(driver):
    return [feature.name for feature in driver.scene.data.features]


def get_axis_names(driver):
    return [driver.scene.table.columns[column].name for column in driver.scene.axes]


def test_uncertain_label_is_asked_for_with_the_likeliest_preselected(driver):
    dialog = unescape(driver.drop_file("customers.csv", CUSTOMERS.encode()).get_html("dialog"))
    assert driver.scene.title == "Three colors"
    assert "is the label?" in dialog
    assert "basic" in dialog.partition("<fieldset")[2].partition("</fieldset>")[0]
    radios = re.findall(r'<input type="radio"[^>]*>', dialog)
    assert ["checked" in radio for radio in radios] == [True] + [False] * (len(radios) - 1)

    for column, label in (1, "region"), (3, "plan"):
        driver.drop_file("customers.csv", CUSTOMERS.encode())
        driver.dispatch_action("import-label", "", column).dispatch_action("accept-import")
        assert driver.wait_until_idle().scene.data.label == label
        assert label not in get_feature_names(driver)


def test_imported_table_shares_distance_ties_so_row_order_does_not_matter(driver):
    rows = ["0,0,a"] * 4 + ["0,0,b"] * 8 + ["5,5,c"] * 6
    for ordered_rows in rows, rows[::-1]:
        driver.paste_text("\n".join(["x,y,class", *ordered_rows]))
        driver.dispatch_action("query", 0, "0").dispatch_action("query", 1, "0")
        assert driver.prediction == "b"
        assert "3.33 of 5 votes" in driver.get_text("answer")
        driver.assert_map_is_exact()
    driver.paste_text("\n".join(["x,y,class", *rows])).dispatch_action("query", 0, "0")
    driver.dispatch_action("query", 1, "0").dispatch_action("set", "distance_ties", "first")
    assert driver.prediction == "a"


def test_imported_gaps_are_filled_but_typed_rows_are_not(driver):
    driver.paste_text("x,y,class\n1.5,1,a\n2.5,,a\n3.5,3,a\n8.5,8,b\n9.5,9,b\n7.5,7,b\n")
    assert driver.scene.data.X[1].tolist() == [2.5, 7]
    driver.type_cell(6, 0, "4").type_cell(6, 2, "a")
    assert (len(driver.scene.table), len(driver.scene.data)) == (7, 6)
    driver.drop_file(*driver.download_file("save-scene"))
    assert (len(driver.scene.table), len(driver.scene.data)) == (7, 6)


def test_legacy_encoding_is_confirmed_and_a_second_file_follows_it(driver):
    driver.drop_file("pomiary.csv", POLISH.encode("cp1250"))
    assert driver.scene.title == "Three colors"
    assert "żółć" not in driver.get_text("dialog")
    driver.dispatch_action("read-as", "encoding", "utf-8").wait_until_idle()
    assert "Choose another encoding" in driver.get_text("dialog")
    assert 'data-arg="encoding"' in driver.get_html("dialog")
    driver.dispatch_action("read-as", "encoding", "cp1250").wait_until_idle()
    assert "żółć" in driver.get_text("dialog")
    driver.dispatch_action("accept-import").wait_until_idle()
    assert set(driver.scene.data.classes) == {"łąka", "żółć"}

    driver.drop_file(*driver.download_file("save-scene"))
    driver.drop_file("nowe.csv", "wysokość;masa\n1,5;2,5\n".encode("cp1250"), "predict")
    driver.dispatch_action("accept-import").wait_until_idle()
    assert "1 of 1 row classified" in driver.get_text("tab")


def test_language_selects_the_code_page(driver):
    driver.platform.language = "pl-PL"
    assert "żółć" in driver.drop_file("pomiary.csv", POLISH.encode("cp1250")).get_text("dialog")


def test_gzipped_table_and_renamed_scene_file_are_told_apart(driver):
    driver.drop_file("pupils.csv.gz", gzip.compress(PUPILS.encode()))
    assert (driver.scene.title, len(driver.scene.data)) == ("pupils", 40)
    _, content = driver.dispatch_action("set", "k", 9).download_file("save-scene")
    assert driver.open_preset("Moons").drop_file("scene.gz", content).scene.parameters.k == 9


def test_prose_is_refused_and_the_open_table_stays(driver):
    letter = "Dear reader,\n\nThe figures are attached, and they look good.\nBest wishes, Us\n"
    driver.paste_text(PUPILS).drop_file("letter.txt", letter.encode())
    assert "not a table" in driver.message
    assert (len(driver.scene.data), driver.get_html("dialog")) == (40, "")


@pytest.mark.parametrize("action", [("data", "", "preset:Moons"), ("lesson", "Ties")])
def test_choosing_a_data_set_cancels_a_file_that_is_still_opening(driver, action):
    driver.clock.tick = 1
    driver.app.dispatch_action("open-file", "open", Upload("p.csv", len(PUPILS), PUPILS.encode()))
    driver.run_frame()
    assert "Opening" in driver.get_html("activity")
    driver.dispatch_action(*action).clock.tick = 0
    assert driver.wait_until_idle().scene.title in ("Moons", "Three colors")
    assert len(driver.store.history.past) == 1


def test_neighbors_working_and_errors_name_the_rows(driver):
    driver.paste_text(PUPILS).dispatch_action("query-point", 6)
    assert "Pupil Ga" in driver.get_text("answer")
    assert "Pupil Ga" in driver.dispatch_action("tab", "working").get_text("tab")
    assert "16Pupil Oa" in driver.dispatch_action("tab", "evaluate").wait_until_idle().get_text(
        "tab"
    )


def test_changing_the_label_keeps_the_chosen_features(driver):
    driver.paste_text(PUPILS).dispatch_action("feature", 2)
    assert get_feature_names(driver) == ["hours", "grades", "club"]
    driver.dispatch_action("label", "", 4)
    assert (driver.scene.data.label, get_feature_names(driver)) == ("club", ["hours", "grades"])


@pytest.mark.parametrize("axis", [0, 1])
def test_unticking_one_axis_keeps_the_other(driver, axis):
    kept_name = get_axis_names(driver.open_preset("Wine"))[1 - axis]
    for _ in range(4):
        driver.dispatch_action("feature", driver.scene.axes[axis])
        assert get_axis_names(driver)[1 - axis] == kept_name


def test_none_then_ticks_select_features_and_all_restores_them(driver):
    driver.open_preset("Wine").dispatch_action("no-features")
    assert "checked" not in driver.get_html("features")
    driver.dispatch_action("feature", 4).dispatch_action("feature", 7)
    assert driver.scene.roles.features == (4, 7)
    assert len(driver.dispatch_action("all-features").scene.features) == 13


def test_many_tied_neighbors_are_counted_by_class(driver):
    rows = ["0,0,a"] * 20 + ["0,0,b"] * 30 + ["5,5,c"] * 6
    driver.paste_text("\n".join(["x,y,class", *rows]))
    driver.dispatch_action("query", 0, "0").dispatch_action("query", 1, "0")
    assert driver.get_text("answer").endswith("distance30 rowsb020 rowsa0")


def test_predict_tab_says_which_values_were_filled(driver):
    driver.paste_text(PUPILS).paste_text("hours,sleep,grades\n3.5,,4\n", "predict")
    text = driver.get_text("tab")
    assert '(filled "sleep" with 1.75)' in text
    assert "club" in text.partition("row classified")[0]
