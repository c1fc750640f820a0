"""A checked-in operator project in the layout of CANN 7 and 8.0, and the op_build that it runs."""

import json
import sys

from tests.standins.cann import link, write
from tests.standins.operators import HERE, host_code, kernel

OP_BUILD = "toolkit/tools/opbuild/op_build"
KERNEL_LISTS = """set(KERNEL_FLAGS -DANSWER=2 PARENT_SCOPE)
foreach(unit ${ASCEND_COMPUTE_UNIT})
    add_ops_info_target(TARGET info_${unit})
    if(NOT TARGET impl)
        add_ops_impl_target(TARGET impl)
    endif()
    add_bin_compile_target(TARGET bin_${unit} COMPUTE_UNIT ${unit})
    add_dependencies(bin_${unit} impl)
endforeach()
add_npu_support_target(TARGET supported)
"""
# As in the real one, a failed op_build is only a message, and one that crashed is not even that.
_FUNCTIONS = """function(opbuild)
    cmake_parse_arguments(OPBUILD "" "OUT_DIR" "" ${ARGN})
    file(WRITE ${OPBUILD_OUT_DIR}/libascend_all_ops.so "")
    execute_process(COMMAND ${ASCEND_CANN_PACKAGE_PATH}/toolkit/tools/opbuild/op_build
        RESULT_VARIABLE EXEC_RESULT ERROR_VARIABLE EXEC_ERROR)
    if(${EXEC_RESULT})
        message("op_build says: ${EXEC_ERROR}")
    endif()
endfunction()
function(add_ops_info_target keyword target)
    add_custom_target(${target})
endfunction()
function(add_ops_impl_target keyword target)
    add_custom_target(${target})
endfunction()
function(add_bin_compile_target keyword target)
    add_custom_target(${target})
endfunction()
function(add_npu_support_target keyword target)
    add_custom_target(${target} COMMAND ${CMAKE_SOURCE_DIR}/cmake/util/filter.sh)
endfunction()
"""
_LISTS = f"""cmake_minimum_required(VERSION 3.16)
project(opp NONE)
include(cmake/config.cmake)
include(cmake/func.cmake)
opbuild(OUT_DIR ${{CMAKE_BINARY_DIR}}/autogen)
add_subdirectory(op_kernel)
foreach(step binary package)
    add_custom_target(${{step}} COMMAND "{sys.executable}" -IS "{HERE / "build.py"}" ${{step}} ${{GENERATION}}
        "${{CMAKE_SOURCE_DIR}}" "${{vendor_name}}" "${{ASCEND_COMPUTE_UNIT}}" "${{ASCEND_CANN_PACKAGE_PATH}}" ":"
        ${{KERNEL_FLAGS}} VERBATIM)
endforeach()
add_dependencies(package supported)
"""
_PRESET = {"ASCEND_COMPUTE_UNIT": "ascend310p;ascend910b", "ASCEND_CANN_PACKAGE_PATH": "~/Ascend/ascend-toolkit/latest"}

PROJECT = {
    "CMakeLists.txt": _LISTS,
    "CMakePresets.json": json.dumps({"configurePresets": [{"name": "default", "cacheVariables": _PRESET}]}),
    "cmake/config.cmake": "set(GENERATION 7)\n",
    "cmake/func.cmake": _FUNCTIONS,
    "cmake/util/filter.sh": "#!/bin/sh\n",  # it has lost its mode, as in half of the public projects
    "op_host/add_custom.cpp": host_code(),
    "op_kernel/CMakeLists.txt": KERNEL_LISTS,
    "op_kernel/add_custom.cpp": kernel("ANSWER"),
}


def add_to(home):
    """STANDIN_OP_BUILD is what op_build does."""
    write(home / OP_BUILD, '#!/bin/bash\neval "${STANDIN_OP_BUILD:-}"\n')
    (home / OP_BUILD).chmod(0o755)
    link(home.parent / "latest/toolkit", home / "toolkit")
