# The settings of an operator project, and what its build needs before any target is defined.

get_filename_component(_asc_toolchain "${CMAKE_CURRENT_LIST_DIR}/../../.." ABSOLUTE)
set_property(GLOBAL PROPERTY _ASC_TOOLCHAIN "${_asc_toolchain}")

function(_asc_default name value)
    if(NOT DEFINED ${name})
        set(${name} "${value}" PARENT_SCOPE)
    endif()
endfunction()

_asc_default(vendor_name customize)
_asc_default(ASCEND_COMPUTE_UNIT ascend910b)
_asc_default(ASCEND_CANN_PACKAGE_PATH "${_asc_toolchain}")
_asc_default(ENABLE_BINARY_PACKAGE TRUE)
set(ASCEND_AUTOGEN_PATH "${CMAKE_BINARY_DIR}/autogen")

# Has the shape of a CANN install, with the libraries that the toolchain keeps in the cache.
set(_ASC_HOME "${CMAKE_BINARY_DIR}/bundled")
set(_ASC_TOOL "${_ASC_HOME}/bin/operator-tool")

# ascrun looks for the first line, which CMake would wrap and indent as a part of the error.
function(_asc_unsupported what)
    message("[bundled] needs real CANN: ${what}")
    message(FATAL_ERROR "ASC: this is ascrun's bundled toolchain.")
endfunction()

function(_asc_prepare_operator_build)
    foreach(setting ENABLE_CROSS_COMPILE ASCEND_PACK_SHARED_LIBRARY)
        if(${setting})
            _asc_unsupported(${setting})
        endif()
    endforeach()
    if(NOT ENABLE_BINARY_PACKAGE)
        _asc_unsupported("a package without ENABLE_BINARY_PACKAGE")
    endif()
    _asc_default(CMAKE_ASC_RUN_MODE cpu)
    if(NOT CMAKE_ASC_RUN_MODE MATCHES "^(cpu|sim)$")
        message(FATAL_ERROR "ASC: ${CMAKE_ASC_RUN_MODE} mode needs real CANN; the bundled toolchain has cpu and sim.")
    endif()
    if(DEFINED ENV{ASCRUN_TOOLCHAIN_PYTHON})
        _asc_default(ASCEND_PYTHON_EXECUTABLE "$ENV{ASCRUN_TOOLCHAIN_PYTHON}")
    endif()
    _asc_default(ASCEND_PYTHON_EXECUTABLE python3)

    get_property(toolchain GLOBAL PROPERTY _ASC_TOOLCHAIN)
    execute_process(COMMAND "${ASCEND_PYTHON_EXECUTABLE}" -B "${toolchain}/python/ops_main.py"
                            prepare "${_ASC_HOME}" "${CMAKE_ASC_RUN_MODE}"
                    RESULT_VARIABLE status OUTPUT_VARIABLE inputs OUTPUT_STRIP_TRAILING_WHITESPACE)
    if(NOT status EQUAL 0)
        message(FATAL_ERROR "ASC: ${ASCEND_PYTHON_EXECUTABLE} could not prepare the build (${status}); see above.")
    endif()
    string(REPLACE "\n" ";" inputs "${inputs}")
    set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${inputs})

    file(WRITE "${ASCEND_AUTOGEN_PATH}/custom_compile_options.ini" "")
    file(WRITE "${ASCEND_AUTOGEN_PATH}/kernel_sources.ini" "")

    # An operator's package goes to the build folder, unless the project or the user names another.
    if(CMAKE_INSTALL_PREFIX STREQUAL "/usr/local")
        set(CMAKE_INSTALL_PREFIX "${CMAKE_BINARY_DIR}" PARENT_SCOPE)
    endif()
    set(CPACK_VERBATIM_VARIABLES TRUE PARENT_SCOPE)
    set(CPACK_ASC_TOOL "${_ASC_TOOL}" PARENT_SCOPE)
    set(CPACK_ASC_PACK_SCRIPT "${toolchain}/lib64/cmake/fwk_modules/pack.cmake" PARENT_SCOPE)
endfunction()

function(get_system_info result)
    set(system linux)
    if(EXISTS /etc/os-release)
        file(STRINGS /etc/os-release lines REGEX "^ID=")
        if(lines MATCHES "^ID=[\"']?([A-Za-z0-9._-]+)")
            set(system "${CMAKE_MATCH_1}")
        endif()
    endif()
    set(${result} "${system}_${CMAKE_SYSTEM_PROCESSOR}" PARENT_SCOPE)
endfunction()
