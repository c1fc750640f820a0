"""A binary is never labelled with a mode or an arch that it was not built for."""

import pytest

from tests.machine import lists
from tests.standins import cann


@pytest.mark.parametrize(
    ("version", "ignored"), [("8.5.0", ("cpu", "sim")), ("9.0.0-beta.1", ("cpu",)), ("9.0.1", ()), ("9.1.0", ())]
)
def test_a_mode_that_the_release_ignores_is_refused_and_a_missing_arch_is_added(bare, version, ignored):
    home = bare.add_cann(version)
    project = bare.project({"CMakeLists.txt": lists(arch_flag="-O1")})
    for mode in ("npu", "cpu", "sim"):
        (home / "bisheng.log").unlink(missing_ok=True)
        reply = bare("build", project, "--mode", mode, "--arch", "dav-3510")
        if mode in ignored:
            assert reply.outcome == ("error", 3) and f"ignores {mode} mode" in reply.case["reason"]
            assert not cann.calls(home)
            assert bare("build", project, "--mode", mode, "--arch", "dav-3510", "--force").code == 3
            continue
        compiled, linked = cann.calls(home)
        assert compiled.split().count("--npu-arch=dav-3510") == 1
        assert ("--run-mode=cpu" in compiled, "runtime_camodel" in linked) == (mode == "cpu", mode == "sim")


def test_the_arch_is_added_to_the_one_target_that_forgot_it(bare):
    home = bare.add_cann("9.0.1")
    project = bare.project({"CMakeLists.txt": lists("add_executable(second main.asc)")})
    assert bare("build", project, "--target", "second").outcome == ("built", 0)
    assert "--npu-arch=dav-2201" in cann.compiles(home)[0]


@pytest.mark.parametrize(
    "text",
    [
        lists(arch_flag="--npu-arch=dav-2201"),
        lists(arch_flag="--cce-aicore-arch=dav-c220-vec"),
        lists(before="set(CMAKE_ASC_ARCHITECTURES dav-2201)"),
        lists(before='set(CMAKE_ASC_ARCHITECTURES dav-2201 CACHE STRING "" FORCE)'),
        lists("set_source_files_properties(main.asc PROPERTIES COMPILE_OPTIONS --npu-arch=dav-2201)"),
    ],
)
def test_an_arch_that_the_project_overrides_is_a_failed_build(host, text):
    reply = host("build", host.project({"CMakeLists.txt": text}), "--arch", "dav-3510")
    assert reply.outcome == ("build-failed", 4) and "dav-2201" in reply.case["reason"]
    assert not cann.calls(host.cann)


def test_a_hard_coded_arch_is_the_default(host):
    reply = host("build", host.project({"CMakeLists.txt": lists(arch_flag="--npu-arch=dav-3510")}))
    assert reply.outcome == ("built", 0) and reply.case["arch"] == "dav-3510"


@pytest.mark.parametrize(
    ("before", "mode"),
    [
        ("set(CMAKE_ASC_RUN_MODE npu)", "sim"),
        ('set(CMAKE_ASC_RUN_MODE npu CACHE STRING "" FORCE)', "cpu"),
        ("set(CMAKE_ASC_RUN_MODE sim)", "npu"),
        ("add_compile_options(--run-mode=cpu)", "npu"),
    ],
)
def test_a_mode_that_the_project_overrides_is_a_failed_build(host, before, mode):
    reply = host("build", host.project({"CMakeLists.txt": lists(before=before)}), "--mode", mode)
    assert reply.outcome == ("build-failed", 4) and "override" in reply.case["reason"]


def test_a_switch_given_as_a_define_is_the_option_itself(host):
    project = host.project()
    case = host("build", project, "-DCMAKE_ASC_RUN_MODE=sim", "-D", "CMAKE_ASC_ARCHITECTURES:STRING=dav-3510").case
    assert (case["mode"], case["arch"], case["defines"]) == ("sim", "dav-3510", {})
    assert host("build", project, "--mode", "cpu", "-DCMAKE_ASC_RUN_MODE=sim").code == 2


def test_a_cann_without_the_asc_package_says_so(bare):
    cann.install_old(bare.ascend)
    reply = bare("build", bare.project())
    assert reply.outcome == ("error", 3) and "no ASC package" in reply.case["reason"]
