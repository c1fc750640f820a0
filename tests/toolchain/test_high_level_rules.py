"""What CANN demands of the high-level calls: each rule lets the nearest right call pass, and stops the wrong one."""

import re

import pytest

from tests.toolchain.support import FAULT_EXIT_CODE

# The least and the most bytes on a 910B.
SCRATCH = {
    "Erf": (768, 12288),
    "Tanh-half": (1024, 8192),
    "Sin-reused": (512, 8192),
    "Power-scalar": (1536, 20736),
    "SoftMax": (544, 4352),
    "LayerNorm": (832, 6208),
    "ReduceSum": (2048, 2048),
    "Broadcast": (256, 256),
    "Sign-free": (768, 12288),
}


@pytest.fixture
def run(toolchain, program, tmp_path):
    return lambda *words, arch="dav-2201": toolchain.run(
        program("high_level_rules", "cpu", arch), *map(str, words), cwd=tmp_path
    )


def test_the_host_gives_the_sizes_of_cann(run):
    rows = [line.split() for line in run("sizes").stdout.splitlines()]
    assert {name: (int(least), int(most)) for name, least, most in rows} == SCRATCH


@pytest.mark.parametrize(
    ("case", "right", "wrong", "words"),
    [
        *((name, least, least - 32, f"at least {least}") for name, (least, _) in SCRATCH.items()),
        ("Tanh-overlap", 1024, 0, "Tanh: dst and src overlap, which"),
        ("Tanh-overlap", 1024, 1016, "Tanh: dst and src overlap, which"),
        ("Gelu-overlap", 0, 8, "Gelu: dst and src overlap in part"),
        ("Fmod-overlap", 64, 56, "Fmod: dst and src0 overlap"),
        ("scratch-overlap", 1024, 1016, "sharedTmpBuffer and src overlap"),
        ("popped", 64, 0, "the scratch space after TPipe's buffers and dst overlap"),
        ("sums-overlap", 64, 0, "sum and max overlap"),
        ("DeepNorm-in-place", 1, 0, "dst and src overlap"),
        ("SetSize", 64, 65, "src is out of bounds"),
        ("SoftMax-sizes", 2048, 512, "dst has 512 elements and src has 2048"),
        ("basic-block", 8, 4, "isBasicBlock needs a multiple of 8 rows"),
        ("long-gamma", 2040, 2048, "at most 2040 elements"),
        ("Sum", 1, 0, "the shape is empty"),
        ("inner-pad", 1, 0, "srcInnerPad = true"),
        ("Arange", 1, 0, "the count is positive"),
        ("DropOut", 1, 2, "keepProb lies between 0 and 1"),
        ("Select", 256, 512, "must be those of the shape"),
        ("TopK", 256, 0, "fill it with TopKTilingFunc"),
        ("Broadcast-type", 4, 2, "does not support int16_t"),
        ("mask", 0, 1, "Abs: dst is out of bounds"),
        ("Fma", 1, 0, "Fma does not exist on dav-2201"),
    ],
)
def test_a_rule_separates_a_right_call_from_a_wrong_one(run, case, right, wrong, words):
    passed, failed = run(case, right), run(case, wrong)
    assert passed.returncode == 0, passed.stderr
    assert failed.returncode == FAULT_EXIT_CODE
    assert words in failed.stderr


def test_a_call_that_needs_no_scratch_space_runs_in_a_full_ub(run):
    assert run("Floor-free", 0).returncode == 0
    assert "UB overflow: Floor" in run("Floor-free", -128).stderr  # the reserve is taken too


def test_a_call_that_gets_by_on_the_reserve_of_a_full_ub_is_a_warning(run):
    roomy, full = run("Sigmoid-free", 256), run("Sigmoid-free", 0)
    assert (roomy.returncode, full.returncode) == (0, 0)
    assert "scratch space" not in roomy.stderr
    assert "what TPipe has left, which is 0 bytes; CANN asks for 256" in full.stderr


def test_the_310b_has_only_a_few_calls(run):
    assert run("SoftMax", 544, arch="dav-3002").returncode == 0
    assert "Erf does not exist on dav-3002" in run("Erf", 768, arch="dav-3002").stderr


def test_a_scalar_of_another_type_or_a_form_that_cann_lacks_does_not_compile(toolchain, tmp_path):
    wrong = [
        "Power(a, a, 2, 64)",
        "Fmod(a, a, 2.0f, 64)",
        "ClampMax(a, a, 1, 64)",
        "Swish(a, a, 64, 1.0)",
        "Arange(a, 0, 1, 64)",
        "RmsNorm(a, a, a, 0.1, RmsNormTiling())",
        "Log(a, a, bytes, 64)",
        "Ceil(a, a)",
        "DropOut(a, a, bytes, 0.5f, {1, 64, 64})",
    ]
    calls = ["Power(a, a, 2.0f, 64)", "Arange<float>(a, 0, 1, 64)", *wrong]
    head = '#include "kernel_operator.h"\nusing namespace AscendC;\n'
    head += "void f(LocalTensor<float> a, LocalTensor<uint8_t> bytes) {\n"
    (tmp_path / "a.asc").write_text(head + "".join(f"{call};\n" for call in calls) + "}\n")

    done = toolchain.run("bisheng", "-c", "a.asc", "--run-mode=cpu", "--npu-arch=dav-2201", "-g", cwd=tmp_path)

    assert [calls[int(line) - 4] for line in re.findall(r"a\.asc:(\d+):\d+: error", done.stderr)] == wrong
