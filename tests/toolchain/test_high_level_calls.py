"""The high-level calls against NumPy, on seeded shapes and values."""

import math

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from tests.toolchain.support import FAULT_EXIT_CODE

EPSILON = 0.125
COUNT = 301


def logistic(x):
    return 1 / (1 + np.exp(-x))


def gelu(x):
    return x * logistic(2 * math.sqrt(2 / math.pi) * (x + 0.044715 * x**3))


def of_b(function):
    return lambda a, b, c, d: function(b)


SAME_AS_NUMPY = "cos cosh sin sinh tan tanh log log2 log10 ceil floor round trunc sign rint exp"
FUNCTIONS = {
    **{name.capitalize(): of_b(getattr(np, name)) for name in SAME_AS_NUMPY.split()},
    **{f"A{name}": of_b(getattr(np, f"arc{name}")) for name in ("cos", "cosh", "sin", "sinh", "tan", "tanh")},
    **{name.capitalize(): of_b(np.vectorize(getattr(math, name))) for name in ("erf", "erfc")},
    "Lgamma": of_b(np.vectorize(lambda x: math.inf if x <= 0 and x % 1 == 0 else math.lgamma(x))),
    "Frac": of_b(lambda b: b - np.trunc(b)),
    "Sigmoid": of_b(logistic),
    "Silu": of_b(lambda b: b * logistic(b)),
    "Swish": of_b(lambda b: b * logistic(b / 2)),
    "Gelu": of_b(gelu),
    "FasterGelu": of_b(lambda b: b * logistic(1.702 * b)),
    "IsNan": of_b(np.isnan),
    "IsInf": of_b(np.isinf),
    "IsFinite": of_b(np.isfinite),
    "LogicalNot": of_b(np.logical_not),
    "ClampMin": of_b(lambda b: np.maximum(b, 0.5)),
    "ClampMax": of_b(lambda b: np.minimum(b, 0.5)),
    "Fmod": lambda a, b, c, d: np.fmod(b, c),
    "Power": lambda a, b, c, d: b**c,
    "Hypot": lambda a, b, c, d: np.hypot(b, c),
    "GeGLU": lambda a, b, c, d: b * gelu(c),
    "SwiGLU": lambda a, b, c, d: b * c * logistic(c / 2),
    "LogicalAnd": lambda a, b, c, d: np.logical_and(b, c),
    "LogicalOr": lambda a, b, c, d: np.logical_or(b, c),
    "LogicalXor": lambda a, b, c, d: np.logical_xor(b, c),
    "Fma": lambda a, b, c, d: b * c + d,
    "Axpy": lambda a, b, c, d: a + b / 2,
    "Clamp": lambda a, b, c, d: np.minimum(np.maximum(b, -1), c),
    "Where": lambda a, b, c, d: np.where(c != 0, b, 7),
}


def assert_close(actual, expected, steps=1):
    tolerance = steps * float(np.finfo(actual.dtype).eps)
    assert_allclose(actual.astype(np.float64), expected, rtol=tolerance, atol=tolerance / 8 * steps)


@pytest.mark.parametrize("dtype", ["float16", "float32"])
@pytest.mark.parametrize("name", FUNCTIONS)
def test_functions_of_each_element(call, name, dtype):
    regions = np.random.default_rng(list(name.encode())).uniform(-3, 3, (4, 400)).astype(dtype)
    regions[1:3, :5] = [[0, 0, 0.5, 2.5, -1.5], [0, 2, 0, 3, 2]]
    if name.startswith("Is"):
        regions[1, 5:8] = [np.nan, np.inf, -np.inf]
    with np.errstate(all="ignore"):
        expected = FUNCTIONS[name](*regions.astype(np.float64)).astype(dtype)

    result = call(name, list(regions), COUNT, arch="dav-3510")[0]

    if name.startswith("Logical"):
        assert_array_equal(result.view(np.uint8), np.r_[expected[:COUNT], regions[0].view(np.uint8)[COUNT:]])
        return
    assert_close(result[:COUNT], expected[:COUNT])
    assert_array_equal(result[COUNT:], regions[0, COUNT:])


@pytest.mark.parametrize(
    ("name", "result"),
    [
        ("ShiftLeft", lambda b, c: b << 3),
        ("ShiftRight", lambda b, c: b >> 3),
        ("Ands", lambda b, c: b & c[1]),
        ("Ors", lambda b, c: b | 5),
        ("Xor", np.bitwise_xor),
        ("BitwiseAnd", np.bitwise_and),
        ("BitwiseOr", np.bitwise_or),
        ("BitwiseNot", lambda b, c: ~b),
        ("Power", lambda b, c: b**5),
    ],
)
def test_functions_of_integers(call, name, result):
    regions = np.random.default_rng(0).integers(-(2**15), 2**15, (3, COUNT), np.int16)
    assert_array_equal(call(name, list(regions), COUNT, arch="dav-3510")[0], result(*regions[1:]))


