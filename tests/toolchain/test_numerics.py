"""Every instruction against NumPy or exact arithmetic, with a check that it writes no other byte."""

import math
from fractions import Fraction

import numpy as np
import pytest

from tests.toolchain.support import run_on_image

REGION = 32768
FRESH_UB = 0x49
MODES = ("NONE", "RINT", "FLOOR", "CEIL", "ROUND", "TRUNC", "ODD")


@pytest.fixture
def compute(toolchain, program, tmp_path):
    """Run an instruction with dst, a and b as given, and return the three regions as they are afterwards."""

    def run(name, type_name, numbers, dst, a, b=None, arch="dav-2201"):
        regions = [dst, a, np.zeros(0, np.uint8) if b is None else b]
        return run_on_image(
            toolchain, program("compute", arch=arch), tmp_path, regions, REGION, name, type_name, *numbers
        )

    return run


def sample(dtype, seed, count=None):
    rng = np.random.default_rng(seed)
    count = count or REGION // np.dtype(dtype).itemsize
    if np.issubdtype(dtype, np.integer):
        return rng.integers(np.iinfo(dtype).min, np.iinfo(dtype).max, count, dtype, endpoint=True)
    return rng.uniform(-8, 8, count).astype(dtype)


def wide(values):
    return values if np.issubdtype(values.dtype, np.integer) else values.astype(np.float64)


REALS = ("float16", "float32")
COMMON = (*REALS, "int16", "int32")
ARITHMETIC = {
    "Add": (COMMON, lambda d, a, b: a + b),
    "Sub": (COMMON, lambda d, a, b: a - b),
    "Mul": (COMMON, lambda d, a, b: a * b),
    "Div": (REALS, lambda d, a, b: a / b),
    "Max": (COMMON, lambda d, a, b: np.maximum(a, b)),
    "Min": (COMMON, lambda d, a, b: np.minimum(a, b)),
    "And": (("int16", "uint16"), lambda d, a, b: a & b),
    "Or": (("int16", "uint16"), lambda d, a, b: a | b),
    "Not": (("int16", "uint16"), lambda d, a, b: ~a),
    "FusedMulAdd": (REALS, lambda d, a, b: a * d + b),
    "MulAddDst": (REALS, lambda d, a, b: a * b + d),
    "Adds": (COMMON, lambda d, a, b: a + b[0]),
    "Muls": (COMMON, lambda d, a, b: a * b[0]),
    "Maxs": (COMMON, lambda d, a, b: np.maximum(a, b[0])),
    "Mins": (COMMON, lambda d, a, b: np.minimum(a, b[0])),
    "Axpy": (REALS, lambda d, a, b: a * b[0] + d),
    "LeakyRelu": (REALS, lambda d, a, b: np.where(a < 0, a * b[0], a)),
    "Abs": (REALS, lambda d, a, b: np.abs(a)),
    "Relu": ((*REALS, "int32"), lambda d, a, b: np.maximum(a, 0)),
    "Exp": (REALS, lambda d, a, b: np.exp(a)),
    "Ln": (REALS, lambda d, a, b: np.log(a)),
    "Sqrt": (REALS, lambda d, a, b: np.sqrt(a)),
    "Rsqrt": (REALS, lambda d, a, b: 1 / np.sqrt(a)),
    "Reciprocal": (REALS, lambda d, a, b: 1 / a),
    "Duplicate": (COMMON, lambda d, a, b: np.full_like(a, b[0])),
}
ONLY_ON_3510 = [("Add", "int8"), ("Sub", "uint8"), ("Mul", "int64"), ("Max", "uint16"), ("Abs", "int32")]


@pytest.mark.parametrize(
    ("name", "type_name", "arch"),
    [(name, each, "dav-2201") for name, (types, _) in ARITHMETIC.items() for each in types]
    + [(*case, "dav-3510") for case in ONLY_ON_3510],
)
def test_arithmetic_matches_numpy(compute, name, type_name, arch):
    count = 1001
    dst, a, b = (sample(type_name, seed, 1200) for seed in range(3))
    if type_name in REALS:
        a[1:7] = [np.nan, np.inf, -np.inf, 0, 60000, 1e-7]
        b[7] = np.nan
    expected = dst.copy()
    with np.errstate(all="ignore"):
        expected[:count] = ARITHMETIC[name][1](wide(dst), wide(a), wide(b))[:count]

    after = compute(name, type_name, [count], dst, a, b, arch)

    np.testing.assert_array_equal(after[0], expected)
    np.testing.assert_array_equal(after[1], a)


