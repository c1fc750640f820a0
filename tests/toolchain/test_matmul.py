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
        ("brain-bias", "8", FAULT_EXIT_CODE, "half with a bias of bfloat16_t into bfloat16_t on dav-2201"),
        ("deep-tile", "8", FAULT_EXIT_CODE, "16 x 16 x 16000 does not fit in L0A"),
        ("no-step", "8", FAULT_EXIT_CODE, "stepN of the tiling must be positive"),
        ("whole", "0", 2, ""),
        ("large-tile", "16", 2, ""),
        ("long-bias", "272", 2, ""),
    ],
)
def test_a_misuse_stops_the_program(toolchain, program, tmp_path, case, shape, code, words):
    (tmp_path / "image").write_bytes(bytes(4 * REGION))
    done = toolchain.run(program("products", "sim"), "image", case, shape, shape, shape, "1", cwd=tmp_path)
    assert done.returncode == code
    assert words in done.stderr


def test_the_310p_multiplies_on_each_core_through_a_workspace(toolchain, program, tmp_path):
    rng = np.random.default_rng(0)
    a, b = rng.uniform(-1, 1, (2, 64, 64)).astype(np.float16)
    bias, c = (rng.uniform(-1, 1, count).astype(np.float32) for count in [64, 64 * 64])

    def run(case, fails=None):
        built = program("products", "cpu", "dav-2002")
        return run_on_image(toolchain, built, tmp_path, [a, b, bias, c], REGION, case, 64, 64, 64, 4, fails=fails)

    np.testing.assert_allclose(run("workspace")[3], (a.astype(np.float64) @ b + bias).ravel(), atol=1e-4)
    assert "needs SetLocalWorkspace with at least 2112 bytes, and has 0" in run("whole", FAULT_EXIT_CODE)
    assert "and has 32" in run("small-workspace", FAULT_EXIT_CODE)
