"""Properties of the parsers for what CANN, npu-smi, compilers and programs write."""

import itertools

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from ascrun.cann import version
from ascrun.cmake import freshness
from ascrun.core import logs
from ascrun.core.recipe import Markers
from ascrun.core.text import decode
from ascrun.devices import presence, smi
from ascrun.verdict import compare, markers
from tests.standins import npu_smi

RELEASES = [
    "7.0.RC1.alpha003", "7.0.RC1", "7.0.0", "8.0.RC1", "8.0.RC3", "8.0.0", "8.1.RC1.alpha002", "8.1.RC1", "8.2.RC1",
    "8.2.RC2", "8.3.RC1", "8.5.0.alpha001", "8.5.0", "8.5.2", "9.0.0-beta.2", "9.0.0-beta.10", "9.0.0-rc.1", "9.0.0",
    "9.1.0.beta.1", "9.1.0-beta.3", "9.1.0", "9.2.0.B020", "9.2.T3", "9.2.0", "10.0.0",
]  # fmt: skip
SCANNER = markers.Scanner(Markers())
CARDS = st.lists(
    st.builds(
        npu_smi.Card,
        name=st.sampled_from(["910B4-1", "Ascend910", "310P3", "Ascend950PR"]),
        health=st.sampled_from(["OK", "Warning", "Alarm", "Critical"]),
        used=st.integers(0, 131072),
        total=st.integers(1, 131072),
        processes=st.integers(0, 3),
    ),
    min_size=1,
    max_size=6,
)


def test_releases_are_in_order():
    assert all(version.parse(old) < version.parse(new) for old, new in itertools.pairwise(RELEASES))
    assert version.satisfies("9.1.0", "9.1.0") and not version.satisfies("9.1.0", ">9.1.0")


@given(st.sampled_from(RELEASES), st.sampled_from([str.upper, str.lower]), st.sampled_from(["", "+build7", " "]))
def test_a_version_is_the_same_in_any_spelling(release, case, suffix):
    assert version.parse(case(release).replace("-", ".") + suffix) == version.parse(release)


@given(
    CARDS,
    st.sampled_from(["a2", "a3", "310p", "950"]),
    st.integers(2, 12),
    st.booleans(),
    st.sampled_from(["\n", " \n"]),
)
def test_every_layout_of_npu_smi_reads_back(cards, layout, pad, process_table, line_end):
    for position, card in enumerate(cards):
        card.npu, card.chip = divmod(position, 2) if layout in ("a3", "310p") else (position + 2, 0)
    rows = smi.parse_info(npu_smi.info(cards, layout, pad, process_table).replace("\n", line_end)).rows
    assert [
        (it.npu_id, it.chip_id, it.name, it.health, it.memory_used_mb, it.memory_total_mb, it.process_count)
        for it in rows
    ] == [
        (it.npu, it.chip, it.name, it.health, it.used, it.total, it.processes if process_table else None)
        for it in cards
    ]
    mapped = smi.parse_map(npu_smi.mapping(cards, layout))
    assert [it.logical_id for it in mapped] == [it.npu if layout == "950" else n for n, it in enumerate(cards)]


@given(st.integers(0, 2000), st.text(max_size=40))
def test_cut_or_damaged_output_invents_no_device(cut, noise):
    text = npu_smi.info(npu_smi.cards(3))[:cut] + noise
    assert len(smi.parse_info(text).rows) <= 3
    assert smi.parse_map(noise) == [] and smi.parse_board(noise) is None


def test_a_mask_is_read_as_the_runtime_reads_it():
    assert [presence.visible_ids(mask) for mask in (None, "", "1, 2,3", "4,5")] == [None, [], [1], [4, 5]]


@given(
    st.binary(max_size=3000),
    st.sampled_from(["test failed!", "验证失败", "[ERROR] result error"]),
    st.sampled_from(["utf-8", "gbk"]),
    st.integers(0, 5000),
)
def test_a_failure_is_found_among_any_bytes_and_across_chunks(tmp_path, monkeypatch, noise, line, encoding, padding):
    monkeypatch.setattr(logs, "PIECE_BYTES", 1500)
    (tmp_path / "log").write_bytes(
        b"test pass!\n" + noise + b"\n" + b"." * padding + line.encode(encoding) + b" " * padding
    )
    assert SCANNER.scan(tmp_path / "log").failed


@given(st.lists(st.text("ab/. #$算", min_size=1), min_size=1), st.sampled_from([" ", " \\\n "]))
def test_dependency_files_read_back(names, separator):
    escaped = [name.replace("$", "$$").replace(" ", "\\ ").replace("#", "\\#") for name in names]
    assert freshness.dependencies(f"a\\ b.o: {separator.join(escaped)}\n\n{escaped[0]}:\n") == names


