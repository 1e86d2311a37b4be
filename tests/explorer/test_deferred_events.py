"""On a large table a scene update takes many frames. Events that arrive meanwhile are deferred."""

import numpy as np
import pytest

from explorer.persistence.autosave import SAVE_JOB
from knn.table import model

TOWNS = ["Ulm", "oslo", "Rome", "Bern", "Oslo", "Kyiv", "Graz", "Oslo"]


@pytest.fixture
def driver(driver, monkeypatch):
    """A table on which a scene update takes a frame for each of its steps."""
    rows = (f"{i % 3}.5,{town},{town[0]}{i % 2},{'ab'[i % 2]}" for i, town in enumerate(TOWNS))
    driver.paste_text("\n".join(["x,town,code,class", *rows]))
    driver.clock.tick = 1
    monkeypatch.setattr(model, "STRINGS_PER_STEP", 3)
    return driver


def test_previous_scene_is_displayed_until_update_commits(driver):
    assert driver.dispatch_action("feature", 1).scene.roles.features == (0,)
    assert "Updating" in driver.get_html("activity")
    data = driver.wait_until_idle().scene.data
    assert data.features[1].levels == ("Bern", "Graz", "Kyiv", "Oslo", "Rome", "Ulm")
    assert data.X[:, 1].tolist() == [6, 4, 5, 1, 4, 3, 2, 4]


def test_deferred_edits_apply_in_order_and_undo_separately(driver):
    driver.dispatch_action("feature", 1).dispatch_action("feature", 2)
    driver.dispatch_action("set", "k", 7).wait_until_idle()
    scene = driver.scene
    assert (scene.roles.features, scene.parameters.k) == ((0, 1, 2), 7)
    driver.dispatch_action("undo")
    driver.dispatch_action("undo")
    driver.wait_until_idle()
    assert driver.scene.roles.features == (0, 1)


def test_control_keeps_its_row_when_an_earlier_one_is_deleted(driver):
    driver.dispatch_action("delete-row", 2).dispatch_action("cell", "4 0", "9")
    driver.dispatch_action("delete-row", 5)
    driver.wait_until_idle()
    assert driver.scene.data.row_numbers.tolist() == [3, 4, 6, 7, 8, 9]
    assert driver.scene.data.X[:2, 0].tolist() == [1.5, 9]


def test_cells_typed_into_the_new_row_make_one_row(driver):
    driver.type_cell(8, 0, "7").type_cell(8, 3, "a").wait_until_idle()
    assert (len(driver.scene.table), driver.scene.data.X[-1, 0]) == (9, 7)


def test_deleting_missing_row_shows_error(driver):
    driver.dispatch_action("delete-row", 2).dispatch_action("delete-row", 2).wait_until_idle()
    assert (len(driver.scene.table), driver.message) == (7, "That row is no longer there.")


def test_rejected_edit_does_not_block_the_next(driver):
    driver.dispatch_action("feature", 0)
    driver.dispatch_action("feature", 1)
    driver.wait_until_idle()
    assert driver.scene.roles.features == (0, 1)


def test_drag_ends_where_the_pointer_does_and_undoes_as_one(driver):
    before = driver.open_preset("Three colors").wait_until_idle().scene.data.X
    driver.move_pointer(*before[0]).canvas.press()
    driver.move_pointer(3, 3).move_pointer(2, -4).move_pointer(-1, 7).canvas.release()
    assert driver.wait_until_idle().scene.data.X[0] == pytest.approx([-1, 7], abs=0.1)
    driver.dispatch_action("undo").wait_until_idle()
    np.testing.assert_array_equal(driver.scene.data.X, before)


def test_edit_is_saved_although_other_data_follows_at_once(driver):
    storage_id = driver.store.document.storage_id
    driver.type_cell(0, 0, "8").open_preset("Iris").wait_until_idle()
    driver.dispatch_action("data", "", f"saved:{storage_id}")
    driver.wait_until_idle()
    assert driver.scene.data.X[0, 0] == 8


def test_work_deleted_while_it_is_being_serialized_stays_deleted(driver):
    storage_id = driver.type_cell(0, 0, "1").store.document.storage_id
    while not driver.store.scheduler.is_active(SAVE_JOB):
        driver.run_frame()
    driver.run_frame()
    assert driver.store.scheduler.is_active(SAVE_JOB)
    assert storage_id not in driver.dispatch_action("delete-work").wait_until_idle().platform.scenes


def test_committed_scene_needs_no_computation_to_render(driver, monkeypatch):
    driver.dispatch_action("feature", 1)
    while driver.store.is_updating:
        driver.run_frame()
    monkeypatch.setattr(
        "knn.explanation.breakdown.QueryBreakdown.summary.func",
        lambda _: pytest.fail("computed while rendering"),
    )
    assert "votes" in driver.get_html("answer")


def test_edit_undone_within_one_frame_enables_redo(driver):
    driver.clock.tick = 0
    before = dict(driver.app.renderer.render_changes())["toolbar"]
    driver.dispatch_action("set", "k", 7).dispatch_action("undo")
    after = dict(driver.app.renderer.render_changes())["toolbar"]
    assert after.count("disabled") == before.count("disabled") - 1


def test_closed_script_is_not_copied(driver):
    driver.dispatch_action("python", "editor").dispatch_action("copy-script")
    assert driver.message == "That script is no longer there."
