"""Saved work, when a link is corrupt or storage is full, blocked or not persistent."""

import re

import pytest
from playwright.sync_api import expect

from tests.support.explorer_page import DESKTOP, ExplorerPage
from tools import ROOT

EXCEED_QUOTA_AT_THIRD_CHUNK = """() => {
    const put = IDBObjectStore.prototype.put;
    IDBObjectStore.prototype.put = function (value, key) {
        if (key[2] === 2) throw new DOMException("", "QuotaExceededError");
        return put.call(this, value, key);
    };
}"""
BLOCK_SESSION_STORAGE = """Object.defineProperty(window, "sessionStorage", {
    get() { throw new DOMException("", "SecurityError"); },
})"""
MOCK_PERSIST = """(isGranted) => {
    window.persistRequestCount = 0;
    navigator.storage.persist = async () => (persistRequestCount++, isGranted);
}"""
STORE_UNCHUNKED_SCENE = """async (bytes) => {
    const waitForSuccess = (request) => new Promise((resolve) => (request.onsuccess = resolve));
    const [{ name }] = await indexedDB.databases();
    const { result } = (await waitForSuccess(indexedDB.open(name))).target;
    const scenes = result.transaction("scenes", "readwrite").objectStore("scenes");
    const time = Date.now();
    const label = { key: "a", title: "Orchard", rows: 17, own: false, time, version: "b" };
    scenes.put(label, ["label", "a"]);
    await waitForSuccess(scenes.put(Uint8Array.from(bytes), ["content", "a"]));
}"""


def test_unchunked_record_opens_and_is_overwritten(open_page):
    first = ExplorerPage(open_page(**DESKTOP))
    sample = ROOT / "tests" / "explorer" / "samples" / "version-1.knn"
    first.page.evaluate(STORE_UNCHUNKED_SCENE, list(sample.read_bytes()))
    second = first.open_browser_tab()
    second.expect_prediction("äpple")
    # Version 1 stored an opened link as not the user's own, and so did not list it.
    expect(second.page.get_by_label("Delete this work from the browser")).to_be_visible()
    second.enter_text("Name of class 1", "apple").wait_until_idle()
    second.reload_page().expect_prediction("apple")


def test_corrupt_link_and_full_storage_show_errors_and_lose_no_work(open_page):
    explorer = ExplorerPage(page := open_page("#scene=H4sIAAAA", **DESKTOP))
    expect(page.locator("#message")).to_contain_text("This link cannot be opened. It is damaged")
    explorer.expect_prediction("blue")

    explorer.run_python("from explorer.platform import browser; browser.CHUNK_BYTES = 100")
    explorer.click_button("Dismiss").enter_text("Name of class 3", "earlier").wait_until_idle()
    page.evaluate(EXCEED_QUOTA_AT_THIRD_CHUNK)
    explorer.enter_text("Name of class 3", "kept")
    expect(page.locator("#message")).to_contain_text("your work is not being saved")
    explorer.open_browser_tab().expect_prediction("earlier")

    file = explorer.download_file("Save scene file")
    explorer.open_dataset("Iris")
    explorer.upload_file("a.knn", file.read_bytes())
    explorer.expect_prediction("kept")


def test_preset_setup_and_received_link_survive_a_reload(open_page):
    explorer = ExplorerPage(page := open_page(**DESKTOP))
    explorer.open_dataset("Moons").select_option("Points", "500")
    explorer.enter_text("k, typed", 15).click_button("Share")
    page.goto(page.input_value("#link"))
    expect(page.locator("#data")).to_have_text("Moons (shared)")
    explorer.enter_text("k, typed", 11).open_dataset("Iris").reload_page().open_dataset("Moons")
    expect(page.locator("#k")).to_have_value("15")
    expect(page.get_by_label("Points", exact=False).first).to_have_value("500")

    expect(explorer.saved_work_items).to_have_text(
        re.compile(r"Moons \(shared\), 500 rows .*:\d\d:\d\d")
    )
    explorer.open_first_saved_work()
    expect(page.locator("#k")).to_have_value("11")


def test_blocked_session_storage_does_not_prevent_saving(open_page):
    explorer = ExplorerPage(page := open_page(**DESKTOP))
    page.add_init_script(BLOCK_SESSION_STORAGE)
    explorer.reload_page().enter_text("Name of class 3", "kept").wait_until_idle()
    expect(page.locator("#message")).to_be_empty()
    explorer.reload_page().expect_prediction("kept")


@pytest.mark.parametrize("is_granted", [True, False])
def test_persistent_storage_is_requested_after_the_first_edit(open_page, is_granted):
    explorer = ExplorerPage(page := open_page(**DESKTOP))
    notice = page.locator("#storage-notice")

    def edit_and_count_requests(class_name):
        page.evaluate(MOCK_PERSIST, is_granted)
        explorer.enter_text("Name of class 3", class_name).wait_until_idle()
        return page.evaluate("persistRequestCount")

    page.evaluate(MOCK_PERSIST, is_granted)
    assert explorer.click_button("Zoom in").page.evaluate("persistRequestCount") == 0
    assert edit_and_count_requests("first") == 1
    if not is_granted:
        expect(notice).to_contain_text("may erase work")
        assert explorer.download_file("Save a scene file").stat().st_size > 0
        explorer.click_button("Dismiss the notice")
    expect(notice).to_be_empty()
    explorer.reload_page()
    assert edit_and_count_requests("second") == 1
    expect(notice).to_be_empty()
