"""A kernel whose pipes or blocks race fails, and passes once it is synchronised."""

import pytest

from tests.toolchain.support import FAULT_EXIT_CODE, PROGRAMS, line_of

SOURCE = PROGRAMS / "hazards.asc"
NO_AUTO_SYNC = "--cce-auto-sync=off"

MISSING = {
    "copy-in": "Abs reads UB bytes [224, 256) that DataCopy writes|MTE2_V",
    "copy-out": "DataCopy reads UB bytes [0, 256) that Abs writes|V_MTE3",
    "refill": "DataCopy writes UB bytes [256, 288) that Abs reads|V_MTE2",
    "reuse": "Duplicate writes UB bytes [256, 260) that DataCopy reads|MTE3_V",
    "read-back": "DataCopy reads 32 bytes of GM that DataCopy writes|MTE3_MTE2",
    "two-copies": "DataCopy writes 16 bytes of GM that DataCopy writes|PipeBarrier<PIPE_MTE3>",
    "early-set": "that DataCopy writes|MTE2_V",
    "wrong-way": "that DataCopy writes|MTE2_V",
    "chain": "that DataCopy writes|MTE2_MTE3",
    "pointer": "ReadGmByPassDCache reads 4 bytes of GM that DataCopy writes|MTE3_S",
    "mutex": "that DataCopy writes|MTE2_V",
    "in-then-out": "that DataCopy writes|MTE2_MTE3",
    "early-free": "that Duplicate writes|V_MTE2",
    "vector": "that Abs reads|PipeBarrier<PIPE_V>",
    "scalar": "GetValue reads UB bytes [12, 16) that Abs writes|V_S",
}
BY_THE_COMPILER = ("vector", "scalar")


@pytest.fixture
def simulate(toolchain, program, tmp_path):
    def run(*case, mode="cpu", arch="dav-2201", options=()):
        done = toolchain.run(program("hazards", mode, arch, *options), *case, cwd=tmp_path)
        return done.returncode, done.stderr

    return run


def place(marker):
    return f"{SOURCE}:{line_of(SOURCE, marker)}"


@pytest.mark.parametrize("case", MISSING)
def test_a_hazard_names_both_lines_and_what_is_missing(simulate, case):
    build = {"arch": "dav-3510"} if case == "mutex" else {"options": [NO_AUTO_SYNC]} if case in BY_THE_COMPILER else {}
    accesses, missing = MISSING[case].split("|")
    code, said = simulate(case, **build)
    assert code == FAULT_EXIT_CODE
    assert said.startswith("[bundled] error: hazard: ")
    assert f"{accesses} at {place(f'{case} 1')}, and nothing orders the two" in said
    assert said.endswith(f"{missing} is missing, in kernel racy, block 0, at {place(f'{case} 2')}\n")
    assert simulate(case, "fixed", **build) == (0, "")


def test_sim_mode_finds_the_same(simulate):
    assert simulate("copy-in", mode="sim") == simulate("copy-in") != (0, "")


SAFE = ("apart", "padding", "same-bytes", "same-copy", "line-in-turn", "line-only-read", "line-same-values")


@pytest.mark.parametrize("case", [*BY_THE_COMPILER, *SAFE])
def test_what_is_safe_on_the_chip_gets_no_message(simulate, case):
    assert simulate(case) == (0, "")


@pytest.mark.parametrize(
    ("case", "first", "second", "words"),
    [
        ("tail", "tail", "tail", "changes 12 bytes of GM that DataCopy of block 0 writes"),
        ("no-atomic", "no-atomic", "no-atomic", "changes 32 bytes of GM that DataCopy of block 0 writes"),
        ("no-sync-all", "no-sync-all 1", "no-sync-all 2", "changes 32 bytes of GM that DataCopy of block 0 reads"),
        ("cache-line", "cache-line", "cache-line", "the same 64-byte cache line of GM as SetValue of block 0"),
    ],
)
def test_blocks_that_race_are_a_hazard(simulate, case, first, second, words):
    code, said = simulate(case)
    assert code == FAULT_EXIT_CODE
    assert f"{words} at {place(first)}" in said
    assert said.endswith(f"block 1, at {place(second)}\n")
    assert simulate(case, "fixed") == (0, "")


def test_the_blocks_of_a_chip_with_one_core_cannot_race(simulate):
    assert simulate("tail", arch="dav-3002") == simulate("cache-line", arch="dav-3002") == (0, "")
    assert simulate("copy-in", arch="dav-3002")[0] == FAULT_EXIT_CODE


@pytest.mark.parametrize(
    ("case", "words"),
    [
        ("unwritten", "reads 256 bytes at UB address 0 that were never written"),
        ("flag-left-set", "SetFlag<V_MTE2>(0) has no WaitFlag"),
        ("reads-earlier-block", "with no SyncAll between them"),
    ],
)
def test_what_a_correct_kernel_might_also_do_is_a_warning(simulate, case, words):
    code, said = simulate(case)
    assert code == 0
    assert said.startswith("[bundled] warning: ")
    assert words in said
    assert said.endswith(f"{place(case)}\n")
