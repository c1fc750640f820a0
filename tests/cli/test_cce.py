"""Kernel launch projects that teach CMake the CCE language."""

import os
import shutil

import pytest

from tests.cli.test_project_kinds import LEGACY
from tests.machine import program, write_tree
from tests.standins import cann, ccec

DETERMINE = "cmake/Modules/CMakeDetermineCCECompiler.cmake"
_TWIN = """file(GLOB files ${{CMAKE_SOURCE_DIR}}/*.cpp)
add_executable(${{smoke_testcase}}_{twin} ${{files}})
set_target_properties(${{smoke_testcase}}_{twin} PROPERTIES
    OUTPUT_NAME ${{smoke_testcase}}_${{ASCEND_RUN_MODE}} RUNTIME_OUTPUT_DIRECTORY ${{CMAKE_SOURCE_DIR}})
"""
_CONFIGURE = """cmake -B build -Dsmoke_testcase=$NAME -DASCEND_PRODUCT_TYPE=$PRODUCT -DASCEND_CORE_TYPE=$CORE \\
    -DASCEND_RUN_MODE=$MODE -DASCEND_INSTALL_PATH=/home/author/Ascend
cmake --build build --target ${NAME}_$MODE
python3 scripts/gen_data.py
./${NAME}_$MODE
python3 scripts/verify_result.py output/output_z.bin output/golden.bin
"""
# As in the vendor's samples, both programs have the mode's name and are written among the sources.
CCE = {
    "CMakeLists.txt": """cmake_minimum_required(VERSION 3.16)
list(APPEND CMAKE_MODULE_PATH ${CMAKE_SOURCE_DIR}/cmake/Modules)
project(launch LANGUAGES CCE CXX)
add_subdirectory(cmake/cpu)
add_subdirectory(cmake/npu)
""",
    DETERMINE: """find_program(CMAKE_CCE_COMPILER ccec)
set(CMAKE_CCE_COMPILER_ENV_VAR CCE)
file(WRITE ${CMAKE_PLATFORM_INFO_DIR}/CMakeCCECompiler.cmake "set(CMAKE_CCE_COMPILER_LOADED 1)")
if(NOT DEFINED ASCEND_INSTALL_PATH)
    message(FATAL_ERROR "Where is CANN?")
endif()
if(ASCEND_PRODUCT_TYPE STREQUAL "Ascend910B1")
    set(arch_for_AiCore --cce-aicore-arch=dav-c220-cube)
    set(arch_for_VectorCore --cce-aicore-arch=dav-c220-vec)
elseif(ASCEND_PRODUCT_TYPE STREQUAL "Ascend310P1")
    set(arch_for_AiCore --cce-aicore-arch=dav-m200)
endif()
if(ASCEND_CORE_TYPE)
    set(arch ${arch_for_${ASCEND_CORE_TYPE}})
endif()
if(ASCEND_RUN_MODE STREQUAL "sim")
    set(simulator ${ASCEND_INSTALL_PATH}/tools/simulator/${ASCEND_PRODUCT_TYPE}/lib)
    set(runtime "-Wl,--no-as-needed -L${simulator} -lruntime_camodel")
endif()
""",
    "cmake/Modules/CMakeCCEInformation.cmake": """set(CMAKE_CCE_OUTPUT_EXTENSION .o)
set(CMAKE_CCE_COMPILE_OBJECT "<CMAKE_CCE_COMPILER> -xcce <DEFINES> <FLAGS> ${arch} -o <OBJECT> -c <SOURCE>")
set(CMAKE_CCE_LINK_EXECUTABLE "<CMAKE_CCE_COMPILER> --cce-fatobj-link <OBJECTS> -o <TARGET> ${runtime}")
""",
    "cmake/Modules/CMakeTestCCECompiler.cmake": 'set(CMAKE_CCE_COMPILER_WORKS 1 CACHE INTERNAL "")',
    "cmake/cpu/CMakeLists.txt": _TWIN.format(twin="cpu")
    + """if(NOT DEFINED ENV{CMAKE_PREFIX_PATH})
    set(CMAKE_PREFIX_PATH ${ASCEND_INSTALL_PATH}/tools/tikicpulib/lib/cmake)
endif()
find_package(tikicpulib REQUIRED)
target_link_libraries(${smoke_testcase}_cpu tikicpulib::${ASCEND_PRODUCT_TYPE})
""",
    "cmake/npu/CMakeLists.txt": _TWIN.format(twin="npu")
    + """set_source_files_properties(${files} PROPERTIES LANGUAGE CCE)
add_custom_target(${smoke_testcase}_sim ALL DEPENDS ${smoke_testcase}_npu)
""",
    "answer.h": "#define ANSWER 42",
    "kernel.cpp": '#include "answer.h"\nint answer() { return ANSWER; }',
    "main.cpp": program(
        'puts(BUILT_FOR); fprintf(fopen("output/output_z.bin", "w"), "%d", answer());',
        '#ifndef BUILT_FOR\n#define BUILT_FOR "no stand-in"\n#endif\nint answer();',
    ),
    "scripts/gen_data.py": LEGACY["scripts/gen_data.py"],
    "scripts/verify_result.py": LEGACY["scripts/verify_result.py"],
    "run.sh": """touch never
NAME="answer"
MODE=$1
PRODUCT=${Products[$2]}
if [ "$PRODUCT"x = Ascend310P1x ]; then
    CORE="AiCore"
elif [ "$PRODUCT"x = Ascend910B1x ]; then
    CORE="VectorCore"
fi
"""
    + _CONFIGURE,
}


