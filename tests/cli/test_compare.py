"""`ascrun compare`."""

import numpy as np
import pytest

ONES = np.ones(64, np.float32)


def bfloat16(values):
    return (np.asarray(values, np.float32).view(np.uint32) >> 16).astype(np.uint16)


def compare(machine, output, golden, *options, suffix=".bin"):
    for name, values in (("output", output), ("golden", golden)):
        path = machine.work / (name + suffix)
        np.save(path, values) if suffix == ".npy" else np.asarray(values).tofile(path)
    return machine("compare", f"output{suffix}", f"golden{suffix}", *options)


@pytest.mark.parametrize(
    ("dtype", "convert", "near", "far"),
    [
        ("float32", np.float32, 1.00005, 1.001),
        ("half", np.float16, 1.001, 1.01),
        ("bf16", bfloat16, 1.008, 1.05),
        ("int64", lambda values: np.int64(values) + 2**60, 1, 2),
        ("raw", np.uint8, 1, 2),
    ],
)
def test_each_type_has_its_tolerance(bare, dtype, convert, near, far):
    assert compare(bare, convert([1, near]), convert([1, 1]), "--dtype", dtype).code == 0
    wrong = compare(bare, convert([1, far]), convert([1, 1]), "--dtype", dtype)
    assert (wrong.code, wrong.json["wrong"], wrong.json["first"]) == (1, 1, 1)


@pytest.mark.parametrize(
    ("output", "golden", "code"),
    [(np.nan, 1, 1), (1, np.nan, 1), (1, np.inf, 1), (-np.inf, np.inf, 1), (np.nan, np.nan, 0), (np.inf, np.inf, 0)],
)
def test_nan_and_infinity_match_only_themselves(bare, output, golden, code):
    assert (
        compare(bare, np.float32([output]), np.float32([golden]), "--dtype", "float32", "--atol", "1e30").code == code
    )


@pytest.mark.parametrize(
    ("output", "golden", "options", "said"),
    [
        (ONES[:63], ONES, (), "size mismatch"),
        (ONES[:0], ONES[:0], (), "empty"),
        (ONES, ONES, ("--shape", "8x9"), "size mismatch"),
        (np.uint8([1, 2, 3]), np.uint8([1, 2, 3]), (), "whole number"),
    ],
)
def test_files_that_cannot_be_the_same_data_fail(bare, output, golden, options, said):
    reply = compare(bare, output, golden, "--dtype", "float32", *options)
    assert reply.code == 1 and said in reply.json["summary"]


def test_a_file_is_not_compared_with_itself_or_without_a_type(bare):
    assert compare(bare, ONES, ONES).code == 2
    assert bare("compare", "golden.bin", "./golden.bin", "--dtype", "float32").code == 1


def test_npy_files_bring_their_type_shape_and_order(bare):
    golden = np.arange(12, dtype=np.float16).reshape(3, 4)
    assert compare(bare, np.asfortranarray(golden.astype(">f2")), golden, suffix=".npy").code == 0
    assert compare(bare, golden.reshape(4, 3), golden, suffix=".npy").code == 1
    assert compare(bare, golden.view(np.int16), golden, suffix=".npy").code == 1


def test_the_map_shows_a_wrong_tail_and_a_wrong_block(bare):
    golden = np.ones((2048, 512), np.float32)
    output = golden.copy()
    output[:, -8:] = 0
    output[1920:, :] = 3
    output[1999, 7] = 100
    found = compare(bare, output, golden, "--dtype", "float32", "--shape", "2048,512").json
    assert found["wrong"] == 1920 * 8 + 128 * 512 and found["worst"][0]["index"] == [1999, 7]
    assert [line.split()[1] for line in found["map"][:-1]] == ["." * 63 + "#"] * 15 + ["#" * 64]


@pytest.mark.parametrize(("gap", "code"), [(1, 0), (2, 1), (-(2**63), 1)])
def test_a_tolerance_holds_for_large_integers(bare, gap, code):
    golden = np.full(4, 2**62, np.int64)
    assert compare(bare, golden + gap, golden, "--dtype", "int64", "--atol", "1.5").code == code