@given(
    st.text("ab= #\n形状注释"),
    st.sampled_from(["utf-8", "utf-8-sig", "utf-16", "gbk"]),
    st.sampled_from(["\n", "\r\n"]),
)
def test_text_reads_back_in_every_encoding(text, encoding, line_end):
    # Two GBK bytes can be valid UTF-8 too, so each line gets one character that is not.
    text = text.replace("\n", "释\n") + "释"
    assert decode(text.replace("\n", line_end).encode(encoding)) == text


@given(st.text(st.sampled_from("μ±✓🚀é验 a\x1b\0") | st.characters(codec="utf-8", exclude_characters="\r\ufeff")))
def test_utf_8_is_never_taken_for_something_else(text):
    assert decode(text.encode()) == text


@pytest.mark.parametrize(
    ("data", "kept"),
    [
        ("结果 ‘x’ ".encode() + b"\xff done", "结果 ‘x’ \ufffd done"),
        ("\ufeffadd(x) # ".encode() + "注释".encode("gbk"), "add(x) # 注释"),
        ('puts("测试通过");\n// '.encode() + b"\xb5s", 'puts("测试通过");\n// '),
    ],
)
def test_stray_bytes_spoil_only_themselves(data, kept):
    assert decode(data).startswith(kept)


def test_each_line_at_the_end_of_a_log_has_its_own_encoding(tmp_path):
    (tmp_path / "log").write_bytes("结果 3 μs\n".encode() + "形状错误\r\n".encode("gbk") + b"\xff end\n")
    assert logs.last_lines(tmp_path / "log") == "结果 3 μs\n形状错误\n\ufffd end"


@given(
    st.sampled_from([b"\xff\xfe", b"\xfe\xff", b"\x81", b"\xe9\xaa", b""]),
    st.sampled_from(["test failed!", "验证失败", "测试没有通过", "误差过大"]),
    st.sampled_from(["utf-8", "gbk"]),
    st.sampled_from([b"\xff", b" \x81", b" 3 \xce\xbcs", b""]),
)
def test_no_stray_byte_on_its_own_line_hides_a_failure(tmp_path, before, line, encoding, after):
    before += b" " * (encoding == "gbk" and not line.isascii())  # or it would be half of the first character
    (tmp_path / "log").write_bytes(b"test pass!\n" + before + line.encode(encoding) + after)
    assert markers.Scanner(Markers(failing=("误差过大",))).scan(tmp_path / "log").failed


@pytest.mark.parametrize("encoding", ["utf-8", "gbk"])
@pytest.mark.parametrize(
    ("line", "kind"),
    [
        ("驗證FAILED", "fail"),  # in GBK, the last byte of 證 is the letter C
        ("使错误 test failed", "fail"),  # in UTF-8 it holds the GBK bytes of 块
        (f"CompareResult {'误差' * 35} failed", "fail"),
        (f"Data {'数据' * 12} completed successfully!", None),
    ],
)
def test_markers_are_held_against_characters_and_not_bytes(tmp_path, line, kind, encoding):
    (tmp_path / "log").write_bytes(line.encode(encoding))
    found = markers.Scanner(Markers(ignored=("块",))).scan(tmp_path / "log")
    assert ("fail" if found.failed else "pass" if found.passed else None) == kind


@given(
    st.lists(st.tuples(st.sampled_from(["测试通过", "结果错误", "# 配置项", "x = 1", ""]), st.booleans()), min_size=1)
)
def test_lines_that_were_pasted_in_another_encoding_spoil_no_other(lines):
    data = b"\n".join(text.encode("gbk" if is_gbk else "utf-8") for text, is_gbk in lines)
    assert decode(data + b"\n# \xff").split("\n")[:-1] == decode(data).split("\n") == [text for text, _ in lines]


@given(st.lists(st.tuples(st.floats(width=32), st.floats(width=32)), min_size=1, max_size=40), st.booleans())
def test_compare_counts_what_numpy_counts(tmp_path, monkeypatch, pairs, as_npy):
    monkeypatch.setattr(compare, "_CHUNK_ELEMENTS", 7)
    output, golden = np.float32(pairs).T
    for name, values in (("output", output), ("golden", golden)):
        with (tmp_path / name).open("wb") as file:
            np.save(file, values) if as_npy else values.tofile(file)
    close = np.isclose(np.float64(output), np.float64(golden), rtol=1e-4, atol=1e-5, equal_nan=True)
    assert compare.compare(tmp_path / "output", tmp_path / "golden", "float32").wrong == (~close).sum()


@given(st.binary(max_size=80))
def test_a_damaged_npy_file_fails(tmp_path, header):
    np.save(tmp_path / "golden.npy", np.ones(4))
    (tmp_path / "output.npy").write_bytes(b"\x93NUMPY" + header)
    assert compare.compare(tmp_path / "output.npy", tmp_path / "golden.npy").problem