def test_scratch_space_does_not_look_intact_afterwards(call):
    regions = list(np.ones((8, 64), np.float32))
    assert (call("Sin", regions, 8)[7] != 1).all()


class Matrices:
    """Eight regions, each seen as the same rows with padding."""

    def __init__(self, call, dtype, seed):
        self.rng = np.random.default_rng(seed)
        self.rows, self.columns = int(self.rng.integers(1, 20)), int(self.rng.integers(5, 96))
        self.stride = -(-self.columns // 32) * 32
        self.regions = list(self.rng.uniform(-3, 3, (8, 2048)).astype(dtype))
        self.call = call

    def run(self, name, *more):
        return self.call(name, self.regions, self.rows, self.columns, self.stride, *more, arch="dav-3510")

    def padded(self, region):
        return region[: self.rows * self.stride].reshape(self.rows, self.stride)

    def of(self, region):
        return self.padded(region)[:, : self.columns]

    def given(self, index):
        return self.of(self.regions[index]).astype(np.float64)

    def row(self, index):
        return self.regions[index][: self.columns].astype(np.float64)

    def blocks(self, region):
        return region.reshape(-1, 32 // region.itemsize)[: self.rows]


@pytest.fixture(params=[("float16", 0), ("float32", 1), ("float32", 2)], ids=str)
def m(request, call):
    return Matrices(call, *request.param)


def test_softmax(m):
    x = m.given(1)
    top = x.max(axis=1, keepdims=True)
    total = np.exp(x - top).sum(axis=1, keepdims=True)
    for name, finish in [("SoftMax", lambda p: p), ("LogSoftMax", np.log10)]:
        result, _, sums, maxima, *_ = m.run(name)
        assert_close(m.of(result), finish(np.exp(x - top) / total))
        assert_close(m.blocks(sums), total + 0 * m.blocks(sums))
        assert_close(m.blocks(maxima), top + 0 * m.blocks(maxima))
    gradient = m.given(2)
    assert_close(m.of(m.run("SoftmaxGrad")[0]), (gradient - (gradient * x).sum(axis=1, keepdims=True)) * x)


def test_flash_softmax_of_two_parts_is_the_softmax_of_the_whole(m):
    second, _, _, correction, first, sums, *_ = m.run("SoftmaxFlashV2")
    whole = np.exp(np.c_[m.given(2), m.given(1)])
    parts = np.c_[m.of(first) * m.blocks(correction)[:, :1], m.of(second)]
    assert_close(parts / m.blocks(sums)[:, :1], whole / whole.sum(axis=1, keepdims=True), steps=4)


def normalised(x):
    return (x - x.mean(axis=1, keepdims=True)) / np.sqrt(x.var(axis=1, keepdims=True) + EPSILON)


def test_normalisations(m):
    x, gamma, beta = m.given(1), m.row(2), m.row(3)
    for name, values in [("LayerNorm", x), ("DeepNorm", 2 * x + m.given(6))]:
        after = m.run(name)
        assert_close(m.of(after[0]), normalised(values) * gamma + beta)
        assert_close(after[4][: m.rows], values.mean(axis=1))
        assert_close(after[5][: m.rows], values.var(axis=1))
    assert_close(m.run("LayerNorm-rstd")[5].view(np.float32)[: m.rows], 1 / np.sqrt(x.var(axis=1) + EPSILON))
    assert_close(m.of(m.run("RmsNorm")[0]), x / np.sqrt((x**2).mean(axis=1, keepdims=True) + EPSILON) * gamma)


def test_normalize_takes_the_mean_and_variance_that_it_is_given(m):
    m.regions[4:6] = means, variances = m.rng.uniform(0.5, 2, (2, m.rows)).astype(np.float32)
    factors = 1 / np.sqrt(variances.astype(np.float64) + EPSILON)
    after = m.run("Normalize")
    assert_close(m.of(after[0]), (m.given(1) - means[:, None]) * factors[:, None] * m.row(2) + m.row(3))
    assert_close(after[6].view(np.float32)[: m.rows], factors)


def test_rows_with_a_given_maximum_are_replaced(m):
    m.regions[1] = np.ones((m.rows, 8), np.float32)
    m.regions[1][::3] = np.finfo(np.float32).min
    assert_array_equal(m.of(m.run("AdjustSoftMaxRes")[0]), m.given(0) * (np.arange(m.rows) % 3 != 0)[:, None])


def test_layer_norm_gradients_match_finite_differences(m):
    x, gamma, dy = m.given(1), m.row(2), m.given(6)
    slopes = [
        ((normalised(x + step) - normalised(x - step)) * gamma * dy).sum(axis=1) / 2e-5
        for step in np.eye(m.columns) * 1e-5
    ]
    after = m.run("LayerNormGrad")
    assert_close(m.of(after[0]), np.transpose(slopes), steps=8)
    assert_close(after[4][: m.columns], (dy * normalised(x)).sum(axis=0), steps=16)
    assert_close(after[5][: m.columns], dy.sum(axis=0))


def test_sums_and_scans(m):
    assert_close(m.run("Sum")[0][: m.rows], m.given(1).sum(axis=1))
    assert_close(m.run("Mean")[0][: m.rows], m.given(1).mean(axis=1))
    x = m.padded(m.regions[1]).astype(np.float32)
    across, _, down, last, *_ = m.run("CumSum")
    assert_close(m.padded(across), x.cumsum(axis=1))
    assert_close(m.padded(down), x.cumsum(axis=0))
    assert_array_equal(last[: m.stride], m.padded(down)[-1])
    assert_close(m.run("Arange")[0][: m.columns], 3 + np.arange(m.columns) / 4)


@pytest.mark.parametrize("largest", [0, 1])
def test_top_k(m, largest):
    x = m.given(1)
    order = np.argsort(-x if largest else x, kind="stable")[:, :5]
    values, _, indices, *_ = m.run("TopK", largest)
    assert_array_equal(m.blocks(indices.view(np.int32))[:, :5], order)
    assert_array_equal(m.blocks(values)[:, :5], np.take_along_axis(x, order, 1))


def test_filters_and_broadcasts(m):
    x = m.padded(m.regions[1])
    across, _, down, *_ = m.run("Broadcast")
    assert_array_equal(m.padded(across), np.broadcast_to(x[0], x.shape))
    assert_array_equal(m.padded(down), np.broadcast_to(m.regions[1][: m.rows, None], x.shape))

    m.regions[2] = mask = m.rng.integers(0, 2, (m.rows, 128), np.uint8)
    assert_array_equal(m.padded(m.run("DropOut", 128)[0]), 2 * x * mask[:, : m.stride])
    assert_array_equal(m.padded(m.run("Select-bytes", 128)[0]), np.where(mask[:, : m.stride], 7, x))
    m.regions[2] = np.packbits(mask, axis=1, bitorder="little")
    assert_array_equal(m.padded(m.run("DropOut", 16)[0]), 2 * x * mask[:, : m.stride])


def test_quantisation_rounds_and_saturates(m):
    m.regions[2] *= 30
    x, scales, offsets = (m.regions[index].astype(np.float32) for index in (1, 2, 3))
    by_row = m.padded(x) * scales[: m.rows, None] + offsets[: m.rows, None]
    in_half = m.padded(x).astype(np.float16) * np.float16(80) / 2 + np.float16(0.5)
    for name, values in [("Quantize", by_row), ("AscendQuant", in_half)]:
        assert_array_equal(m.padded(m.run(name)[0].view(np.int8)), np.clip(np.rint(values), -128, 127))

    m.regions[1] = m.rng.integers(-128, 128, 2048, np.int8)
    assert_close(m.of(m.run("AntiQuantize")[0]), (m.given(1) + m.row(3)) * m.row(2), steps=2)
    assert_close(m.of(m.run("AscendAntiQuant")[0].view(np.float16)), (m.given(1) + 3) / 2)
    m.regions[1] = m.regions[1].astype(np.int32)
    assert_close(m.of(m.run("Dequantize")[0]), m.given(1) * m.row(2))
    m.regions[2] = scales
    m.regions[0] = np.zeros(2048, np.float32)
    assert_close(m.of(m.run("AscendDequant")[0]), m.given(1) * m.row(2))


@pytest.mark.parametrize(
    ("name", "numbers", "words"),
    [
        ("SoftMax", (2, 5, 5), "rows are misaligned"),
        ("SoftMax", (2, 9, 8), "longer than its padded length"),
        ("LayerNorm", (100, 64, 64), "dst is out of bounds"),
        ("TopK", (1, 4, 32), "k is in the range 1 to n"),
        ("Sin", (2049,), "dst is out of bounds"),
        ("Hypot", (8,), "Hypot does not exist on dav-2201"),
    ],
)
def test_a_misuse_is_a_fault(call, name, numbers, words):
    assert words in call(name, [np.zeros(8, np.float32)], *numbers, fails=FAULT_EXIT_CODE)
