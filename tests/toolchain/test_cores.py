"""Blocks that wait for one another, and those that would wait for ever."""

import pytest

from tests.toolchain.support import FAULT_EXIT_CODE, PROGRAMS, line_of

SOURCE = PROGRAMS / "cores.asc"


@pytest.fixture
def launch(toolchain, program, tmp_path):
    return lambda case, blocks, *more: toolchain.run(program("cores", "sim"), case, str(blocks), *more, cwd=tmp_path)


def rotated(blocks):
    return [(block + 3) % blocks for block in range(blocks)]


@pytest.mark.parametrize(
    ("case", "blocks", "expected"),
    [
        ("sync-all", 1, [0]),
        ("sync-all", 48, rotated(48)),
        ("soft-sync", 5, rotated(5)),
        ("flags", 5, rotated(5)),
        ("alone", 128, list(range(128))),
        ("polls", 4, [4321]),
        ("block-flags", 4, [4321]),
        ("turns", 3, [123123]),
        ("atomics", 4, [3, 9, -2, -2]),
        ("mixed", 2, [100, 100, 101, 200, 202, 203]),
    ],
)
def test_cores_see_what_the_others_wrote(launch, case, blocks, expected):
    done = launch(case, blocks)
    assert (done.returncode, done.stderr) == (0, "")
    assert [int(word) for word in done.stdout.split()] == expected + [0] * (128 - len(expected))


@pytest.mark.parametrize(
    ("case", "blocks", "words"),
    [
        ("sync-all", 49, "deadlock: SyncAll would wait for ever (cores: 48 waiting, 0 ended, 1 cannot start"),
        ("one-leaves", 3, "deadlock: SyncAll would wait for ever (cores: 2 waiting, 1 ended)"),
        ("no-flag", 2, "deadlock: CrossCoreWaitFlag would wait for ever"),
        ("no-set", 2, "deadlock: IBWait would wait for ever"),
        ("polls-in-vain", 1, "deadlock: GetValue has polled GM"),
        ("dirty", 2, "gmWorkspace must be set to zero first"),
    ],
)
def test_a_deadlock_is_reported_with_its_line(launch, case, blocks, words):
    done = launch(case, blocks)
    assert done.returncode == FAULT_EXIT_CODE
    assert words in done.stderr
    assert done.stderr.endswith(f"{SOURCE}:{line_of(SOURCE, case)}\n")


@pytest.mark.parametrize("kernel", ["vector_only", "aiv_only"])
def test_the_hardwares_synchronisation_is_a_warning_in_a_vector_only_kernel(launch, kernel):
    done = launch("sync-all", 4, kernel)
    assert done.returncode == 0 and done.stderr.startswith("[bundled] warning: SyncAll can hang")
    assert done.stderr.endswith(f"{SOURCE}:{line_of(SOURCE, 'sync-all')}\n") and done.stderr.count("\n") == 1
    assert "CrossCoreSetFlag can hang" in launch("flags", 4, kernel).stderr
    assert launch("soft-sync", 4, kernel).stderr == ""
