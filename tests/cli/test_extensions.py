"""Python extensions, with real setuptools and g++. Ours use Python's C API where a real one has torch's."""

import os
import shutil
import sys
import sysconfig
from pathlib import Path

import pytest

from tests.cli.test_project_kinds import LIBRARY
from tests.machine import PASSING, lists, write_tree
from tests.standins import operators


def module(answer="2 * x", name="ops_lib", head='static const char* runtime = "ascendcl";'):
    return f"""#include <Python.h>
{head}
static PyObject* twice(PyObject*, PyObject* given) {{
    long x = PyLong_AsLong(given);
    return PyLong_FromLong({answer});
}}
static PyMethodDef methods[] = {{{{"twice", twice, METH_O, ""}}, {{}}}};
static PyModuleDef definition = {{PyModuleDef_HEAD_INIT, "{name}", "", -1, methods}};
PyMODINIT_FUNC PyInit_{name}() {{ return PyModule_Create(&definition); }}
"""


def setup(name="ops_lib", more=""):
    return f"""from setuptools import Extension, setup
open(__file__ + ".stamp", "w")
setup(name="ops", ext_modules=[Extension("{name}", ["csrc/op.cpp"])], {more})
"""


TEST = "import ops_lib\nprint('test pass' if ops_lib.twice(4) == 8 else '[ERROR] result error')"
NUMBERED = """import sys, ops_lib
case_data = {'case1': 1, 'case2': 20, 'case3': 300}
x = case_data['case' + sys.argv[1]]
print('test pass' if ops_lib.twice(x) == 2 * x else '[ERROR] result error')
"""
RUN = "python3 setup.py build bdist_wheel\npip3 install dist/*.whl --force-reinstall\npython3 test_op.py {}\n"
EXTENSION = {"setup.py": setup(), "csrc/op.cpp": module(), "test_op.py": TEST, "run.sh": RUN.format("")}
BUILT = "ops_lib" + sysconfig.get_config_var("EXT_SUFFIX")


@pytest.fixture
def npu(host):
    host.add_npus()
    return host


def extension(machine, files=None, name="ext"):
    return write_tree(machine.work / name, {**EXTENSION, **(files or {})})


def runs(reply):
    return [stage["command"][2:] for stage in reply.case["stages"] if stage["name"] == "run"]


def among_sources(folder):
    return sorted(path for path in folder.rglob("*") if "build" not in path.relative_to(folder).parts)


def test_it_is_built_privately_and_tested(bare):
    project = extension(bare)
    before, reply = among_sources(project), bare("run", project)
    assert reply.outcome == ("passed", 0) and reply.case["kind"] == "extension" and reply.stages == ["build", "run"]
    assert among_sources(project) == before and bare.plain("-c", "import ops_lib", command=(sys.executable,)).code


def test_an_edit_of_a_header_counts_and_old_builds_do_not(npu):
    source = module("FACTOR * x", head='#include "../../shared/factor.h"\nauto runtime = "ascendcl";')
    project = extension(npu, {"csrc/op.cpp": source})
    header = write_tree(npu.work, {"shared/factor.h": "#define FACTOR 2"}) / "shared/factor.h"
    good = npu("run", project)
    assert good.outcome == ("passed", 0)
    # What the author's own commands leave: a build in place, and an installed copy.
    installed = npu.folder / "installed"
    shutil.copytree(Path(good.case["build_dir"], "site"), installed)
    shutil.copy(installed / BUILT, project)
    header.write_text("#define FACTOR 3")
    os.utime(header, (0, 0))
    assert npu("run", project, env={"PYTHONPATH": installed}).outcome == ("failed", 1)


def test_a_test_of_some_other_copy_is_no_pass(npu):
    old = npu.folder / "old"
    shutil.copytree(Path(npu("build", extension(npu)).case["build_dir"], "site"), old)
    files = {"csrc/op.cpp": module("0"), "test_op.py": f"import sys\nsys.path.insert(0, {str(old)!r})\n{TEST}"}
    reply = npu("run", extension(npu, files))
    assert reply.outcome == ("unchecked", 0) and f"loaded {old / BUILT}" in reply.case["reason"]
    reply = npu("run", extension(npu, {"test_op.py": "print('test pass')"}))
    assert reply.outcome == ("unchecked", 0) and "not seen to load" in reply.case["reason"]


def test_a_compile_error_is_a_failed_build(npu):
    reply = npu("run", extension(npu, {"csrc/op.cpp": module("undeclared")}))
    assert reply.outcome == ("build-failed", 4) and "undeclared" in reply.case["reason"]


