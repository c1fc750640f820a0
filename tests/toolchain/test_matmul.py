"""Matmul and its tiling against NumPy."""

import numpy as np
import pytest

from tests.toolchain.support import FAULT_EXIT_CODE, run_on_image

REGION = 1 << 17


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize("case", ["whole", "tiles", "transposed", "added", "integers", "direct"])
def test_any_shape_on_any_number_of_cores_matches_numpy(toolchain, program, tmp_path, case, seed):
    rng = np.random.default_rng([seed, len(case)])
    m, n, k, cores = *rng.integers(1, 150, 3), rng.integers(1, 12)
    source, target = (np.int8, np.int32) if case == "integers" else (np.float16, np.float32)
    a, b = (rng.uniform(-100, 100, shape).astype(source) for shape in [(m, k), (k, n)])
    bias, c = (rng.uniform(-1000, 1000, count).astype(target) for count in [n, m * n + 8])
    expected = c.astype(np.float64)
    expected[:-8] = (a.astype(np.float64) @ b + bias).ravel() + (c[:-8] if case == "added" else 0)
    regions = [a.T, b.T, bias, c] if case == "transposed" else [a, b, bias, c]

    after = run_on_image(toolchain, program("products", "sim"), tmp_path, regions, REGION, case, m, n, k, cores)

    np.testing.assert_allclose(after[3], expected, rtol=0, atol=0 if case == "integers" else 0.1)


@pytest.mark.parametrize(
    ("case", "shape", "code", "words"),
    [
        ("too-far", "8", FAULT_EXIT_CODE, "IterateAll: C is out of bounds"),
        ("no-iterate", "8", FAULT_EXIT_CODE, "Iterate was not called"),
        ("no-bias-tiling", "8", FAULT_EXIT_CODE, "EnableBias(true)"),
        ("partial-sums", "8", 69, "[bundled] needs real CANN: Iterate with enPartialSum"),
        ("whole", "0", 2, ""),
    ],
)
def test_a_misuse_stops_the_program(toolchain, program, tmp_path, case, shape, code, words):
    (tmp_path / "image").write_bytes(bytes(4 * REGION))
    done = toolchain.run(program("products", "sim"), "image", case, shape, shape, shape, "1", cwd=tmp_path)
    assert done.returncode == code
    assert words in done.stderr
