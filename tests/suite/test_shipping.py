"""The parts of a cluster run that need no Ray."""

import os

from hypothesis import given, settings
from hypothesis import strategies as st

from ascrun.core.errors import UsageError
from ascrun.suite.cluster import node, shipping
from tests.machine import write_tree

_NAMES = st.sampled_from(["a", "a/b", "a/b/c", "b", "b/算 子", "c"])
_TREES = st.dictionaries(_NAMES, st.binary(max_size=3) | st.sampled_from(["a", "b", "c"]), max_size=5)


def make(folder, entries):
    """Bytes are a file, and a name is a link. What would lie below either is left out."""
    folder.mkdir(parents=True)
    for name, content in entries.items():
        if not any(name.startswith(f"{other}/") for other in entries):
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            (folder / name).write_bytes(content) if isinstance(content, bytes) else os.symlink(content, folder / name)
    return folder


def send(tree, copy):
    wanted = shipping.manifest(tree, [tree], [])
    lacking = shipping.bring_in_line(copy, wanted)
    for parcel in shipping.parcels(tree, lacking):
        shipping.unpack(copy, parcel)
    return lacking


@settings(max_examples=80)
@given(_TREES, _TREES)
def test_any_copy_becomes_the_tree_and_then_needs_nothing(tmp_path_factory, before, after):
    folder = tmp_path_factory.mktemp("trees")
    copy, tree = make(folder / "copy", before), make(folder / "tree", after)
    send(tree, copy)
    assert shipping.manifest(copy, [copy], []) == shipping.manifest(tree, [tree], [])
    assert send(tree, copy) == []


def test_large_files_programs_and_links_to_the_outside_arrive(tmp_path):
    large = os.urandom(1 << 20) * 17
    tree = write_tree(tmp_path / "tree", {"large.bin": large, "run.sh": "true"})
    (tree / "run.sh").chmod(0o755)
    (tree / "common").symlink_to(write_tree(tmp_path / "outside", {"util.h": "shared"}))
    copy = write_tree(tmp_path / "copy", {"build/npu/.ascrun": "", "build/npu/main.o": "warm"})
    send(tree, copy)
    assert (copy / "large.bin").read_bytes() == large and os.access(copy / "run.sh", os.X_OK)
    assert (copy / "common/util.h").read_text() == "shared" and not (copy / "common").is_symlink()
    assert (copy / "build/npu/main.o").exists()


@given(st.text("a1.:[]/ -", max_size=12))
def test_an_address_is_read_or_refused(text):
    try:
        spelled = node.spell_address(text)
    except UsageError:
        return
    assert node.parse_address(spelled) == node.parse_address(text) and "/" not in spelled