@pytest.mark.parametrize("place", ["test_op.py", "tests/deep/test_op.py", "../tests/test_op.py"])
def test_a_package_is_tested_with_its_compiled_part(npu, place):
    files = {
        "setup.py": setup("ops._C", "packages=['ops']"),
        "csrc/op.cpp": module(name="_C"),
        "ops/__init__.py": "from ._C import twice",
        place: "import ops\ndef test_twice():\n    assert ops.twice(4) == 8",
    }
    project = write_tree(npu.work / "ext", files)
    assert npu("run", project).outcome == ("passed", 0)
    (project / "csrc/op.cpp").write_text(module("x", "_C"))
    assert npu("run", project).outcome == ("failed", 1)


def test_sources_behind_a_link_are_copied_and_not_written_to(npu):
    shared = write_tree(npu.work / "shared", {"op.cpp": module()})
    files = {
        "setup.py": "open('csrc/made.h', 'w')\n" + setup(),
        "test_op.py": TEST,
        "other.cpp": "auto a = 'ascendcl';",
    }
    (write_tree(npu.work / "ext", files) / "csrc").symlink_to(shared)
    assert npu("run", "ext").outcome == ("passed", 0) and os.listdir(shared) == ["op.cpp"]


@pytest.mark.parametrize("shown", ["1", "$1"])
def test_every_numbered_case_is_run(npu, shown):
    project = extension(npu, {"test_op.py": NUMBERED, "run.sh": RUN.format(shown)})
    reply = npu("run", project)
    assert reply.outcome == ("passed", 0) and runs(reply) == [["1"], ["2"], ["3"]] and not reply.case["warnings"]
    (project / "csrc/op.cpp").write_text(module("x == 20 ? 0 : 2 * x"))
    assert npu("run", project).outcome == ("failed", 1)


def test_one_of_the_cases_is_no_pass(npu):
    project = extension(npu, {"test_op.py": NUMBERED})
    reply = npu("run", project, "--", 2)
    assert reply.outcome == ("unchecked", 0) and runs(reply) == [["2"]]
    write_tree(project, {"ascrun.toml": 'project.kind = "extension"\ncommands.run = "{python} {source}/test_op.py 1"'})
    assert npu("run", project).outcome == ("unchecked", 0)


def test_cases_that_cannot_be_told_are_no_pass_until_the_config_lists_them(npu):
    test = NUMBERED.replace("{'case1': 1, 'case2': 20, 'case3': 300}", "{f'case{n}': n for n in (1, 2)}")
    project = extension(npu, {"test_op.py": test, "run.sh": RUN.format(1)})
    reply = npu("run", project)
    assert reply.outcome == ("unchecked", 0) and "scenarios.values" in reply.case["reason"]
    config = 'project.kind = "extension"\nscenarios.values = [1, 2]\n'
    write_tree(project, {"ascrun.toml": config + 'commands.run = "{python} {source}/test_op.py {scenario}"'})
    assert [case["status"] for case in npu("run", project, "--all").cases] == ["passed", "passed"]


def test_the_other_scripts_of_a_run_sh_are_run_or_named(npu):
    files = {
        "test_op.py": "import ops_lib\nopen('output/z.bin', 'w').write(str(ops_lib.twice(4)))",
        "judge.py": "print('test pass' if open('output/z.bin').read() == '8' else '[ERROR] result error')",
        "timing.py": "raise SystemExit(1)",
        "run.sh": RUN.format("\npython3 judge.py\npython3 timing.py"),
    }
    reply = npu("run", extension(npu, files))
    assert reply.outcome == ("passed", 0) and "timing.py is not run" in reply.case["warnings"][0]
    assert npu("run", extension(npu, {**files, "csrc/op.cpp": module("1")})).outcome == ("failed", 1)
    compared = {"run.sh": RUN.format("\ncmp output/z.bin golden.bin")}
    assert npu("run", extension(npu, compared, "compared")).outcome == ("unchecked", 0)


def test_without_a_test_it_is_unchecked(npu):
    project = write_tree(npu.work / "ext", {name: EXTENSION[name] for name in ("setup.py", "csrc/op.cpp")})
    reply = npu("run", project)
    assert reply.outcome == ("unchecked", 0) and "no Python test" in reply.case["reason"]


def test_torch_npu_needs_an_npu(bare):
    project = extension(bare, {"test_op.py": "import torch_npu\n" + TEST})
    library = write_tree(bare.work / "library", {**LIBRARY, "test_it.py": "import torch_npu"})
    for reply in (bare("run", project, "--install-modules"), bare("run", library)):
        assert reply.outcome == ("error", 3) and "torch_npu, which runs only on an NPU" in reply.case["reason"]
    assert bare("test", project).case["status"] == "skipped"
    bare.add_cann()
    assert "sim mode uses none" in bare("run", project, "-m", "sim").case["reason"]
    assert "no NPU device" in bare("run", project).case["reason"]


