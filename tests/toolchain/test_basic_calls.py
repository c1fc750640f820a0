"""Masks, comparisons, gathers, sorts and partial reductions against NumPy. What a call does not write must stay."""

import operator

import numpy as np
import pytest
from numpy.testing import assert_array_equal

from tests.toolchain.support import FAULT_EXIT_CODE

BYTES = 8192
MODES = [operator.lt, operator.gt, operator.eq, operator.le, operator.ge, operator.ne]

pytestmark = pytest.mark.parametrize("dtype", ["float16", "float32"])


@pytest.fixture
def rng(request):
    return np.random.default_rng(list(request.node.name.encode()))


@pytest.fixture
def abc(rng, dtype):
    """Quarters, so that sums are exact and equal values are common."""
    return list((rng.integers(-30, 30, (3, BYTES // np.dtype(dtype).itemsize)) / 4).astype(dtype))


def starting_with(old, new):
    """The bytes of `old` after `new` was written over its start."""
    new = np.ascontiguousarray(new).ravel().view(np.uint8)
    return np.concatenate([new, old.view(np.uint8)[new.size :]]).view(old.dtype)


@pytest.mark.parametrize(
    ("name", "arch", "result"),
    [
        ("AddRelu", "dav-2201", lambda a, b, c: np.maximum(b + c, 0)),
        ("SubRelu", "dav-2201", lambda a, b, c: np.maximum(b - c, 0)),
        ("MulAddRelu", "dav-2201", lambda a, b, c: np.maximum(b * a + c, 0)),
        ("CreateVecIndex", "dav-2201", lambda a, b, c: np.arange(-5, a.size - 5).astype(a.dtype)),
        ("Fill", "dav-2201", lambda a, b, c: np.full_like(a, 7)),
        ("Duplicate-tensor", "dav-3510", lambda a, b, c: np.full_like(a, c[0])),
        ("Neg", "dav-3510", lambda a, b, c: -b),
        ("AbsSub", "dav-3510", lambda a, b, c: np.abs(b - c)),
        ("Prelu", "dav-3510", lambda a, b, c: np.where(b < 0, b * c, b)),
        ("Subs-first", "dav-3510", lambda a, b, c: c[0] - b),
        ("Divs-tensor", "dav-3510", lambda a, b, c: b / c[0]),
    ],
)
def test_compound_arithmetic(call, abc, name, arch, result):
    abc[2][0] = 2
    abc[1][301:] = abc[0][301:]
    assert_array_equal(call(name, abc, 301, arch=arch)[0], starting_with(abc[0], result(*abc)[:301]))


def test_operators_work_on_as_many_elements_as_the_destination_has(call, abc):
    a, b, c = abc
    after = call("operators", [a, b, c, a, np.full_like(a, 4), a], 256)
    result = ((b * c - b + c) / 4)[:256]
    assert_array_equal(after[0], starting_with(a, result))
    assert_array_equal(after[5], starting_with(a, np.packbits(result < b[:256], bitorder="little")))


def test_the_compilers_own_functions_need_no_namespace(call, abc):
    assert call("builtins", abc, 9, 3)[0][:5].tolist() == [3, 0.5, 0.25, 7, 1]


def test_the_mask_register_counts_elements_or_lanes(call, abc):
    a, b, _ = abc
    block = 32 // a.itemsize
    expected = a.copy()
    expected.reshape(-1, 2, block)[:, 0].flat[:301] = np.abs(b[:301])
    assert_array_equal(call("counter", abc, 301)[0], expected)
    lanes = (np.arange(a.size) % (8 * block) < 37) & (np.arange(a.size) < 16 * block)
    assert_array_equal(call("own-mask", abc, 37)[0], np.where(lanes, np.abs(b), a))


def test_copies_by_strides_and_by_slices(call, abc):
    a, b, _ = abc
    block = 32 // a.itemsize
    assert_array_equal(call("Copy", abc, 8 * block, 3)[0], starting_with(a, b.reshape(-1, block)[:48:2]))
    columns = np.r_[3 : 3 + block, 8 + block : 8 + 2 * block]
    assert_array_equal(call("slices", abc)[0], starting_with(a, b[:200].reshape(4, 50)[1::2, columns]))


@pytest.mark.parametrize("mode", range(6))
def test_a_comparison_gives_a_bit_for_each_element(call, abc, mode):
    a, b, c = abc
    b[5] = np.nan
    for name, right, count in [("Compare", c, 384), ("Compares", c[0], 384), ("GetCmpMask", c, 256 // a.itemsize)]:
        bits = np.packbits(MODES[mode](b, right)[:count], bitorder="little")
        written = 16 if name == "GetCmpMask" else bits.size
        assert_array_equal(call(name, abc, mode, count)[0], starting_with(a, np.pad(bits, (0, written - bits.size))))


@pytest.mark.parametrize("mode", range(3))
def test_select(call, abc, rng, mode):
    a, b, c = abc
    bits = rng.integers(0, 256, 64, np.uint8)
    picks = np.unpackbits(bits, bitorder="little")
    picks = np.resize(picks[: 256 // a.itemsize] if mode == 0 else picks, 301)
    expected = np.where(picks, b[:301], c[0] if mode == 1 else c[:301])
    assert_array_equal(call("Select", [*abc, bits], mode, 301)[0], starting_with(a, expected))


def test_gather_and_scatter_take_offsets_in_bytes(call, abc, rng):
    a, b, _ = abc
    places = rng.permutation(1000)[:301].astype(np.uint32)
    regions = [*abc, places * a.itemsize]
    assert_array_equal(call("Gather", regions, 8 * a.itemsize, 301)[0], starting_with(a, b[places + 8]))
    expected = a.copy()
    expected[places] = b[:301]
    assert_array_equal(call("Scatter", regions, 0, 301, arch="dav-3510")[0], expected)
    blocks = places[:16] % 200
    assert_array_equal(
        call("Gatherb", [*abc, blocks * 32], 2)[0], starting_with(a, b.reshape(-1, 32 // b.itemsize)[blocks])
    )


@pytest.mark.parametrize(("offset", "words"), [(BYTES, "src is out of bounds"), (1, "an offset is misaligned")])
def test_a_bad_offset_is_a_fault(call, abc, offset, words):
    assert words in call("Gather", [*abc, np.array([offset], np.uint32)], 0, 1, fails=FAULT_EXIT_CODE)


@pytest.mark.parametrize("pattern", range(8))
def test_gather_mask(call, abc, rng, pattern):
    a, b, _ = abc
    bits = rng.integers(0, 256, 64, np.uint8)
    rows = b.reshape(-1, 256 // b.itemsize)[:2]
    if pattern == 0:
        expected = rows[:, :50][np.unpackbits(bits, bitorder="little").reshape(2, -1)[:, :50] == 1]
    else:
        start, step = [(0, 2), (1, 2), (0, 4), (1, 4), (2, 4), (3, 4), (0, 1)][pattern - 1]
        expected = rows[:, start::step]
    after = call("GatherMask", [*abc, bits, np.zeros(1, np.uint32)], pattern, 50)
    assert_array_equal(after[0], starting_with(a, expected))
    assert after[4][0] == expected.size


def test_rearrangements(call, abc):
    a, b, c = abc
    block = 32 // a.itemsize
    assert_array_equal(call("Brcb", abc, 3)[0], starting_with(a, np.repeat(b[:24], block)))
    to_nhwc, to_nchw = b[:288].reshape(2, 3, 48), b[:288].reshape(2, 48, 3)
    for kind, matrices in [(11, to_nhwc), (12, to_nchw)]:
        assert_array_equal(call("Transpose", abc, 2, 3, 6, 8, kind)[0], starting_with(a, matrices.swapaxes(1, 2)))
    assert_array_equal(call("TransDataTo5HD", abc)[0], starting_with(a, b[: 32 * block].reshape(16, -1).T))
    first, _, _, second, *apart = call("Interleave", [*abc, a, a, a], 100, arch="dav-3510")
    assert_array_equal(np.r_[first[:100], second[:100]], np.c_[b[:100], c[:100]].ravel())
    assert_array_equal([each[:100] for each in apart], [b[:100], c[:100]])


def indices_of(entries, count):
    return entries.view(np.uint32)[1 : 2 * count : 2]


def test_sorts_put_the_greatest_first_and_keep_ties_in_order(call, abc):
    b = abc[1]
    regions = [*abc, np.arange(320, dtype=np.uint32)]
    runs = np.argsort(-b[:320].reshape(10, 32), kind="stable") + np.arange(0, 320, 32)[:, None]
    entries = call("Sort32", regions, 10)[0]
    assert_array_equal(indices_of(entries, 320), runs.ravel())
    assert_array_equal(entries[:: 8 // b.itemsize][:320], b[runs.ravel()])

    order = np.argsort(-b[:320], kind="stable")
    scores, _, indices, _ = call("Sort", regions, 10)
    assert_array_equal(indices.view(np.uint32)[:320], order)
    assert_array_equal(scores[:320], b[order])

    lists = np.r_[runs[0], runs[1, :20], runs[2, :7]]
    merged = lists[np.argsort(-b[lists], kind="stable")]
    assert_array_equal(indices_of(call("MrgSort", regions, 0)[0], 59), merged)
    stop = min(list(merged).index(last) for last in (runs[0, -1], runs[1, 19], runs[2, 6])) + 1
    stopped = call("MrgSort", regions, 1)[0]
    assert_array_equal(indices_of(stopped, stop), merged[:stop])
    assert stopped.tobytes()[8 * stop :] == abc[0].tobytes()[8 * stop :]


@pytest.mark.parametrize("arch", ["dav-2201", "dav-3510"])
def test_reductions_of_repeats_blocks_and_pairs(call, abc, arch):
    a, b, _ = abc
    block = 32 // a.itemsize
    rows = b.reshape(-1, 8 * block)[:5]
    expected = a.copy()
    expected[:10:2] = rows[:, :37].sum(axis=1)
    assert_array_equal(call("WholeReduceSum", abc, 37, 5, arch=arch)[0], expected)

    pairs = call("WholeReduceMax", abc, 37, 5, arch=arch)[0]
    assert_array_equal(pairs[:10:2], rows[:, :37].max(axis=1))
    assert_array_equal(pairs.view(f"u{a.itemsize}")[1:10:2], rows[:, :37].argmax(axis=1))

    # Where the mask leaves nothing, dav-2201 writes nothing and dav-3510 writes the neutral value.
    for name, width, fold, neutral in [("BlockReduceMin", block, np.min, np.inf), ("PairReduceSum", 2, np.sum, 0)]:
        expected = a.copy()
        results = expected[: rows.size // width].reshape(5, -1)
        results[:] = neutral if arch == "dav-3510" else results
        results[:, : 32 // width] = fold(rows[:, :32].reshape(5, -1, width), axis=2)
        assert_array_equal(call(name, abc, 32, 5, arch=arch)[0], expected)


def test_narrow_sources(call, abc):
    halves = abc[1].astype(np.float16) * 2
    floats = abc[0][:400].astype(np.float32)
    assert_array_equal(call("Axpy-half", [floats, halves], 400)[0], floats + 3 * halves[:400])
    packed, _, unpacked = call("int4", [np.zeros(150, np.uint8), halves, halves], 300, dtype="float16")
    whole = np.clip(np.rint(halves[:300]), -8, 7).astype(np.int8)
    assert_array_equal(packed, whole[::2].view(np.uint8) & 15 | whole[1::2].view(np.uint8) << 4)
    assert_array_equal(unpacked[:300], whole)


def test_registers_that_later_calls_read(call, abc, dtype):
    assert_array_equal(call("SetPadValue", abc)[0][:6], [7, *abc[1][:3], 7, 7])
    integers = np.arange(-50, 50, dtype=np.int32)
    assert_array_equal(call("SetDeqScale", [np.zeros(100, np.float16), integers], 100, dtype=dtype)[0], integers / 4)
    halves = [np.full(8, 300, np.float16)] * 2
    assert (call("SetOverflow", halves, 2)[0] == 600).all()
    assert "needs real CANN: an overflow" in call("SetOverflow", halves, 300, fails=69)


def test_what_the_scalar_unit_does(call, abc):
    assert list(call("ListTensorDesc", abc)[0][:4]) == [abc[1][0], 2, 1, 15]
    assert list(call("bits", [*abc, np.zeros(3, np.uint32)], 0b1011011)[3]) == [5, 2, 57]
    assert list(call("scalar-atomics", [*abc, np.zeros(7, np.uint32)], arch="dav-3510")[3]) == [5, 7, 9, 4, 4, 6, 1]


def test_pools_share_their_memory_and_have_limits(call, abc):
    a = abc[0]
    expected = np.r_[2, np.ones(128 // a.itemsize - 1), 3].astype(a.dtype)
    assert_array_equal(call("pools", abc, 64)[0], starting_with(a, expected))
    assert "bytes [0, 96) of a TBufPool of 64 bytes" in call("pools", abc, 65, fails=FAULT_EXIT_CODE)