def test_integer_division_truncates_and_survives_its_two_traps(compute):
    a = np.array([7, -7, 7, -(2**63), 5], np.int64)
    b = np.array([2, 2, -2, -1, 0], np.int64)
    assert list(compute("Div", "int64", [5], np.zeros_like(a), a, b, "dav-3510")[0]) == [3, -3, -3, -(2**63), -1]


def test_every_half_widens_as_in_numpy_and_narrows_back(compute):
    for part in np.arange(2**16, dtype=np.uint16).view(np.float16).reshape(8, -1):
        floats = compute("Cast-float32", "float16", [part.size, 0], np.zeros(part.size, np.float32), part)[0]
        np.testing.assert_array_equal(floats, part.astype(np.float32))
        back = compute("Cast-float16", "float32", [part.size, 0], np.zeros_like(part), floats)[0]
        numbers = ~np.isnan(part)
        np.testing.assert_array_equal(back.view(np.uint16)[numbers], part.view(np.uint16)[numbers])
        assert np.isnan(back[~numbers]).all()


def test_floats_round_to_half_as_in_numpy_around_every_kind_of_tie(compute):
    lower = np.random.default_rng(0).integers(0, 0x7BFF, 1300, np.uint16)
    lower[:3] = [0, 0x3FF, 0x3BFF]
    ties = (lower.view(np.float16).astype(np.float32) + (lower + 1).view(np.float16)) / 2
    values = np.concatenate([ties, np.nextafter(ties, np.float32(0)), np.nextafter(ties, np.float32(1e9))])
    values = np.concatenate([values, -values])
    halves = compute("Cast-float16", "float32", [values.size, 0], np.zeros(values.size, np.float16), values)[0]
    np.testing.assert_array_equal(halves.view(np.uint16), values.astype(np.float16).view(np.uint16))


def round_exactly(value: Fraction, mode: str) -> int:
    away = math.ceil(value) if value > 0 else math.floor(value)
    return {
        "FLOOR": math.floor(value),
        "CEIL": math.ceil(value),
        "TRUNC": math.trunc(value),
        "ROUND": away if abs(away - value) <= Fraction(1, 2) else math.trunc(value),
        "ODD": away if away % 2 else math.trunc(value),
    }.get(mode, round(value))


# The bits of the mantissa, and the least and greatest exponent.
FORMATS = {"float16": (10, -14, 15), "bfloat16": (7, -126, 127), "float32": (23, -126, 127)}


def convert_exactly(value: Fraction, source: str, target: str, mode: str) -> Fraction | int:
    if source == target:
        return round_exactly(value, mode)
    if target not in FORMATS:
        return min(max(round_exactly(value, mode), np.iinfo(target).min), np.iinfo(target).max)
    digits, least, greatest = FORMATS[target]
    exponent = abs(value.numerator).bit_length() - value.denominator.bit_length()
    unit = Fraction(2) ** (max(exponent, least) - digits)
    highest = (2 - Fraction(2) ** -digits) * 2**greatest
    return min(max(round_exactly(value / unit, mode) * unit, -highest), highest)


ROUNDING = MODES[1:6]
CASTS = [
    ("float32", "float16", MODES),
    *(("float32", target, ROUNDING) for target in ("bfloat16", "float32", "int16", "int32", "int64")),
    *(("float16", target, ROUNDING) for target in ("int8", "uint8", "int32")),
    ("int16", "float16", ROUNDING),
    ("int32", "float32", ROUNDING),
    ("int64", "float32", ROUNDING),
    *((source, target, ("NONE",)) for source, target in [("int8", "float16"), ("int32", "int16"), ("int32", "int64")]),
]


