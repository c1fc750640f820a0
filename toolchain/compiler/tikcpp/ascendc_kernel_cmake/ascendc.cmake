# The kernel libraries of CANN 7 and 8, for ascrun's bundled toolchain.

cmake_policy(PUSH)
cmake_policy(VERSION 3.16)

# ascrun looks for the first line, which CMake would wrap and indent as a part of the error.
function(_asc_needs_real_cann what)
    message("[bundled] needs real CANN: ${what}")
    message(FATAL_ERROR "ASC: this is ascrun's bundled toolchain.")
endfunction()

if(NOT RUN_MODE MATCHES "^(cpu|sim)$")
    message(FATAL_ERROR "ASC: npu mode needs real CANN, and this is ascrun's bundled toolchain. Pass -DRUN_MODE=sim.")
elseif(NOT SOC_VERSION)
    message(FATAL_ERROR "ASC: SOC_VERSION is not set.")
endif()

include("${CMAKE_CURRENT_LIST_DIR}/../../../lib64/cmake/launch_modules/launch_setup.cmake")
include(GNUInstallDirs)

if(NOT TARGET host_intf_pub)
    add_library(host_intf_pub INTERFACE)
    target_compile_options(host_intf_pub INTERFACE -fPIC)
    target_compile_definitions(host_intf_pub INTERFACE _GLIBCXX_USE_CXX11_ABI=0)
    target_link_libraries(host_intf_pub INTERFACE ASC::install)
endif()

function(_asc_macros_of soc result)
    get_property(rows GLOBAL PROPERTY _ASC_SOCS)
    string(TOLOWER "${soc}" wanted)
    foreach(row IN LISTS rows)
        string(REPLACE "," ";" macros "${row}")
        list(POP_FRONT macros name arch)
        string(TOLOWER "${name}" name)
        if(name STREQUAL wanted)
            set(${result} ${macros} PARENT_SCOPE)
            return()
        endif()
    endforeach()
    _asc_needs_real_cann("the SoC ${soc}")
endfunction()

# CANN compiles kernels in a project of their own, which the options of this one do not reach.
function(_asc_add_kernel_objects target)
    add_library(${target} OBJECT ${ARGN})
    list(FILTER ARGN INCLUDE REGEX "\\.(asc|cce)$")
    if(ARGN)
        set_source_files_properties(${ARGN} PROPERTIES LANGUAGE CXX)
    endif()
    get_property(launcher GLOBAL PROPERTY _ASC_LAUNCHER)
    _asc_macros_of(${SOC_VERSION} macros)
    set_target_properties(${target} PROPERTIES
        CXX_COMPILER_LAUNCHER "${launcher};--run-mode=sim"
        CXX_STANDARD 17
        COMPILE_DEFINITIONS "${macros}"
        COMPILE_OPTIONS "-std=c++17;-Wno-error;-fno-lto;SHELL:-include ascrun/kernel_library.h"
        POSITION_INDEPENDENT_CODE ON)
endfunction()

function(ascendc_library target type)
    string(TOUPPER "${type}" type)
    if(type STREQUAL "OBJECT")
        _asc_needs_real_cann("an OBJECT library of device code")
    elseif(NOT type MATCHES "^(SHARED|STATIC)$")
        message(FATAL_ERROR "ASC: the type of an ascendc_library is SHARED, STATIC or OBJECT, and not ${type}.")
    endif()
    _asc_add_kernel_objects(${target}_kernels ${ARGN})

    # Each object carries the declarations of its launch functions. The headers all include the by-product, so Ninja
    # knows that what includes them has to wait.
    set(headers "${CMAKE_BINARY_DIR}/include/${target}")
    set(stamp "${CMAKE_CURRENT_BINARY_DIR}/${target}_headers.stamp")
    get_property(tool GLOBAL PROPERTY _ASC_LAUNCH_TOOL)
    add_custom_command(OUTPUT "${stamp}" BYPRODUCTS "${headers}/aclrtlaunch.h"
                       COMMAND ${tool} headers "${headers}" $<TARGET_OBJECTS:${target}_kernels>
                       COMMAND "${CMAKE_COMMAND}" -E touch "${stamp}"
                       DEPENDS ${target}_kernels $<TARGET_OBJECTS:${target}_kernels>
                       COMMENT "Writing the launch headers of ${target}" COMMAND_EXPAND_LISTS VERBATIM)
    add_custom_target(${target}_headers DEPENDS "${stamp}")

    add_library(${target} ${type} $<TARGET_OBJECTS:${target}_kernels>)
    add_dependencies(${target} ${target}_headers)
    target_include_directories(${target} INTERFACE "${headers}")
    target_link_libraries(${target} PUBLIC ASC::install ascendcl)
    if(RUN_MODE STREQUAL "sim")
        target_link_libraries(${target} INTERFACE runtime_camodel)
    endif()
    target_link_libraries(${target} INTERFACE ${CMAKE_DL_LIBS})
    set_target_properties(${target} PROPERTIES
        LINKER_LANGUAGE CXX
        ARCHIVE_OUTPUT_DIRECTORY "${CMAKE_BINARY_DIR}/lib"
        LIBRARY_OUTPUT_DIRECTORY "${CMAKE_BINARY_DIR}/lib")
    install(TARGETS ${target} DESTINATION ${CMAKE_INSTALL_LIBDIR})
    install(DIRECTORY "${headers}" DESTINATION include)
endfunction()

function(ascendc_fatbin_library)
    _asc_needs_real_cann(ascendc_fatbin_library)
endfunction()

# The scope has no effect in these, as in CANN's.
function(ascendc_compile_definitions target scope)
    target_compile_definitions(${target}_kernels PRIVATE ${ARGN})
endfunction()

function(ascendc_include_directories target scope)
    target_include_directories(${target}_kernels PRIVATE ${ARGN})
endfunction()

function(ascendc_compile_options target scope)
    # One compile serves the device and the host.
    list(REMOVE_ITEM ARGN -forward-options-to-host-compiler)
    target_compile_options(${target}_kernels PRIVATE ${ARGN})
endfunction()

cmake_policy(POP)
