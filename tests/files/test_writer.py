"""Writing into a folder, and never outside it."""

import os

import pytest

from dsh_bench.files.writer import FolderWriter, LeavesFolder

WAYS = {
    "write": lambda writer, path, source: writer.write(path, b"new"),
    "copy": lambda writer, path, source: writer.copy(path, source, 0o644),
    "link": lambda writer, path, source: writer.link(path, source),
    "folder": lambda writer, path, source: writer.make_folder(path),
    "delete": lambda writer, path, source: writer.delete(path),
}


@pytest.fixture
def root(tmp_path):
    (tmp_path / "source").write_text("new")
    (tmp_path / "outside").mkdir()
    (tmp_path / "outside/file").write_text("old")
    (tmp_path / "root").mkdir()
    return tmp_path.resolve() / "root"


@pytest.fixture
def writer(root):
    """It has written at the top already, so the root is among the folders that it has checked."""
    writer = FolderWriter(root)
    writer.write("first", b"")
    return writer


def outside(root):
    return {path.name: path.read_text() for path in (root.parent / "outside").iterdir()}


def test_parents_are_made_and_modes_are_set(root, writer):
    writer.write("a/b/written", b"text", 0o755)
    writer.copy("c/copied", root.parent / "source", 0o444)
    writer.link("d/link", "../a/b/written")
    assert (root / "d/link").read_text() == "text"
    assert (root / "c/copied").read_text() == "new"
    assert [(root / path).stat().st_mode & 0o777 for path in ("a/b/written", "c/copied")] == [0o755, 0o444]


@pytest.mark.parametrize("way", ["write", "copy", "link"])
def test_what_is_in_the_way_is_replaced_and_never_followed(root, writer, way):
    writer.write("file", b"old", 0o444)
    writer.write("folder/file", b"old")
    writer.link("link", "../outside/file")
    writer.link("dangling", "../outside/absent")
    for path in ("file", "folder", "link", "dangling"):
        WAYS[way](writer, path, root.parent / "source")
        assert (root / path).read_text() == "new"
    assert outside(root) == {"file": "old"}


def test_a_folder_keeps_its_files_but_a_link_to_one_is_replaced(root, writer):
    writer.write("folder/file", b"")
    writer.link("link", "folder")
    writer.make_folder("folder")
    writer.make_folder("link")
    assert (os.listdir(root / "folder"), os.listdir(root / "link")) == (["file"], [])


@pytest.mark.parametrize("way", WAYS)
def test_no_path_leaves_the_root(root, writer, way):
    writer.make_folder("swapped")
    writer.link("swapped", "../outside")
    for path in (".", "..", "../outside/file", "swapped/file", "swapped/new/file", str(root.parent / "outside/file")):
        with pytest.raises(LeavesFolder):
            WAYS[way](writer, path, root.parent / "source")
    assert outside(root) == {"file": "old"}
