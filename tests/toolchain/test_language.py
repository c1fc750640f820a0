"""Launches, the built-in types, the host API and the platform query, seen from a running program."""

import shutil
import struct

import numpy as np
import pytest

from tests.toolchain.support import FAULT_EXIT_CODE, PROGRAMS, line_of


@pytest.fixture
def lines(toolchain, program, tmp_path):
    def run(*case, mode="cpu", arch="dav-2201", **env):
        return toolchain.check(program("language", mode, arch), *case, cwd=tmp_path, **env).stdout.splitlines()

    return run


def test_every_form_of_launch_runs_with_its_arguments_evaluated_once(lines):
    assert lines("launches") == [
        "0/2 11 1",
        "1/2 11 1",
        "0/1 12 1",
        "0/1 1 1",
        "deduced 1.500000",
        "tagged 4 8",
        "tagged 7 1",
        "deduced 2.000000",
        "deduced 2.000000",
        'show<<<1, 0>>>("',
    ]


def test_more_blocks_than_cores_all_run_and_none_sees_the_ub_of_another(lines):
    assert list(np.frombuffer(bytes.fromhex(lines("blocks")[0]), np.int32)) == list(range(1000))


def test_fresh_memory_is_finite_not_zero_and_differs_between_device_host_and_ub(lines):
    fills = [bytes.fromhex(line) for line in lines("fresh")]
    assert len(set(fills)) == 3
    for fill in fills:
        bfloat16 = (np.frombuffer(fill, np.uint16).astype(np.uint32) << 16).view(np.float32)
        for values in [bfloat16, *(np.frombuffer(fill, each) for each in ("f2", "f4", "f8", "i1"))]:
            assert np.isfinite(values).all()
            assert values.all()


def test_half_rounds_after_every_operation(lines):
    difference = np.float16(0.1) * np.float16(3) - np.float16(0.3)
    assert lines("half") == [f"2048.000000 {difference:f} -inf 256.000000 1"]


def test_queues_keep_their_order_and_a_reset_frees_the_ub(lines):
    assert lines("queues") == ["99 -99 1 16 8", "DumpTensor: desc=5, block=0", "[-99]", "0 1 0"]


def test_tiling_data_has_the_layout_of_the_matching_struct(lines):
    assert lines("tiling") == [struct.pack("<B3xI3H2xH6x", 1, 2, 3, 4, 5, 6).hex(), "8704 8704", "0 0"]


def test_acl_calls_give_their_statuses(lines):
    assert lines("acl") == [
        "0 100002 107001 0 0 0 100000 100000 207001 ",
        "1 1 out of memory",
        "02010102",
        "c000 1.5 48",
    ]


def test_the_mode_and_arch_show_in_the_macros(lines):
    assert lines("macros") == ["cpu 2201"]
    assert lines("macros", mode="sim", arch="dav-3510") == ["3510"]


def test_the_platform_query_gives_the_default_chip_of_the_compiled_arch(lines):
    assert lines("platform") == ["Ascend910B1 2201 24 48 196352"]
    assert lines("platform", mode="sim", arch="dav-3510") == ["Ascend950PR_9599 3510 36 72 253952"]


def test_the_platform_query_takes_a_soc_name(lines):
    assert lines("platform", "ascend910b4") == ["Ascend910B1 2201 20 40 196352"]
    assert lines("platform", "Ascend910B") == []


def test_the_inference_chips_have_cores_that_are_both_cube_and_vector(lines):
    assert lines("platform", "Ascend310B1") == ["Ascend910B1 3002 1 1 253952"]
    assert lines("platform", "Ascend310P3") == ["Ascend910B1 2002 8 8 262144"]


def test_the_platform_query_gives_every_memory_less_what_was_reserved(lines):
    kib = [int(line) / 1024 for line in lines("memories", "Ascend910B4")]
    assert kib == [64, 64, 128, 511.75, 96 << 10, 191.75 - 8, 32 << 20, 2, 1]


def test_a_chip_from_the_environment_wins_only_for_the_compiled_arch(lines):
    assert lines("platform", ASCRUN_CHIP="Mine,dav-2201,mine,3,6,65536,128") == ["Mine 2201 3 6 65408"]
    assert lines("platform", ASCRUN_CHIP="Mine,dav-3510,mine,3,6,65536,128") == ["Ascend910B1 2201 24 48 196352"]


@pytest.mark.parametrize(
    "chip",
    [
        "Mine",
        "M,dav-2201,m,3,6,65536",
        "M,dav-2201,m,3,6,65536,0,9",
        "M,dav-2201,m,3,-6,65536,0",
        "M,dav-2201,m,3,6,8,8",
    ],
)
def test_a_malformed_chip_is_a_fault(toolchain, program, tmp_path, chip):
    done = toolchain.run(program("language"), "platform", cwd=tmp_path, ASCRUN_CHIP=chip)
    assert done.returncode == FAULT_EXIT_CODE
    assert f"[bundled] error: ASCRUN_CHIP={chip} is not" in done.stderr


@pytest.mark.skipif(shutil.which("gdb") is None, reason="gdb is not installed")
def test_gdb_stops_on_a_line_of_a_kernel(toolchain, program, tmp_path):
    line = line_of(PROGRAMS / "language.asc", "breakpoint")
    commands = [f"break language.asc:{line}", "run blocks", "continue", "print marks[0]"]
    options = [word for command in commands for word in ("-ex", command)]
    done = toolchain.run("gdb", "-nx", "-batch", *options, program("language"), cwd=tmp_path, DEBUGINFOD_URLS="")
    if "ptrace" in done.stderr:
        pytest.skip("this machine does not allow debugging")
    assert "Breakpoint 1, mark (" in done.stdout
    assert "marks[block_idx] =" in done.stdout
    assert "$1 = 0" in done.stdout