def test_a_mode_that_its_build_knows_nothing_of_is_refused(npu):
    assert npu("run", extension(npu), "-m", "sim").outcome == ("error", 3)


@pytest.mark.parametrize(
    ("files", "kinds"),
    [
        ({**EXTENSION, "csrc/op.cpp": module(head="")}, []),
        ({**EXTENSION, "setup.py": "import setuptools, torch_npu\nsetuptools.setup(name='ops')"}, []),
        ({"setup.py": "setup(ext_modules=[NpuExtension('ops._C', sources=[])])"}, []),
        ({**EXTENSION, "CMakeLists.txt": lists(), "main.asc": PASSING}, ["cmake"]),
        ({**EXTENSION, **LIBRARY, "test_op.py": "import ctypes\nctypes.CDLL('libdemo.so')"}, ["library"]),
        ({**EXTENSION, **LIBRARY, "setup.py": setup("demo"), "test_op.py": "import demo"}, ["library"]),
        ({**EXTENSION, **LIBRARY}, ["extension"]),
    ],
)
def test_what_is_an_extension(host, files, kinds):
    reply = host("list", write_tree(host.work / "folder", files))
    assert [case["kind"] for case in reply.json.get("cases", [])] == kinds


def test_a_pyproject_is_built_by_its_own_backend(npu):
    files = {
        "pyproject.toml": '[build-system]\nrequires = []\nbuild-backend = "scikit_build_core.build"\n'
        '[project]\nname = "my-ops"\nversion = "1"',
        "CMakeLists.txt": """cmake_minimum_required(VERSION 3.18)
project(ops CXX)
find_package(Python COMPONENTS Interpreter Development.Module)
python_add_library(ops_lib MODULE WITH_SOABI op.cpp)
install(TARGETS ops_lib DESTINATION my_ops)""",
        "op.cpp": module(),
        "my_ops/__init__.py": "from .ops_lib import twice",
        "tests/test_op.py": "import my_ops\ndef test_twice():\n    assert my_ops.twice(4) == 8",
    }
    reply = npu("run", write_tree(npu.work / "ext", files))
    assert reply.outcome == ("passed", 0) and reply.case["kind"] == "extension"


BY_SCRIPT = {
    "include/factor.h": "#define FACTOR 2",
    "examples/add/op.cpp": '#include <Python.h>\n#include <numpy/numpyconfig.h>\n#include "factor.h"\n'
    'extern "C" int twice(int x) { return FACTOR * x; }',
    "examples/add/run_op.py": "import ctypes\n"
    "print('test pass' if ctypes.CDLL('./libop.so').twice(4) == 8 else '[ERROR] result error')",
    "examples/add/run.sh": """touch never
np=$(python3 -c "import numpy; print(numpy.__path__[0])")
headers=$(python3 -c "import sysconfig; print(sysconfig.get_path('include'))")
if [ -z "$OWN" ]; then
    own=$(realpath ../../include)
else
    own=$OWN
fi
bisheng -x cce op.cpp -I${np}/_core/include -I$np/core/include -I$headers -I${own} \\
    -L${ASCEND_HOME_PATH}/lib64 -shared -fPIC --cce-aicore-arch=dav-c220 -o libop.so
python3 run_op.py
""",
}


def test_one_compiler_line_builds_it(npu):
    project = write_tree(npu.work, BY_SCRIPT) / "examples/add"
    before, reply = among_sources(project), npu("run", project)
    assert reply.outcome == ("passed", 0) and reply.case["kind"] == "extension" and among_sources(project) == before
    assert "test pass" in npu.bash(npu.plain("run", project, "-n").out).out
    assert npu("run", project, "--arch", "dav-3510").code == 2
    assert npu("init", project).code == 0 and npu("run", project).outcome == ("passed", 0)
    write_tree(npu.work, {"include/factor.h": "#define FACTOR 3"})
    assert npu("run", project).outcome == ("failed", 1)


def test_a_compiler_line_that_cannot_be_read_is_refused(npu):
    script = "flags=$(./configure)\nbisheng op.cpp $flags -shared -o libop.so"
    write_tree(npu.work, {**BY_SCRIPT, "examples/add/run.sh": script})
    assert "run.sh:2: cannot tell what" in npu("list", "examples/add").case["reason"]


def test_a_dry_run_shows_what_is_then_done_and_can_be_pasted(npu):
    project = extension(npu, {"test_op.py": NUMBERED})
    planned, real = npu("run", project, "-n"), npu("run", project)
    assert [it["command"] for it in planned.case["stages"]] == [it["command"] for it in real.case["stages"]]
    assert npu.bash(npu.plain("run", project, "-n").out).out.count("test pass") == 3