@pytest.mark.parametrize(("source", "target", "mode"), [(s, t, mode) for s, t, modes in CASTS for mode in modes])
def test_cast_rounds_and_saturates_exactly(compute, source, target, mode):
    rng = np.random.default_rng(1)
    if source in FORMATS:
        top = 15 if source == "float16" else 70
        spread = rng.uniform(-1, 1, 250) * 2.0 ** rng.integers(-28, top, 250)
        values = np.concatenate([spread, np.arange(-20, 20) / 4, [2049, 2051, 257, -259, 65504]]).astype(source)
    else:
        values = sample(source, 1, 300) >> rng.integers(0, np.iinfo(source).bits, 300).astype(source)
        if source == "int64":
            values[0] = 2**60 + 2**36 + 1  # A tie only if it is first rounded to a double.
    dst = np.zeros(values.size, np.uint16 if target == "bfloat16" else target)

    result = compute(f"Cast-{target}", source, [values.size, MODES.index(mode)], dst, values)[0]

    if target == "bfloat16":
        result = (result.astype(np.uint32) << 16).view(np.float32)
    expected = [convert_exactly(Fraction(value.item()), source, target, mode) for value in values]
    assert [Fraction(value.item()) for value in result] == expected


def test_cast_to_an_integer_makes_nan_zero_and_saturates_infinity(compute):
    values = np.array([np.nan, np.inf, -np.inf], np.float32)
    assert list(compute("Cast-int32", "float32", [3, 1], np.ones(3, np.int32), values)[0]) == [0, 2**31 - 1, -(2**31)]


def lane_indices(dtype, lanes, repeats, block_stride, repeat_stride):
    per_block = 32 // np.dtype(dtype).itemsize
    blocks = np.arange(repeats)[:, None] * repeat_stride + lanes // per_block * block_stride
    return (blocks * per_block + lanes % per_block).ravel()


def random_mask(seed, lane_count):
    lanes = np.flatnonzero(np.random.default_rng(seed).random(lane_count) < 0.6)
    bits = sum(1 << int(lane) for lane in lanes)
    return lanes, [bits % 2**64, bits >> 64]


