"""A mistake stops the program with one line that says what and where. Its correct neighbour does not."""

import signal

import pytest

from tests.toolchain.support import FAULT_EXIT_CODE, PROGRAMS, line_of

SOURCE = PROGRAMS / "mistakes.asc"

IN_A_KERNEL = {
    "no-init": "AllocTensor on a queue that InitBuffer was not called for",
    "tbuf-no-init": "Get on a TBuf that InitBuffer was not called for",
    "many-buffers": "buffers in the TPipe is 65, and must be at most 64",
    "tbuf-too-much": "bytes [0, 68) of a TBuf of 64 bytes",
    "empty-queue": "DeQue on an empty queue",
    "next-buffer": "writes bytes [0, 36) of a UB buffer of 32 bytes",
    "no-free": "a FreeTensor is missing",
    "wrong-queue": "EnQue of a tensor that is not from this queue",
    "full-queue": "EnQue on a full queue of depth 1",
    "free-queued": "FreeTensor of a tensor that is still in the queue",
    "double-free": "FreeTensor of a tensor that was already freed",
    "no-set": "WaitFlag<MTE2_V>(1) has no SetFlag",
    "event-id": "the event id is 8, and must be at most 7",
    "release": "ReleaseEventID of id 3",
    "ub-write": "Add: dst is out of bounds: it writes bytes [0, 260) of a UB buffer of 256 bytes",
    "ub-read": "Add: src1 is out of bounds: it reads bytes [32, 260) of a UB buffer of 256 bytes",
    "ub-stride": "writes bytes [0, 480) of a UB buffer of 256 bytes",
    "ub-copy": "DataCopy: dst is out of bounds",
    "ub-pad": "writes bytes [0, 64) of a UB buffer of 32 bytes",
    "ub-scalar": "reads bytes [256, 260) of a UB buffer",
    "ub-unset": "src is a LocalTensor that was never allocated",
    "gm-read": "reads bytes [0, 320) of a device allocation of 256 bytes",
    "gm-write": "writes bytes [36, 292) of a device allocation of 256 bytes",
    "gm-before": "reads bytes [-32, 0) of a device allocation",
    "gm-neighbour": "of a device allocation of 256 bytes",
    "gm-pad": "writes bytes [0, 16) of a device allocation of 12 bytes",
    "gm-scalar": "writes bytes [256, 260) of a device allocation",
    "gm-wrap": "GetValue: the element is out of bounds",
    "gm-host": "src is host memory",
    "gm-freed": "not in a live device allocation",
    "gm-unset": "its GlobalTensor has no address",
    "align-vector": "Adds: dst is misaligned: UB address 4 is not a multiple of 32",
    "align-copy": "DataCopy: src is misaligned",
    "align-gm": "its GM address is not a multiple of 4",
    "align-reduce": "UB address 4 is not a multiple of 8",
    "negative": "the count is negative",
    "mask": "the mask is 65, and a repeat has 64 lanes",
    "type": "Add does not support int8_t on dav-2201",
    "cast": "Cast does not support float to int8_t with CAST_RINT",
    "pieces": "blockCount is 4096",
    "part-element": "not a whole number of 4-byte elements",
    "wide-padding": "the padding of one side in bytes is 36",
    "scratch": "ReduceMax: sharedTmpBuffer is out of bounds",
    "axis-scratch": "ReduceMax: sharedTmpBuffer has 32 bytes",
    "axis-overlap": "dst and src overlap",
    "axis-unpadded": "rows count as misaligned",
    "assert": "ascendc_assert(a.GetSize() == 1) failed",
    "trap": "Trap was called",
}

ON_THE_HOST = {
    "no-device": "aclrtMalloc with no device open",
    "memcpy-write": "aclrtMemcpy writes bytes [0, 260) of a device allocation of 256 bytes",
    "memcpy-read": "aclrtMemcpy reads bytes [4, 260) of a device allocation of 256 bytes",
    "memcpy-room": "8 bytes into a destination whose size is given as 4",
    "memcpy-freed": "the source is not in a live device allocation",
    "memset": "aclrtMemset writes bytes [0, 16) of a device allocation of 12 bytes",
    "no-blocks": "launch of kernel faulty with 0 blocks",
    "tiling-room": "room for 4 bytes, and Tiling needs 8",
}


