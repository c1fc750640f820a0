# Checks the mode and arch, and makes every target, plain C++ ones too, find the ACL headers and the runtime library.

if(NOT CMAKE_ASC_RUN_MODE OR CMAKE_ASC_RUN_MODE STREQUAL "npu")
    message(FATAL_ERROR "ASC: npu mode needs real CANN, and this is ascrun's bundled toolchain. "
                        "Pass -DCMAKE_ASC_RUN_MODE=cpu or -DCMAKE_ASC_RUN_MODE=sim.")
elseif(NOT CMAKE_ASC_RUN_MODE MATCHES "^(cpu|sim)$")
    message(FATAL_ERROR "ASC: CMAKE_ASC_RUN_MODE='${CMAKE_ASC_RUN_MODE}' is not a mode. Use cpu or sim.")
endif()

set(_asc_arch "${CMAKE_ASC_ARCHITECTURES}")
if(NOT _asc_arch MATCHES "^dav-(2201|3510|2002|3002)$")
    message(FATAL_ERROR "Unsupported ASC architecture for the bundled toolchain: '${_asc_arch}'. "
                        "Pass -DCMAKE_ASC_ARCHITECTURES=dav-2201, dav-3510, dav-2002 or dav-3002.")
endif()

execute_process(COMMAND "${CMAKE_ASC_COMPILER}" --print-runtime
                RESULT_VARIABLE _asc_status OUTPUT_VARIABLE _asc_inputs OUTPUT_STRIP_TRAILING_WHITESPACE)
if(NOT _asc_status EQUAL 0)
    message(FATAL_ERROR "ASC: `${CMAKE_ASC_COMPILER} --print-runtime` failed (${_asc_status}); its output is above.")
endif()
string(REPLACE "\n" ";" _asc_inputs "${_asc_inputs}")
list(GET _asc_inputs 0 _asc_runtime)
get_filename_component(_asc_runtime_dir "${_asc_runtime}" DIRECTORY)

# The runtime's folder is named after these files, and lies in a cache that the user may delete.
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${_asc_inputs})

get_filename_component(_asc_include "${CMAKE_CURRENT_LIST_DIR}/../../../include" ABSOLUTE)
include_directories(SYSTEM "${_asc_include}")
link_directories("${_asc_runtime_dir}")
list(APPEND CMAKE_INSTALL_RPATH "${_asc_runtime_dir}")
if(CMAKE_ASC_RUN_MODE STREQUAL "sim")
    link_libraries(runtime_camodel)
endif()
link_libraries("ascrun_${_asc_arch}" "${_asc_runtime}")
