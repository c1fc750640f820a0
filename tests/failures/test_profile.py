"""`ascrun profile`."""

import json
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from ascrun.launch.instruments import profiler
from tests.failures.actor import ACTOR, WITHOUT_CHECK


@pytest.fixture(scope="module")
def profile(shared_npu):
    shared_npu.project({"main.asc": ACTOR})
    return lambda *arguments: shared_npu("profile", "sample", *arguments)


def times(reply):
    return sorted((it["name"], it["microseconds"]) for it in reply.case["kernels"])


@pytest.mark.parametrize("mode", ["npu", "sim"])
def test_every_launch_is_timed(profile, mode):
    reply = profile("-m", mode, "--", "add=10", "mul=7.5", "add=30", "add=11", "right")
    assert reply.outcome == ("passed", 0) and times(reply) == [("add", 10), ("add", 11), ("add", 30), ("mul", 7.5)]
    assert ["add", "3", "11.00", "10.00", "30.00", "51.00"] in [line.split() for line in reply.err.splitlines()]
    assert len(reply.case["traces"]) == 4 and all(Path(path).is_file() for path in reply.case["traces"])


def test_one_launch_and_a_choice_of_launches(profile):
    assert times(profile("--kernel", "mul", "--", "add=10", "mul=7.5", "right")) == [("mul", 7.5)]
    reply = profile("-m", "sim", "--soc", "Ascend910B4-1", "--launches", "1", "--", "add=10", "mul=7.5", "right")
    assert times(reply) == [("kernel", 10)] and "later launches were not timed" in reply.err


@pytest.mark.parametrize(
    ("arguments", "outcome", "reason"),
    [
        (["add=10", "say=test failed!"], ("failed", 1), "test failed!"),
        (["add=10", "right", "exit=3"], ("failed", 1), "code 3"),
        (["add=10", "right", "crash"], ("crashed", 1), "SIGSEGV"),
        (["add=10"], ("failed", 1), "no verdict"),
        (["right"], ("error", 3), "Profiling data parse failed"),
        (["add=10", "mul=broken", "right"], ("error", 3), "1 success, 1 failed"),
        (["add=NA", "right"], ("error", 3), "timed no kernel"),
    ],
)
def test_msprof_exits_0_whatever_happens(profile, arguments, outcome, reason):
    reply = profile("--", *arguments)
    assert reply.stage("run")["exit_code"] == 0
    assert reply.outcome == outcome and reason in reply.case["reason"]


def test_msprofs_own_refusal_is_not_the_kernels_failure(profile):
    reply = profile("-m", "sim", "--soc", "Ascend910B2C", "--", "add=10", "right")
    assert reply.outcome == ("error", 3) and reply.case["hints"][0]["id"] == "soc-not-supported"
    assert "--mode npu or --mode sim" in profile("-m", "cpu").error


def test_the_simulators_dumps_go_to_msprof(shared_npu, profile):
    inherited = {"CAMODEL_LOG_PATH": shared_npu.folder}
    assert times(shared_npu("profile", "sample", "-m", "sim", "--", "add=10", "right", env=inherited)) == [
        ("kernel", 10)
    ]


def test_a_helper_of_msprof_is_not_taken_for_the_program(shared_npu, profile):
    helper = {"STANDIN_HELPER_FAILS": 1}
    reply = shared_npu("profile", "sample", "--", "add=10", "right", env=helper)
    assert reply.outcome == ("passed", 0) and "return value 127" in reply.case["warnings"][0]
    assert "code 3" in shared_npu("profile", "sample", "--", "add=10", "exit=3", env=helper).case["reason"]


def test_msprof_splits_at_spaces(npu):
    project = npu.project({"main.asc": ACTOR}, name="my kernels")
    reply = npu("profile", project, "--", "add=10", "right")
    assert reply.outcome == ("passed", 0) and reply.stage("run")["command"][-3] == "./../../demo"
    reply = npu("profile", project, "--", "add=10", "say=it's  $HOME", "right")
    assert reply.outcome == ("passed", 0) and times(reply) == [("add", 10)] and "\nit's  $HOME\n" in reply.log()


