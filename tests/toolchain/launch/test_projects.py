"""Kernel launch projects of CANN 7 and 8, unmodified, on a machine without CANN."""

import shutil
from pathlib import Path

import pytest

from tests.cli.test_cce import CCE
from tests.machine import write_tree

SCALE = Path(__file__).parent / "scale"


def legacy(folder):
    return shutil.copytree(SCALE, folder / "scale", ignore=shutil.ignore_patterns("__pycache__"))


def cce(folder):
    own = ["scale.cpp", "main.cpp", "scale_tiling.h", "scripts/gen_data.py", "scripts/verify_result.py"]
    frame = {name: text for name, text in CCE.items() if not name.endswith((".cpp", ".h"))}
    return write_tree(folder / "scale", {**frame, **{name: (SCALE / name).read_text() for name in own}})


def edit(path, old, new):
    assert old in path.read_text()
    path.write_text(path.read_text().replace(old, new))


@pytest.mark.parametrize(
    ("family", "mode", "soc"),
    [
        (legacy, "cpu", "Ascend910B4"),
        (legacy, "sim", "Ascend310P3"),
        (cce, "cpu", "Ascend310P3"),
        (cce, "sim", "Ascend910B3"),
    ],
)
def test_a_right_kernel_passes_and_a_wrong_one_fails(bare, family, mode, soc):
    project = family(bare.work)
    planned = bare("run", project, "--mode", mode, "--soc", soc, "--dry-run")
    reply = bare("run", project, "--mode", mode, "--soc", soc)
    assert [it["command"] for it in planned.case["stages"]] == [it["command"] for it in reply.case["stages"]]
    assert reply.outcome == ("passed", 0) and not reply.case["warnings"], reply.text
    assert Path(reply.case["run_dir"], "sim_log/trace.json").exists() == (mode == "sim")
    edit(project / "scale.cpp", "Muls(", "Adds(")
    assert bare("run", project, "--mode", mode, "--soc", soc).outcome == ("failed", 1)


@pytest.mark.parametrize(
    ("code", "words"),
    [("MmadParams cube;", "needs real CANN: MmadParams"), ("half h = input(0); h = h * h;", "scale.cpp:28")],
)
def test_a_kernel_that_cmake_takes_for_plain_cxx_still_goes_through_bisheng(bare, code, words):
    project = legacy(bare.work)
    edit(project / "scale.cpp", "Muls(", f"{code} Muls(")
    reply = bare("build", project, "--mode", "cpu")
    assert reply.code != 0 and words in reply.case["reason"], reply.text


def test_a_host_call_that_needs_real_cann_is_named(bare):
    project = legacy(bare.work)
    edit(project / "main.cpp", "aclInit(nullptr);", "aclprofInit(nullptr, 0);")
    assert "needs real CANN: aclprofInit" in bare("build", project, "--mode", "sim").case["reason"]


@pytest.mark.parametrize(("option", "library"), [("-shared", "libscale.so"), ("--cce-build-static-lib", "libscale.a")])
def test_ccec_makes_a_library_and_leaves_the_mode_to_the_program(toolchain, tmp_path, option, library):
    (tmp_path / "main.cce").write_text("__global__ __aicore__ void kernel() {}\nint main() {}")
    toolchain.check("ccec", "--cce-aicore-arch=dav-m200", "-fPIC", "-c", "main.cce", cwd=tmp_path)
    toolchain.check("ccec", "--cce-fatobj-link", option, "main.o", "-o", library, cwd=tmp_path)
    toolchain.check("ccec", "--cce-fatobj-link", library, "-lruntime_camodel", cwd=tmp_path)
    assert "npu mode needs real CANN" in toolchain.run("ccec", "--cce-fatobj-link", library, cwd=tmp_path).stderr


def test_with_ninja_a_changed_kernel_changes_its_header_in_the_same_build(toolchain, tmp_path):
    project, build = legacy(tmp_path / "a folder"), tmp_path / "a build"
    edit(project / "CMakeLists.txt", "SHARED scale.cpp", "STATIC scale.cce scale_tiling.h")
    (project / "scale.cce").write_text('#include "scale.cpp"\n')
    install = Path(toolchain.check("host-libraries", cwd=tmp_path).stdout.strip()).parent
    options = ["-GNinja", "-DRUN_MODE=sim", f"-DASCEND_CANN_PACKAGE_PATH={install}"]
    toolchain.check("cmake", "-S", project, "-B", build, *options, cwd=project)
    toolchain.build(build)
    assert "main.cpp" not in toolchain.build(build)
    edit(project / "scale.cpp", "#ifndef __CCE_KT_TEST__", "#if 0")
    edit(project / "scale.cpp", "GM_ADDR y, ", "GM_ADDR y, int32_t more, ")
    done = toolchain.run("cmake", "--build", build, cwd=build)
    assert done.returncode != 0 and "main.cpp" in done.stdout and "aclrtlaunch_scale" in done.stdout


@pytest.mark.parametrize(
    ("option", "words"),
    [("-DRUN_MODE=npu", "npu mode needs real CANN"), ("-DSOC_VERSION=Ascend910A", "needs real CANN: the SoC")],
)
def test_what_it_cannot_build_is_refused_while_configuring(toolchain, tmp_path, option, words):
    options = ["-DRUN_MODE=sim", f"-DASCEND_CANN_PACKAGE_PATH={toolchain.home}", option]
    done = toolchain.run("cmake", "-S", SCALE, "-B", tmp_path, *options, cwd=tmp_path)
    assert done.returncode != 0 and words in done.stderr
