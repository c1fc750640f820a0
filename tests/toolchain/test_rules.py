"""What CANN's compiler, checks or chip refuse in a basic call is refused here, and the nearest right call is not."""

import pytest

from tests.toolchain.support import FAULT_EXIT_CODE, PROGRAMS, line_of

SOURCE = PROGRAMS / "rules.asc"

# A case, a number that keeps its rule or None, one that breaks it, and the message.
FAULTS = [
    ("empty-buffer", 1, 0, "InitBuffer: the length in bytes is 0, and must be at least 1"),
    ("counted-buffer", None, 0, "a TBuf takes no number of buffers"),
    ("buffers", 64, 65, "buffers in the TPipe is 65, and must be at most 64"),
    ("pool", 4, 5, "the TBufPool is declared for 4 buffers"),
    (
        "held-at-once",
        8,
        12,
        "AllocTensor: the number of tensors allocated at this position is 9, and must be at most 8",
    ),
    ("double-buffered", 4, 5, "all 8 ids of the event V_MTE2 are taken, 8 of them by the buffers of queues"),
    ("queue-position", None, 0, "VECCALC is for a TBuf"),
    ("other-route", 1, 0, "DeQue names other positions than its EnQue"),
    ("allocators", None, 0, "a second LocalMemAllocator"),
    ("get-part", 8, 9, "Get: the length in bytes is 36, and must be a multiple of 32"),
    ("get-beyond", 8, 9, "Duplicate: dst is out of bounds"),
    ("size-beyond", 8, 9, "Abs: src is out of bounds"),
    ("size-regrown", 64, 63, "Abs: src is out of bounds"),
    ("offset", 2047, 2048, "the offset 2048 is out of bounds of a LocalTensor of 2048 elements"),
    ("part-block", 8, 9, "DataCopy: the length in bytes is 36, and must be a multiple of 32"),
    ("part-repeat", 64, 72, "the length in bytes is 288, and must be a multiple of 256"),
    ("bits", None, 0, "Compare does not take its bits as float"),
    ("shift", 16, 17, "the shift is 17, and must be at most 16"),
    ("empty-sum", 1, 0, "ReduceSum: the count is 0"),
    ("empty-misaligned", 8, 1, "Abs: dst is misaligned"),
    ("empty-copy", 0, 1, "the gap in the UB of an empty copy is 32"),
    ("empty-mask", 1, 2, "the number of repeats with an empty mask is 2"),
    ("empty-strided", 1, 2, "a block stride with an empty mask is 2"),
    ("no-repeats", 1, 8, "dstRepStride with no repeats is 8"),
    ("empty-compare", 1, 2, "a block stride with an empty mask is 2"),
    ("empty-in-place", 1, 0, "Cosh: dst and src overlap"),
    ("minus-one", None, -1, "Cosh: dst is out of bounds"),
    ("long-sum", 16, 17, "Sum: the part of a row that is used is longer than the row"),
    ("repeats", 255, 256, "the number of repeats is 256, and must be at most 255"),
    ("index-scratch", 66, 64, "ReduceMax: sharedTmpBuffer is out of bounds"),
    ("transpose-scratch", 2048, 2016, "Transpose: sharedTmpBuffer is out of bounds"),
    ("in-part", 64, 8, "Add: dst and src1 overlap in part"),
    ("earlier-repeat", 128, 64, "repeat 1 reads what an earlier repeat writes"),
    ("accumulate", 1, 0, "dst and src0 overlap, so that repeat 1 reads"),
    ("widen", 256, 0, "Cast: dst and src overlap"),
    ("gather", 8, 0, "Gather: dst and src overlap"),
    ("brcb", 8, 0, "Brcb: dst and src overlap"),
    ("reserved", 188416, 188448, "overwrites the UB at 188416, and the kernel's buffers reach 188448"),
    ("counter-mode", 1, 0, "still in counter mode, since SetMaskCount at"),
    ("counter-value", 1, 0, "the mask holds a count, and is not in counter mode"),
    ("scalar-barrier", None, 0, "PipeBarrier does not take PIPE_S"),
    ("set-twice", 1, 0, "SetFlag<MTE2_V>(0) is already set"),
    ("never-primed", 1, 0, "WaitFlag<MTE3_MTE2>(1) has no SetFlag before it"),
]