def test_the_profile_is_not_the_programs_output(npu):
    files = {"main.asc": WITHOUT_CHECK, "scripts/verify_result.py": "print('test pass!')"}
    reply = npu("profile", npu.project(files), "--", "add=10")
    assert reply.outcome == ("failed", 1) and "stale output" in reply.case["reason"]


def test_the_bundled_toolchain_counts_work_and_gives_no_time(bare):
    source = """#include "acl/acl.h"
#include "kernel_operator.h"
__global__ __vector__ void twice(GM_ADDR data) {
    AscendC::TPipe pipe;
    AscendC::TBuf<AscendC::TPosition::VECCALC> buffer;
    pipe.InitBuffer(buffer, 1024);
    AscendC::GlobalTensor<float> global;
    global.SetGlobalBuffer((__gm__ float*)data + 64 * AscendC::GetBlockIdx());
    auto local = buffer.Get<float>();
    AscendC::DataCopy(local, global, 64);
    AscendC::PipeBarrier<PIPE_ALL>();
    for (int turn = 0; turn < 6000; ++turn) { AscendC::Abs(local, local, 64); AscendC::PipeBarrier<PIPE_ALL>(); }
    AscendC::DataCopy(global, local, 32);
}
int main() {
    void* data;
    aclrtSetDevice(0);
    aclrtMalloc(&data, 768, ACL_MEM_MALLOC_HUGE_FIRST);
    for (int turn = 0; turn < 2; ++turn) twice<<<3>>>((uint8_t*)data);
}"""
    reply = bare("profile", bare.project({"main.asc": source}))
    (work,) = reply.case["work"]
    assert reply.outcome == ("unchecked", 0) and reply.case["mode"] == "sim" and reply.case["kernels"] == []
    figures = [
        work[key] for key in ("name", "launches", "blocks", "gm_bytes_read", "gm_bytes_written", "peak_ub_bytes")
    ]
    assert figures == ["twice", 2, 6, 6 * 256, 6 * 128, 1024] and work["instructions"]["Abs"] == 6 * 6000
    assert "no device time" in reply.err and json.loads(Path(reply.case["traces"][0]).read_text())["traceEvents"]


_NAMES = st.text("abcXYZ_019", min_size=1, max_size=12)
_TIMES = st.floats(0.01, 1e7)


@given(
    st.lists(st.tuples(_NAMES, _TIMES), max_size=4), st.permutations(["Op Name", "Task Duration(us)", "Pid", "Op Type"])
)
def test_a_table_is_read_by_its_titles(rows, titles):
    cells = [[{"Op Name": name, "Task Duration(us)": repr(time)}.get(it, "NA") for it in titles] for name, time in rows]
    table = "".join(",".join(row) + ",\n" for row in (titles, *cells))
    assert [(it.name, it.microseconds) for it in profiler.device_times(table)] == rows


@given(st.lists(st.lists(_TIMES, min_size=1, max_size=3), max_size=3))
def test_a_simulated_launch_takes_as_long_as_its_slowest_core(launches):
    lines = ["core0.veccore0 99999999 1"]
    for cores in launches:
        lines += ["core_name  duration_time(us)  running_time(us)"]
        lines += [f"core{index}.cubecore0  {time!r}  0.5  " for index, time in enumerate(cores)]
    assert list(profiler.simulated_times(lines)) == [max(cores) for cores in launches]


@given(st.text(max_size=60) | st.sampled_from(["a,nan", "a,inf", "a,-1", "a", ",1"]))
def test_a_damaged_table_gives_no_false_time(row):
    assert all(
        0 < it.microseconds < 1e309 and it.name for it in profiler.device_times(f"Op Name,Task Duration(us)\n{row}")
    )
