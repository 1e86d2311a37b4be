"""The built site has a thumbnail for every item of the menus."""

import gzip
import re
from html import unescape
from urllib.parse import unquote
from xml.etree import ElementTree

from tests.support.app_driver import AppDriver
from tools.page import render_thumbnails

MAX_COMPRESSED_BYTES = 150_000


def test_every_menu_item_has_a_thumbnail_in_each_scheme():
    names = list(map(unescape, re.findall(r'data-thumbnail="([^"]*)"', AppDriver().get_html())))
    style_sheets = render_thumbnails()
    assert set(style_sheets) == {"light", "dark"}
    for style_sheet in style_sheets.values():
        rules = dict(re.findall(r'\[data-thumbnail="(.*?)"\].*?svg\+xml,(.*)\'', style_sheet))
        assert sorted(rules) == sorted(names)
        assert all(len(ElementTree.fromstring(unquote(image))) for image in rules.values())
        assert len(gzip.compress(style_sheet.encode())) < MAX_COMPRESSED_BYTES
    assert style_sheets["light"] != style_sheets["dark"]
