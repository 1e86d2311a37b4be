"""Publishing replaces the files in the manifest, and changes no other file."""

import pytest

from knn import InputError
from knn.site_export import MANIFEST_FILENAME, publish_site, read_site_files

OLD_SITE = {"index.html": b"old", "assets/boot-1.js": b"1"}
NEW_SITE = {"index.html": b"new", "assets/boot-2.js": b"2", "licenses.txt": b"MIT"}


def write_files(directory, files):
    for name, content in files.items():
        (directory / name).parent.mkdir(parents=True, exist_ok=True)
        (directory / name).write_bytes(content)


def test_update_replaces_only_published_files(tmp_path):
    write_files(tmp_path, {".git/HEAD": b"main"})
    publish_site(OLD_SITE, tmp_path)
    user_files = {"CNAME": b"knn.example", "assets/logo.svg": b"<svg/>"}
    write_files(tmp_path, user_files)
    publish_site(NEW_SITE, tmp_path)
    assert read_site_files(tmp_path) == NEW_SITE | user_files | {".git/HEAD": b"main"}


def test_update_that_would_overwrite_a_user_file_changes_nothing(tmp_path):
    output_directory = tmp_path / "www" / "public"
    publish_site(OLD_SITE, output_directory)
    write_files(output_directory, {"licenses.txt": b"mine"})
    with pytest.raises(InputError, match=r"licenses\.txt is in the way"):
        publish_site(NEW_SITE, output_directory)
    assert read_site_files(output_directory) == OLD_SITE | {"licenses.txt": b"mine"}


def test_site_with_an_empty_manifest_is_updated(tmp_path):
    write_files(tmp_path, OLD_SITE | {MANIFEST_FILENAME: b"", "CNAME": b"knn.example"})
    publish_site(NEW_SITE, tmp_path)
    assert read_site_files(tmp_path) == NEW_SITE | {"CNAME": b"knn.example"}
    assert (tmp_path / MANIFEST_FILENAME).read_text().splitlines() == sorted(NEW_SITE)


@pytest.mark.parametrize(("name", "expected"), [(".", "other files"), ("notes.txt", "is a file")])
def test_first_publication_requires_a_new_or_empty_directory(tmp_path, name, expected):
    write_files(tmp_path, {"notes.txt": b"mine"})
    with pytest.raises(InputError, match=expected):
        publish_site(NEW_SITE, tmp_path / name)
    assert [path.name for path in tmp_path.iterdir()] == ["notes.txt"]
