"""axe-core reports no violation in any tab, menu or theme."""

import pytest

from tests.support.explorer_page import DESKTOP, PHONE, ExplorerPage, find_axe_violations


@pytest.mark.parametrize(
    ("color_scheme", "context_options"),
    [("light", DESKTOP), ("dark", PHONE)],
    ids=["light", "dark"],
)
def test_axe_reports_no_violations(open_page, color_scheme, context_options):
    explorer = ExplorerPage(page := open_page(color_scheme=color_scheme, **context_options))

    def assert_no_violations():
        assert find_axe_violations(page) == []

    explorer.click_button("Lessons")
    assert_no_violations()
    page.get_by_role("button", name="A useless feature").click()
    tab_names = explorer.wait_until_idle().page.locator("#tabs button").all_inner_texts()
    assert tab_names == ["Working", "Data", "Evaluate", "Predict", "Python"]
    for tab_name in tab_names:
        explorer.click_button(tab_name)
        assert_no_violations()
    explorer.open_dataset("Blobs").click_button("Share")
    assert_no_violations()
    explorer.click_button("Open data…")
    assert_no_violations()
    page.keyboard.press("Escape")
    explorer.paste_text("mass\tkind\n1,234\ta\n2,500\tb\n")
    assert_no_violations()
    explorer.click_button("Cancel").open_dataset("Blank sheet")
    explorer.enter_text("k, typed", 0).wait_until_idle()
    assert_no_violations()
