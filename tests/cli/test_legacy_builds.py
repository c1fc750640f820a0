"""Projects that include ascendc.cmake, against the faults of the real one."""

import pytest

from tests.cli.test_project_kinds import LEGACY
from tests.machine import write_tree
from tests.standins import cann


@pytest.fixture
def project(bare):
    bare.cann = cann.install_old(bare.ascend)
    return write_tree(bare.work / "old", LEGACY)


def test_sim_mode_shows_in_what_links_a_shared_kernel_library(bare, project):
    assert bare("run", project, "--mode", "sim").outcome == ("passed", 0)
    lists = LEGACY["CMakeLists.txt"]
    for unsimulated in (
        lists + 'set_target_properties(kernels_sim PROPERTIES INTERFACE_LINK_LIBRARIES "")',
        lists + "ascendc_library(alone SHARED other.cpp)",
    ):
        write_tree(project, {"CMakeLists.txt": unsimulated, "other.cpp": ""})
        reply = bare("build", project, "--mode", "sim")
        assert reply.outcome == ("build-failed", 4) and "has no sim mode" in reply.case["reason"]


@pytest.mark.parametrize("name", ["Ascend910B4", "Ascend910B4-1"])
def test_a_910b4_1_is_built_under_the_name_that_the_install_knows(bare, project, name):
    (bare.cann / "tools/simulator" / name).mkdir()
    reply = bare("run", project, "--mode", "sim", "--soc", "Ascend910B4-1")
    assert reply.outcome == ("passed", 0) and f"-DSOC_VERSION={name}" in reply.stage("configure")["command"]
    assert f"/simulator/{name}/lib" in reply.log()
    write_tree(project, {"CMakeLists.txt": "set(SOC_VERSION Ascend910B1)\n" + LEGACY["CMakeLists.txt"]})
    assert "overrides the requested" in bare("build", project, "--soc", "Ascend910B4-1").case["reason"]


@pytest.mark.usefixtures("ccache")
def test_ccache_serves_the_kernels(bare, project):
    def run():
        options = ("--mode", "sim", "--ccache", "--fresh")
        return bare("run", project, *options, env={"CCACHE_DIR": bare.home / "ccache"}).outcome

    assert [run(), run()] == [("passed", 0)] * 2 and len(cann.compiles(bare.cann)) == 1
    (project / "kernel.cpp").write_text("int answer() { return 41; }")
    assert run() == ("failed", 1)
