"""What reaches a kernel through the aclnn functions, and what is refused on the way, in CANN 8's layout."""

import json
import shutil
from pathlib import Path

import pytest

from tests.toolchain.operators.projects import TBE, Project
from tests.toolchain.support import FAULT_EXIT_CODE

HERE = Path(__file__).parent
SYSTEM_WORKSPACE = 16 * 2**20


@pytest.fixture(scope="module")
def probes(toolchain, tmp_path_factory):
    project = Project(toolchain, tmp_path_factory.mktemp("probes"))
    assert project.generate(layout="8").returncode == 0
    for starter in project.source.glob("op_*/reduce_sum_custom*"):
        starter.unlink()
    project.overlay(HERE / "probes")
    project.install(project.package())
    project.compile_caller(HERE / "call_probes.cpp")
    return project


def steered(*words, status=0, blocks=1, key=0, workspace=SYSTEM_WORKSPACE + 4, tiling=8):
    return " ".join(map(str, ("steered", status, blocks, key, workspace, tiling, *words)))


@pytest.mark.parametrize(
    ("call", "output"),
    [
        ("echo", "32 11 -1 1 -300 0.75 98 2 6 48 7"),
        ("echo half", "16 1.5 -1 1 -300 0.75 98 2 6 48 7"),
        ("echo optionals", "32 11 2.5 1 -300 0.75 121 3 2 48 7"),
        ("echo offset nchw", "32 12 -1 1 -300 0.75 98 2 6 48 7"),
        (steered(), "1101"),
        (steered("repeatable", "twice"), "1202"),
        ("templated 3", "4 3 0"),
        ("templated 4", "4 4 0"),
        ("templated 300", "4 300 1"),
        ("templated 0", "0"),
        ("listed", "2 3 1 4 2 1 2 5 2.5 -7"),
        ("listed nz", "2 3 1 4 2 1 2 5 2.5 -7"),
        ("listed int16", "2 3 1 2 2 1 2 5 2 -7"),
        ("events", "4 0 1"),
        ("events other-stream", "4 0 1"),
    ],
)
def test_the_kernel_sees_what_the_caller_and_the_tiling_function_gave(probes, call, output):
    done = probes.call(*call.split())
    assert (done.returncode, done.stdout.strip(), done.stderr) == (0, output, "")


@pytest.mark.parametrize(
    ("call", "output", "warning"),
    [
        (steered("as-tensor"), "1109", "the data of an input that is on the device; declare it with ValueDepend"),
        ("events early", "4 0 1", "before the stream of kernel templated"),
        ("events early other-stream", "4 0 1", "before the stream of kernel templated"),
        ("events untimed", "4 107000 0", "without ACL_EVENT_TIME_LINE"),
        ("events destroyed", "4 107000 0", "an event that was never created or is destroyed"),
    ],
)
def test_what_would_go_wrong_on_a_device_is_a_warning(probes, call, output, warning):
    done = probes.call(*call.split())
    assert done.stdout.strip() == output and warning in done.stderr


def test_lists_of_types_give_every_combination_and_those_that_a_kernel_cannot_tell_apart_share_a_compile(probes):
    info = json.loads((probes.vendor / TBE / "config/ascend910b/aic-ascend910b-ops-info.json").read_text())["Listed"]
    assert (
        info["input0"]["dtype"] == info["input1"]["dtype"] == info["input3"]["dtype"] == "float32,float32,int16,int16"
    )
    assert info["input3"]["format"] == "ND,FRACTAL_NZ,ND,FRACTAL_NZ"
    compiled = (probes.build / "autogen/kernels/ascend910b").glob("Listed_*.so")
    assert sorted(path.stem for path in compiled) == ["Listed_0", "Listed_2"]


def test_the_tiling_function_sees_the_chosen_chip(probes):
    done = probes.call("echo", ASCRUN_CHIP="Ascend910B4,dav-2201,ascend910b,20,40,196608,256")
    assert done.stdout.split()[9] == "40"


@pytest.mark.parametrize(
    ("call", "status", "reason"),
    [
        ("echo null", 161001, "x is required"),
        ("echo uint32", 161002, "no type combination with x=DT_UINT32/FORMAT_ND y=DT_FLOAT/FORMAT_ND"),
        ("listed mixed", 161002, "parts=DT_FLOAT/FORMAT_ND parts=DT_INT32/FORMAT_ND"),
        ("listed null", 161001, "a member of steps is null"),
        ("echo nz", 161002, "x=DT_INT32/FORMAT_FRACTAL_NZ"),
        (steered(status=5), 561002, "failed with status 5"),
        (steered(blocks=0), 561002, "no number of blocks"),
        (steered(key=3), 561003, "tiling key 3"),
        ("templated 5", 561003, "no branch for tiling key"),
    ],
)
def test_the_first_step_refuses_with_a_status(probes, call, status, reason):
    done = probes.call(*call.split())
    assert done.stdout.startswith(f"status {status}: aclnn")
    assert reason in done.stdout
    assert reason in done.stderr


def test_a_chip_of_another_compute_unit_finds_no_kernel(probes):
    done = probes.call("echo", ASCRUN_CHIP="Ascend910_9391,dav-2201,ascend910_93,24,48,196608,256")
    assert done.stdout.startswith("status 561003")
    assert "no kernel of this operator for ascend910_93" in done.stdout