WARNINGS = [
    ("second-pipe", None, 0, "a second TPipe can hang the chip"),
    ("narrow-rows", 96, 36, "left between its 12-byte rows"),
    ("inherited-mask", 1, 0, "Duplicate uses a mask that this kernel never set"),
]


@pytest.fixture
def attempt(toolchain, program, tmp_path):
    def run(case, number=0, arch="dav-2201"):
        done = toolchain.run(program("rules", arch=arch), case, str(number), cwd=tmp_path)
        return done.returncode, done.stderr

    return run


def assert_reported(result, exit_code, case, words):
    code, messages = result
    first = messages.partition("\n")[0]
    assert code == exit_code, messages
    assert words in first
    assert f"at {SOURCE}:{line_of(SOURCE, case)}" in first


@pytest.mark.parametrize(("case", "right", "wrong", "words"), FAULTS + WARNINGS, ids=lambda value: str(value)[:20])
def test_a_broken_rule_is_named_at_its_line(attempt, case, right, wrong, words):
    is_fault = (case, right, wrong, words) in FAULTS
    assert_reported(attempt(case, wrong), FAULT_EXIT_CODE if is_fault else 0, case, words)
    assert right is None or attempt(case, right) == (0, "")


@pytest.mark.parametrize("case", ["events-freed", "narrow", "and-halves"])
def test_what_only_looks_wrong_gets_no_message(attempt, case):
    assert attempt(case, 12) == (0, "")


@pytest.mark.parametrize(
    ("case", "has_it", "lacks_it", "words"),
    [
        ("same-pipe", "dav-2201", "dav-3510", "set_flag from a pipe to itself hangs dav-3510"),
        ("abs-int16", "dav-3002", "dav-2201", "Abs does not support int16_t on dav-2201"),
        ("not-float", "dav-3002", "dav-2201", "Not does not support float on dav-2201"),
        ("copy-pad", "dav-3002", "dav-2002", "dav-2002 does not have DataCopyPad"),
        ("no-elements", "dav-2201", "dav-2002", "dav-2002 takes no empty copy"),
        ("pattern", "dav-2201", "dav-2002", "the fixed pattern is 7, and must be at most 6"),
        ("planes", "dav-2002", "dav-3002", "dav-3002 does not have Transpose with sharedTmpBuffer"),
        ("atomic-max", "dav-2201", "dav-3002", "dav-3002 does not have SetAtomicMax"),
        ("int-to-half", "dav-3002", "dav-2201", "needs SetDeqScale first"),
    ],
)
def test_each_arch_has_its_own_calls(attempt, case, has_it, lacks_it, words):
    assert attempt(case, arch=has_it) == (0, "")
    assert_reported(attempt(case, arch=lacks_it), FAULT_EXIT_CODE, case, words)


def test_a_scalar_of_another_type_does_not_compile(toolchain, tmp_path):
    wrong = [
        "Muls(floats, floats, 2, 8)",
        "Adds(halves, halves, 2.0f, 8)",
        "Duplicate(floats, 0.0, 8)",
        "Axpy(floats, halves, 1, 8)",
        "CompareScalar(bits, floats, 0U, CMPMODE::LT, 64)",
        "Select(halves, bits, halves, 0.0, SELMODE::VSEL_TENSOR_SCALAR_MODE, 64)",
    ]
    right = ["Muls<float>(floats, floats, 2, 8)", "Duplicate<half>(halves, 0, 8)", "Adds(halves, halves, half(2), 8)"]
    source = tmp_path / "scalars.asc"
    source.write_text(
        '#include "kernel_operator.h"\nusing namespace AscendC;\n'
        "void Kernel(LocalTensor<float> floats, LocalTensor<half> halves, LocalTensor<uint8_t> bits) {\n"
        + "".join(f"{call}; // {call}\n" for call in wrong + right)
        + "}\n"
    )
    done = toolchain.run("bisheng", source, "--run-mode=cpu", "--npu-arch=dav-2201", "-fsyntax-only", cwd=tmp_path)
    assert done.returncode == 1
    assert "the scalar must have the tensor's element type" in done.stderr
    assert [call for call in wrong + right if f"scalars.asc:{line_of(source, call)}:" in done.stderr] == wrong
