# The functions that a CANN 8 project calls from op_host and op_kernel.
include_guard(GLOBAL)

function(opbuild)
    cmake_parse_arguments(arg "" "OUT_DIR" "OPS_SRC" ${ARGN})
    npu_op_code_gen(SRC ${arg_OPS_SRC} OUT_DIR "${arg_OUT_DIR}" PACKAGE ${vendor_name})
endfunction()

# A CANN 8 CMakeLists.txt adds this folder whenever it exists.
macro(add_subdirectory folder)
    if("${folder}" STREQUAL "framework")
        message(STATUS "ASC: leaving out framework/: a plugin needs real CANN, and an AclNN call does not use it")
    else()
        _add_subdirectory(${ARGV})
    endif()
endmacro()

function(add_ops_compile_options operator)
    npu_op_kernel_options(ascendc_kernels ${operator} ${ARGN})
endfunction()

function(add_kernels_compile)
    # Only graph mode loads this library, so compiling the host code once more for it would be wasted.
    if(TARGET cust_op_proto)
        set_property(TARGET cust_op_proto PROPERTY SOURCES "${ASCEND_AUTOGEN_PATH}/op_proto.cc")
    endif()
    npu_op_kernel_library(ascendc_kernels SRC_BASE "${CMAKE_CURRENT_SOURCE_DIR}" TILING_LIBRARY cust_optiling)
    npu_op_package_add(${vendor_name} LIBRARY ascendc_kernels)
endfunction()