def harness(opened="libcust_opapi.so"):
    head = f"""#include <dlfcn.h>
#define EXEC_NPU_CMD(name) ((int (*)()) dlsym(dlopen("{opened}", RTLD_LAZY), #name))()"""
    return {"csrc/op.cpp": module("x * EXEC_NPU_CMD(aclnnAddCustom)", head=head)}


def with_operator(machine, answer=2):
    operators.add_to(machine.cann, 9)
    return write_tree(machine.work / "ops/add", operators.sources(answer))


def test_a_harness_runs_against_the_operator_elsewhere_in_the_repository(npu):
    with_operator(npu), extension(npu, harness(), "cases/add")
    assert [(it["kind"], it["status"]) for it in npu("run", "--all").cases] == [
        ("operator", "passed"),
        ("extension", "passed"),
    ]
    assert "test pass" in npu.bash(npu.plain("run", "--all", "-n").out).out
    with_operator(npu, 3)
    assert {it["kind"]: it["status"] for it in npu("test").cases}["extension"] == "failed"


def test_a_harness_alone_takes_the_deployed_package_and_must_load_it(npu):
    operator, project = with_operator(npu), extension(npu, harness(), "cases/add")
    assert "no package has aclnn_add_custom.h" in npu("run", project).case["reason"]
    package = Path(npu("deploy", operator).cases[0]["package"]["installed"])
    assert npu("run", project).outcome == ("passed", 0)
    other = shutil.copy(package / "op_api/lib/libcust_opapi.so", npu.folder)
    reply = npu("run", extension(npu, harness(other), "cases/add"))
    assert reply.outcome == ("failed", 1) and "not the package under test" in reply.case["reason"]


def test_a_harness_that_cannot_run_here_does_not_count_against_its_operator(bare):
    assert bare("new", "op", "--template", "operator").code == 0
    (definition,) = [path for path in (bare.work / "op").glob("*.json") if "Presets" not in path.name]
    source = harness()["csrc/op.cpp"].replace("AddCustom", definition.stem)
    extension(bare, {"csrc/op.cpp": source, "test_op.py": "import torch_npu"})
    code = "import ascrun; print([len(it.needs) for it in ascrun.plan() if it.recipe.operators and it.recipe.run])"
    assert bare.plain("-c", code, command=(sys.executable,)).out == "[0, 1]\n"


LEGACY_LIBRARY = {
    "CMakeLists.txt": """cmake_minimum_required(VERSION 3.16)
project(old CXX)
set(CMAKE_INSTALL_PREFIX "${CMAKE_CURRENT_LIST_DIR}/out" CACHE STRING "" FORCE)
include(${ASCEND_CANN_PACKAGE_PATH}/compiler/tikcpp/ascendc_kernel_cmake/ascendc.cmake)
ascendc_library(kernels SHARED kernel.cpp)
execute_process(COMMAND python3 -c "import numpy, sysconfig; print(sysconfig.get_path('include'), end='')"
                OUTPUT_VARIABLE HEADERS)
add_library(binding SHARED binding.cpp)
target_include_directories(binding PRIVATE ${HEADERS})
target_link_libraries(binding PRIVATE kernels)
set_target_properties(binding PROPERTIES OUTPUT_NAME ops_lib PREFIX "")
""",
    "kernel.cpp": "long factor() { return 2; }",
    "binding.cpp": module("factor() * x", head="long factor();"),
    "op_test.py": TEST,
}


def test_a_binding_over_a_legacy_kernel_is_a_library(npu):
    project = write_tree(npu.work / "old", LEGACY_LIBRARY)
    (write_tree(npu.bin, {"python3": "#!/bin/sh\nexit 1"}) / "python3").chmod(0o755)
    reply = npu("run", project, "--python", sys.executable)
    assert reply.outcome == ("passed", 0) and reply.case["kind"] == "library" and not (project / "out").exists()
    assert f"-DSOC_VERSION={reply.case['soc']}" in reply.stage("configure")["command"]
    write_tree(project, {"kernel.cpp": "long factor() { return 3; }"})
    assert npu("run", project, "--python", sys.executable).outcome == ("failed", 1)


def test_an_old_build_beside_the_test_of_a_library_is_no_pass(npu):
    test = "import ctypes, os\nassert ctypes.CDLL(os.path.dirname(__file__) + '/libdemo.so').answer() == 42\n"
    project = write_tree(npu.work / "library", {**LIBRARY, "test_it.py": test + "print('test pass')"})
    shutil.copy(Path(npu("build", project).case["build_dir"], "libdemo.so"), project)
    assert npu("run", project).outcome == ("passed", 0)
    write_tree(project, {"main.asc": 'extern "C" int answer() { return 41; }'})
    assert npu("run", project).outcome == ("unchecked", 0)
