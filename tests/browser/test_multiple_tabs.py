"""Several browser tabs that share one IndexedDB database."""

import pytest
from playwright.sync_api import expect

from tests.support.explorer_page import DESKTOP, ExplorerPage

DELETE_BUTTON_NAME = "Delete this work from the browser"


@pytest.fixture
def tabs(open_page):
    """Two tabs that show the same edited scene."""
    first = ExplorerPage(open_page(**DESKTOP))
    first.enter_text("Name of class 1", "rose").wait_until_idle()
    return first, first.open_browser_tab()


def test_two_tabs_keep_concurrent_edits(tabs):
    first, second = tabs
    second.enter_text("Name of class 2", "second").wait_until_idle()
    first.enter_text("Name of class 3", "first").wait_until_idle()
    assert second.reload_page().get_class_names() == ["rose", "second", "blue"]
    assert first.reload_page().get_class_names() == ["rose", "green", "first"]


def test_tab_can_open_but_not_delete_a_newer_version(tabs):
    first, second = tabs
    second.enter_text("Name of class 2", "second").wait_until_idle()
    first.click_button(DELETE_BUTTON_NAME)
    expect(first.page.locator("#message")).to_contain_text("its version stays under Your work")
    assert second.reload_page().get_class_names() == ["rose", "second", "blue"]

    first.click_button("Undo")  # Its version is stored again, beside the other.
    first.open_first_saved_work()
    expect(first.page.get_by_label("Name of class 2")).to_have_value("second")


def test_reload_restores_the_scene_of_the_same_tab(tabs):
    first, second = tabs
    first.open_dataset("Iris")
    assert second.reload_page().get_class_names() == ["rose", "green", "blue"]


def test_zooming_in_another_tab_neither_copies_work_nor_prevents_deletion(tabs):
    first, second = tabs
    second.click_button("Zoom in")
    first.enter_text("Name of class 2", "newer").wait_until_idle()
    second.click_button("Zoom in")
    third = first.open_browser_tab()
    assert third.get_class_names() == ["rose", "newer", "blue"]
    expect(third.saved_work_items).to_have_count(0)

    third.click_button("Zoom in")
    first.click_button(DELETE_BUTTON_NAME)
    expect(first.page.locator("#message")).to_contain_text("Deleted from this browser")
    third.click_button("Zoom in")
    assert first.reload_page().get_class_names() == ["red", "green", "blue"]
    expect(first.saved_work_items).to_have_count(0)


def test_zooming_a_separate_scene_does_not_make_it_the_latest(open_page):
    first = ExplorerPage(open_page(**DESKTOP))
    second = first.open_browser_tab()
    first.enter_text("Name of class 1", "rose").wait_until_idle()
    expect(second.saved_work_items).to_have_count(1)
    second.click_button("Zoom in")
    assert first.open_browser_tab().get_class_names() == ["rose", "green", "blue"]