def equip(machine, files=None):
    machine.cann = cann.install_old(machine.ascend)
    ccec.add_to(machine.cann)
    machine.add_npus()
    return write_tree(machine.work / "launch", {**CCE, **(files or {})})


def own_files(project):
    return {str(path.relative_to(project)) for path in project.rglob("*") if path.is_file()} - {
        str(path.relative_to(project)) for path in project.glob("build/**/*")
    }


def changed(name, old, new):
    assert old in CCE[name]
    return {name: CCE[name].replace(old, new)}


@pytest.mark.parametrize(
    ("mode", "soc", "built_for"),
    [
        ("npu", "Ascend910B3", "dav-c220-vec"),
        ("sim", "Ascend910B4-1", "dav-c220-vec"),
        ("sim", "Ascend310P3", "dav-m200"),
        ("cpu", "Ascend310P3", "cpu Ascend310P1"),
    ],
)
def test_only_the_modes_program_is_built_with_the_values_of_the_script(bare, mode, soc, built_for):
    project = equip(bare)
    options = [project, "--mode", mode, "--soc", soc]
    planned = bare("run", *options, "--dry-run")
    reply = bare("run", *options, env={"CMAKE_PREFIX_PATH": "/opt/conda"})
    assert reply.outcome == ("passed", 0) and reply.log().strip() == built_for, reply.text
    assert [it["command"] for it in planned.case["stages"]] == [it["command"] for it in reply.case["stages"]]
    assert len(ccec.calls(bare.cann)) == (0 if mode == "cpu" else 3) and own_files(project) == set(CCE)
    assert any("camodel" in call for call in ccec.calls(bare.cann)) == (mode == "sim")


def test_an_edit_of_a_header_is_built_although_ccec_lists_none(bare):
    project = equip(bare)
    assert bare("run", project).outcome == ("passed", 0)
    (project / "answer.h").write_text("#define ANSWER 41")
    os.utime(project / "answer.h", (1, 1))
    assert bare("run", project).outcome == ("failed", 1)


def test_it_is_one_project_whose_chips_are_those_of_its_build_files(bare):
    project = equip(bare, {"README.md": "## Supported products\n- Atlas 200I/500 A2\n"})
    assert [(case["kind"], case["arch"]) for case in bare("list", project, "--arch", "all").cases] == [
        ("cce", "dav-2002"),
        ("cce", "dav-2201"),
    ]
    other = bare("build", project, "--soc", "Ascend310B1")
    assert other.code == 2 and DETERMINE in other.error
    forced = bare("build", project, "--soc", "Ascend310B1", "--force")
    assert forced.outcome == ("build-failed", 4)


def test_a_script_that_fixes_its_chip_and_core(bare):
    project = equip(bare, {"run.sh": "NAME=cube\nPRODUCT=Ascend910B1\nCORE=AiCore\nMODE=$1\n" + _CONFIGURE})
    reply = bare("run", project)
    assert reply.log().strip() == "dav-c220-cube" and reply.case["executables"][0].endswith("/cube_npu")
    assert "run.sh:5" in bare("build", project, "--soc", "Ascend310P3").error
    assert bare("run", project, "-D", "ASCEND_CORE_TYPE=VectorCore").log().strip() == "dav-c220-vec"