@pytest.mark.parametrize(
    ("call", "message"),
    [
        ("echo destroyed", "the argument x was never created, or is destroyed"),
        ("listed destroyed", "a member of parts was never created, or is destroyed"),
        ("echo uint32 ignore-status", "the executor given to aclnnEcho was never created"),
        (steered("twice"), "used up"),
        (steered("other-operator"), "aclnnEcho was given an executor of Steered"),
        (steered("short-workspace"), f"needs a workspace of {SYSTEM_WORKSPACE + 4} bytes"),
        (steered(workspace=4), "steered.cpp:10"),
        (steered(workspace=0), "steered.cpp:10"),
        (steered(tiling=0), "reads 8 bytes of tiling data, and the tiling function gave 0"),
        (steered(tiling=2**30), "bytes of tiling data, and there is room for"),
        ("templated 7", "7 is not a declared value of the template parameter SIZE"),
    ],
)
def test_a_mistake_that_would_spoil_the_output_is_a_fault(probes, call, message):
    done = probes.call(*call.split())
    assert (done.returncode, done.stdout) == (FAULT_EXIT_CODE, "")
    assert message in done.stderr


@pytest.mark.parametrize(
    ("call", "what"),
    [("echo strided", "the tensor x, which is not contiguous"), (steered(tiling=16), "GET_TILING_DATA")],
)
def test_what_is_not_implemented_is_named(probes, call, what):
    done = probes.call(*call.split())
    assert (done.returncode, done.stdout) == (69, "")
    assert done.stderr.startswith(f"[bundled] needs real CANN: {what}")


def test_a_package_of_another_toolchain_version_is_refused(probes, tmp_path):
    vendor = shutil.copytree(probes.vendor, tmp_path / "vendor")
    version = (probes.build / "autogen/aclnn_echo.cpp").read_text().partition('VERSION[] = "')[2][:16].encode()
    library = vendor / "op_api/lib/libcust_opapi.so"
    library.write_bytes(library.read_bytes().replace(version, b"0" * 16))
    done = probes.call("echo", vendor=vendor)
    assert done.returncode == FAULT_EXIT_CODE
    assert "deploy it again" in done.stderr


def test_a_missing_kernel_file_is_a_fault(probes, tmp_path):
    vendor = shutil.copytree(probes.vendor, tmp_path / "vendor")
    (vendor / TBE / "kernel/ascend910b/echo/Echo_1.o").unlink()
    assert probes.call("echo", "half", vendor=vendor).returncode == 0
    done = probes.call("echo", vendor=vendor)
    assert done.returncode == FAULT_EXIT_CODE
    assert "Echo_1.o" in done.stderr


def test_an_overlay_can_build_with_the_scripts_in_cmake_util(probes, tmp_path):
    """The calls are those that CANN 8's func.cmake makes."""
    home, generated = probes.build / "bundled", tmp_path / "autogen"
    ini, info, binary = generated / "aic-ascend910b-ops-info.ini", tmp_path / "info.json", tmp_path / "binary"

    def script(name, *arguments):
        return probes.toolchain.run(home / "bin/python", probes.source / f"cmake/util/{name}.py", *arguments, cwd=home)

    def op_build(library):
        return probes.toolchain.run(home / "toolkit/tools/opbuild/op_build", library, generated, cwd=home).returncode

    assert op_build(probes.build / "autogen/libascend_all_ops.so") == 0
    names = script("ascendc_get_op_name", f"--ini-file={ini}").stdout
    assert names == "Echo-echo\nSteered-steered\nTemplated-templated\nListed-listed\n"
    assert "ascend950" in script("parse_ini_to_json", generated / "aic-ascend950-ops-info.ini", info).stderr
    assert script("parse_ini_to_json", ini, info).returncode == 0
    assert info.read_text() == (probes.vendor / TBE / "config/ascend910b/aic-ascend910b-ops-info.json").read_text()

    assert script("insert_simplified_keys", "-p", binary / "ascend910b").returncode == 1
    script("ascendc_gen_options", generated / "custom_compile_options.ini", "ALL", "ascend910b", "-D", "FROM_OPTIONS=3")
    options = (
        *("--op-name=Echo", f"--src-file={probes.source}/op_kernel/echo.cpp", "--compute-unit=ascend910b"),
        *("--compile-options=", f"--config-ini={ini}", f"--output-path={binary}", f"--json-file={info}"),
        *(f"--tiling-lib={probes.build}/op_host/libcust_opmaster_rt2.0.so", "--build-tool=make"),
    )
    compiled = script("ascendc_compile_kernel", *options)
    assert compiled.returncode == 0, compiled.stderr
    assert script("ascendc_ops_config", "-p", binary / "ascend910b", "-s", "ascend910b").returncode == 0
    assert "ascend910b/echo/Echo_1.o" in (binary / "ascend910b/binary_info_config.json").read_text()
    vendor = shutil.copytree(probes.vendor, tmp_path / "vendor")
    shutil.copytree(binary, vendor / TBE / "kernel", dirs_exist_ok=True)
    assert probes.call("echo", vendor=vendor).stdout.split()[-1] == "3"

    description = generated / "operators.json"
    description.write_text(description.read_text().replace("DT_INT32", "DT_UINT32"))
    assert "different operator definitions" in script("ascendc_compile_kernel", *options).stderr

    # Such a project carries on after op_build fails, so the old files must be gone.
    assert op_build(info) != 0
    assert not [*generated.glob("aclnn_*"), *generated.glob("op_proto*")]
