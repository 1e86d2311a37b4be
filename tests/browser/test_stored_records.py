"""The IndexedDB records of format version 1 open with the same content and predictions."""

import json

from playwright.sync_api import expect

from tests.support.explorer_page import DESKTOP, ExplorerPage
from tests.support.stored_samples import SAMPLE_NAMES, read_expected_content, read_sample

# A reload takes seconds, so the other samples are loaded from storage by their key.
RELOADED_SAMPLES = {"generator-blobs", "imported-table", "lesson-why-scale"}
REPLACE_RECORDS = """async ({ database, store, records }) => {
    const getResult = (request) =>
        new Promise((resolve) => (request.onsuccess = () => resolve(request.result)));
    const connection = await getResult(indexedDB.open(database));
    const scenes = connection.transaction(store, "readwrite").objectStore(store);
    scenes.clear();
    for (const { key, bytes, value } of records) {
        await getResult(scenes.put(value ?? Uint8Array.fromBase64(bytes), key));
    }
}"""


def test_version_1_records_open_with_expected_content(open_page):
    explorer = ExplorerPage(page := open_page(**DESKTOP))
    for name in SAMPLE_NAMES:
        expected = read_expected_content(name)
        storage = json.loads(read_sample(name, "storage.json"))
        page.evaluate(REPLACE_RECORDS, storage)
        if name in RELOADED_SAMPLES:
            explorer.reload_page()
        else:
            _, key = storage["records"][-1]["key"]
            explorer.evaluate_python(f"app.dispatch_action('data', '', 'saved:{key}')")
        explorer.wait_until_idle().expect_prediction(expected["answer"])
        expect(page.locator("#data")).to_contain_text(expected["title"])
        expect(page.locator("#k")).to_have_value(str(expected["settings"][0]))
        expect(page.locator("#lesson")).to_contain_text(expected["lesson"])
        neighbor_rows = page.locator(".neighbors tbody td:first-child").all_inner_texts()
        assert neighbor_rows == [str(row) for row, *_ in expected["neighbors"][:15]]
        if not page.locator(".about").count():
            explorer.click_button("Data")
        row_counts = f"{expected['voting_row_count']} of {len(expected['rows'])} rows"
        expect(page.locator(".about")).to_contain_text(row_counts)