def test_positional_arguments_come_from_the_readme(bare):
    script = "NAME=$1\nPRODUCT=$2\nCORE=$3\nMODE=$4\n" + _CONFIGURE
    project = equip(bare, {"run.sh": script, "README.md": "运行bash run.sh matmul Ascend310P1 AiCore npu即可"})
    reply = bare("run", project, "--arch", "2201")
    assert reply.log().strip() == "dav-c220-cube" and reply.case["executables"][0].endswith("/matmul_npu")
    (project / "README.md").unlink()
    unknown = bare("build", project)
    assert unknown.outcome == ("build-failed", 4) and "without --cce-aicore-arch" in unknown.case["reason"]
    assert "nothing shows the value of ASCEND_CORE_TYPE" in unknown.text


def test_the_first_samples_spelling_of_a_mode(bare):
    reply = bare("run", equip(bare, changed(DETERMINE, '"sim"', '"SIMULATOR"')), "--mode", "sim")
    assert reply.outcome == ("passed", 0) and "-DASCEND_RUN_MODE=SIMULATOR" in reply.stage("configure")["command"]


def test_a_mode_that_would_not_take_effect_is_refused(bare):
    project = equip(bare, changed(DETERMINE, " -lruntime_camodel", ""))
    reply = bare("build", project, "--mode", "sim")
    assert reply.outcome == ("build-failed", 4) and "has no sim mode" in reply.case["reason"]
    write_tree(project, changed("CMakeLists.txt", "project(", "set(ASCEND_RUN_MODE npu)\nproject("))
    assert "only npu, cpu" in bare("build", project, "--mode", "sim").error
    write_tree(project, changed("CMakeLists.txt", "add_subdirectory(cmake/cpu)", ""))
    assert "only npu, sim" in bare("build", project, "--mode", "cpu").error


def test_a_ccec_command_of_its_own_leaves_cpu_mode(bare):
    own = "add_custom_target(answer_npu ALL COMMAND ccec -x cce main.cpp -o ${CMAKE_SOURCE_DIR}/answer_npu)"
    lists = CCE["CMakeLists.txt"].replace("CCE ", "").replace("add_subdirectory(cmake/npu)", own)
    project = equip(bare, {"CMakeLists.txt": lists})
    shutil.rmtree(project / "cmake/Modules")
    assert bare("run", project, "--mode", "cpu", "--soc", "Ascend910B1").outcome == ("passed", 0)
    refused = bare("run", project, "--force")
    assert refused.code == 2 and "CMakeLists.txt:5" in refused.error and not ccec.calls(bare.cann)


def test_a_second_program_that_the_script_starts_is_not_left_out_in_silence(bare):
    lists = CCE["CMakeLists.txt"] + "add_executable(${smoke_testcase}_tiling main.cpp)"
    project = equip(bare, {"CMakeLists.txt": lists + "\nadd_executable(${smoke_testcase}_lib_npu main.cpp)"})
    listed = bare("list", project)
    assert listed.case["status"] == "planned"
    assert all(f"answer_{name} is neither built nor run" in listed.text for name in ("tiling", "lib_npu"))
    write_tree(project, {"run.sh": CCE["run.sh"] + "./${NAME}_tiling\n"})
    assert "also builds and starts answer_tiling" in bare("run", project).error


def test_a_header_that_the_generator_has_to_write_first_is_named(bare):
    generator = CCE["scripts/gen_data.py"] + "\nopen('answer.h', 'w').write('#define ANSWER 42')"
    project = equip(bare, {"scripts/gen_data.py": generator})
    assert bare("list", project).case["status"] == "planned"
    (project / "answer.h").unlink()
    assert "includes answer.h, which gen_data.py has to write first" in bare("run", project).error


def test_a_cmake_that_cannot_move_the_program_is_not_used(bare):
    project = equip(bare)
    write_tree(bare.bin, {"cmake": '#!/bin/sh\n[ "$1" = --version ] && echo cmake version 3.16.3'})
    (bare.bin / "cmake").chmod(0o755)
    assert bare("build", project).outcome == ("built", 0) and own_files(project) == set(CCE)


def test_a_toolchain_without_ccec_says_so(bare):
    bare.add_cann()
    reply = bare("run", write_tree(bare.work / "launch", CCE), "--mode", "cpu")
    assert reply.outcome == ("error", 3) and "has no ccec" in reply.case["reason"]


def test_a_saved_config_leaves_the_values_that_depend_on_the_chip(bare):
    project = equip(bare)
    assert bare("init", project).code == 0
    assert bare("run", project, "--mode", "sim", "--soc", "Ascend310P3").log().strip() == "dav-m200"
    assert bare("run", project, "--soc", "Ascend910B1").log().strip() == "dav-c220-vec"