@pytest.fixture
def attempt(toolchain, program, tmp_path):
    return lambda *case, arch="dav-2201", **env: toolchain.run(
        program("mistakes", arch=arch), *case, cwd=tmp_path, **env
    )


def error_line(done):
    assert done.returncode == FAULT_EXIT_CODE, done.stderr
    assert done.stdout == "before\n"
    (line,) = done.stderr.splitlines()
    assert line.startswith("[bundled] error: ")
    return line


@pytest.mark.parametrize("case", IN_A_KERNEL)
def test_a_kernel_fault_names_the_kernel_the_block_and_the_line(attempt, case):
    line = error_line(attempt(case))
    assert IN_A_KERNEL[case] in line
    assert line.endswith(f", in kernel faulty, block 2, at {SOURCE}:{line_of(SOURCE, case)}")


@pytest.mark.parametrize("case", ON_THE_HOST)
def test_a_host_fault_names_the_line(attempt, case):
    line = error_line(attempt(case))
    assert ON_THE_HOST[case] in line
    assert line.endswith(f", at {SOURCE}:{line_of(SOURCE, case)}")


@pytest.mark.parametrize(("case", "words"), [("raw-pointer", "wrote outside a device"), ("dead-stream", "destroyed")])
def test_a_fault_with_no_line_of_its_own_names_the_launch(attempt, case, words):
    line = error_line(attempt(case))
    assert words in line
    assert "kernel faulty" in line
    assert line.endswith(f"{SOURCE}:{line_of(SOURCE, 'launch')}")


def test_what_is_not_implemented_is_no_fault_of_the_program(attempt):
    done = attempt("not-implemented")
    assert (done.returncode, done.stdout) == (69, "before\n")
    assert done.stderr == "[bundled] needs real CANN: an overflow or NaN after SetOverflow(1)\n"


def test_calling_a_kernel_like_a_function_is_a_fault(attempt):
    assert "outside a kernel" in error_line(attempt("no-launch"))


@pytest.mark.parametrize("case", ["ub-buffer", "ub-queue", "ub-allocator", "ub-address"])
@pytest.mark.parametrize(("arch", "size"), [("dav-2201", 196608), ("dav-3510", 253952)])
def test_the_ub_holds_exactly_what_the_arch_has(attempt, case, arch, size):
    assert attempt(case, str(size), arch=arch).returncode == 0
    line = error_line(attempt(case, str(size + 64), arch=arch))
    assert "UB overflow" in line
    assert f"({arch}) has {size}" in line
    assert line.endswith(f":{line_of(SOURCE, case)}")


def test_the_ub_is_that_of_the_chosen_chip(attempt):
    assert "Tiny (dav-2201) has 8192" in error_line(
        attempt("ub-buffer", "8224", ASCRUN_CHIP="Tiny,dav-2201,t,1,2,8192,0")
    )


@pytest.mark.parametrize(
    ("case", "words"),
    [
        ("declared-size", "32 bytes past the size given to SetGlobalBuffer"),
        ("padding", "20 bytes of the padding after a device allocation of 12 bytes"),
        ("spare-write", "writes 32 bytes of the padding after a device allocation of 256 bytes"),
        ("spare-read", "reads 32 bytes of the padding after a device allocation of 256 bytes"),
        ("no-sync", "before the stream of kernel faulty is synchronised"),
    ],
)
def test_what_correct_programs_also_do_is_one_warning(attempt, case, words):
    done = attempt(case)
    assert (done.returncode, done.stdout) == (0, "before\nafter\nexit handler\n")
    (line,) = done.stderr.splitlines()
    assert line.startswith("[bundled] warning: ")
    assert words in line
    assert line.endswith(f":{line_of(SOURCE, case)}")


@pytest.mark.parametrize("case", ["to-the-edge", "late-set"])
def test_a_correct_kernel_gets_no_message(attempt, case):
    done = attempt(case)
    assert (done.returncode, done.stderr) == (0, "")


def test_a_type_is_checked_against_the_compiled_arch(attempt):
    assert attempt("type", arch="dav-3510").returncode == 0


def test_a_segfault_stays_a_signal_and_keeps_earlier_output(attempt):
    done = attempt("segfault")
    assert (done.returncode, done.stdout) == (-signal.SIGSEGV, "before\n")