@pytest.mark.parametrize("type_name", REALS)
@pytest.mark.parametrize("name", ["Sub", "first-Sub", "Abs", "Muls", "Duplicate", "Cast"])
def test_masks_and_strides_pick_the_documented_elements(compute, name, type_name):
    source, target = ("float16", "float32") if name == "Cast" else (type_name, type_name)
    dst, a, b = sample(target, 0), sample(source, 1), sample(source, 2)
    lanes, words = random_mask(len(type_name + name), 256 // dst.itemsize)
    if name == "first-Sub":
        lanes, words = np.arange(37), [37, 0]
    repeats, strides = 5, [(2, 17), (1, 3), (3, 0)]
    to, left, right = (
        lane_indices(each.dtype, lanes, repeats, *s) for each, s in zip((dst, a, b), strides, strict=True)
    )
    expected = dst.copy()
    results = {"Abs": np.abs(a[left]), "Muls": a[left] * b[0], "Duplicate": b[0], "Cast": a[left]}
    expected[to] = results.get(name, a[left] - b[right])

    after = compute(f"mask-{name}", source, [*words, repeats, *np.ravel(strides)], dst, a, b)

    np.testing.assert_array_equal(after[0], expected)


@pytest.mark.parametrize("type_name", REALS)
@pytest.mark.parametrize("count", [1, 63, 64, 129, 5000])
def test_whole_tensor_reductions(compute, type_name, count):
    a = sample(type_name, count)
    a[count], a[count + 1] = 100, -100
    dst = np.full(8, 5, type_name)
    for name, find in (("ReduceMax", np.argmax), ("ReduceMin", np.argmin)):
        result = compute(name, type_name, [count], dst, a)[0]
        assert result[0] == a[find(a[:count])]
        assert result.view(f"u{a.itemsize}")[1] == find(a[:count])
        assert (result[2:] == 5).all()

    total = compute("ReduceSum", type_name, [count], dst, a)[0]
    bound = float(np.finfo(type_name).eps) * 8 * math.sqrt(count) * (1 + math.log2(count))
    assert total[0] == pytest.approx(a[:count].sum(dtype=np.float64), abs=bound)
    assert (total[1:] == 5).all()


def test_a_half_sum_rounds_at_each_level_of_its_tree(compute):
    a = np.array([2048, 1, 1, 0], np.float16)
    assert compute("ReduceSum", "float16", [4], np.zeros(1, np.float16), a)[0][0] == 2048


def test_a_maximum_does_not_hide_a_nan(compute):
    a = sample("float32", 0)
    a[100] = np.nan
    assert np.isnan(compute("ReduceMax", "float32", [500], np.zeros(2, np.float32), a)[0][0])


def test_masked_reductions(compute):
    a = np.round(sample("float32", 3) * 100)
    lanes, words = random_mask(3, 64)
    picked = lane_indices("float32", lanes, 6, 1, 8)
    numbers = [*words, 6, 0, 0, 0, 8, 0, 0]
    largest = compute("mask-ReduceMax", "float32", numbers, np.zeros(2, np.float32), a)[0]
    assert (largest[0], largest.view(np.uint32)[1]) == (a[picked].max(), picked[a[picked].argmax()])
    assert compute("mask-ReduceSum", "float32", numbers, np.zeros(1, np.float32), a)[0][0] == a[picked].sum()


AXIS_CASES = [(name, "float32") for name in ("Max", "Min", "Sum", "Mean")] + [("Max", "float16"), ("Min", "float16")]


@pytest.mark.parametrize("arch", ["dav-2201", "dav-3510"])
@pytest.mark.parametrize("pattern", ["AR", "RA"])
@pytest.mark.parametrize(("name", "type_name"), AXIS_CASES)
def test_reductions_along_an_axis(compute, name, type_name, pattern, arch):
    for rows, columns in [(32, 136), (7, 13), (1, 1)]:
        a, dst = sample(type_name, rows), sample(type_name, 9, 200)
        per_block = 32 // a.itemsize
        stride = -(-columns // per_block) * per_block if arch == "dav-2201" else columns
        matrix = a[: rows * stride].reshape(rows, stride)[:, :columns].astype(np.float64)
        expected = getattr(np, name.lower())(matrix, axis=1 if pattern == "AR" else 0)

        result, source, _ = compute(f"axis-Reduce{name}-{pattern}", type_name, [rows, columns], dst, a, arch=arch)

        np.testing.assert_allclose(
            result[: expected.size], expected, atol=0 if name in ("Max", "Min") else 1e-4, rtol=0
        )
        np.testing.assert_array_equal(result[expected.size :], dst[expected.size :])
        # The RA calls allow the source to be reused, after which it must not look intact.
        assert np.array_equal(source, a) == (pattern == "AR")


@pytest.mark.parametrize("direction", ["in", "within", "out"])
def test_data_copy_in_pieces(compute, direction):
    regions = [sample("int16", seed) for seed in range(3)]
    to, source = {"in": (0, 2), "within": (0, 1), "out": (2, 1)}[direction]
    expected = [region.copy() for region in regions]
    for piece in range(5):
        expected[to][piece * 7 * 16 :][: 3 * 16] = regions[source][piece * 5 * 16 :][: 3 * 16]
    np.testing.assert_array_equal(compute(f"copy-{direction}", "int16", [5, 3, 2, 4], *regions), expected)


@pytest.mark.parametrize("form", ["pad", "short-pad"])
@pytest.mark.parametrize(("has_value", "left", "right"), [(1, 3, 2), (0, 3, 2), (1, 0, 0), (0, 0, 0), (1, 16, 0)])
def test_data_copy_pad_fills_the_rest_of_each_piece(compute, form, has_value, left, right):
    dst, a, gm = (sample("int16", seed) for seed in range(3))
    length, source_gap = 21, 5
    padded = -(-(left + length + right) // 16) * 16
    expected = dst.copy()
    for piece in range(4):
        data = gm[piece * (length + source_gap) :][:length]
        row = expected[piece * (padded + 16) :][:padded]
        row[:] = data[0] if left + right == 0 else 7 if has_value else FRESH_UB * 0x101
        row[left : left + length] = data
    numbers = [4, 2 * length, 2 * source_gap, 1, has_value, left, right]
    np.testing.assert_array_equal(compute(f"copy-{form}-in", "int16", numbers, dst, a, gm)[0], expected)


@pytest.mark.parametrize("form", ["pad", "short-pad"])
def test_data_copy_pad_writes_exact_bytes_to_global_memory(compute, form):
    dst, a, gm = (sample("int16", seed) for seed in range(3))
    expected = gm.copy()
    for piece in range(4):
        expected[piece * (21 + 3) :][:21] = a[piece * (32 + 16) :][:21]
    np.testing.assert_array_equal(compute(f"copy-{form}-out", "int16", [4, 42, 1, 6], dst, a, gm)[2], expected)
