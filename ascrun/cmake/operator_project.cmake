# What ascrun adds to an operator's project. CMake runs it before each project().
if(ASCRUN_PROJECT_INCLUDE_BEFORE)
    include("${ASCRUN_PROJECT_INCLUDE_BEFORE}")
endif()
include_guard(GLOBAL)

# A checked-in project may set its author's CANN over the one that it is given. A view of that one which the build
# makes in its own folder is left alone.
set(ASCRUN_CANN "${ASCEND_CANN_PACKAGE_PATH}")
function(_ascrun_keep_cann variable access value)
    string(FIND "${value}" "${CMAKE_BINARY_DIR}/" in_build_folder)
    if(access STREQUAL "READ_ACCESS" AND NOT in_build_folder EQUAL 0)
        set(${variable} "${ASCRUN_CANN}" PARENT_SCOPE)
    endif()
endfunction()
variable_watch(ASCEND_CANN_PACKAGE_PATH _ascrun_keep_cann)

# opbuild() of CANN 7 and 8 only prints a message when op_build fails, and not even that when it crashes.
function(_ascrun_check_op_build variable access result)
    if(access STREQUAL "MODIFIED_ACCESS" AND NOT result STREQUAL "0" AND DEFINED OPBUILD_OUT_DIR
       AND EXISTS "${OPBUILD_OUT_DIR}/libascend_all_ops.so")
        string(STRIP "${EXEC_ERROR}\n${EXEC_INFO}" output)
        message(FATAL_ERROR "op_build failed (${result}): ${output}")
    endif()
endfunction()
variable_watch(EXEC_RESULT _ascrun_check_op_build)

# For an op_kernel/CMakeLists.txt from before CANN 8.1 in a project that a later msopgen generated. Where the project's
# cmake/func.cmake has one of these functions, it replaces the one here.
macro(_ascrun_do_nothing_in name)
    function(${name})
    endfunction()
endmacro()
_ascrun_do_nothing_in(add_ops_info_target)
_ascrun_do_nothing_in(add_npu_support_target)

function(add_ops_impl_target keyword target)
    add_custom_target(${target})
endfunction()

function(add_bin_compile_target keyword target)
    cmake_parse_arguments(given "" "COMPUTE_UNIT" "" ${ARGN})
    add_custom_target(${target})
    list(GET ASCEND_COMPUTE_UNIT -1 last_unit)
    if(given_COMPUTE_UNIT STREQUAL last_unit)
        # add_kernels_compile() calls these two as well, and each can make its targets only once.
        _ascrun_do_nothing_in(add_ops_info_target)
        add_kernels_compile()
        _ascrun_do_nothing_in(add_npu_support_target)
    endif()
endfunction()
