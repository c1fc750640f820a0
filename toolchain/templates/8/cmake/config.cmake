# The settings of a project in CANN 8's layout. An overlay may replace every other CMake file with its CANN 8 form.

if(NOT ASCEND_CANN_PACKAGE_PATH)
    set(ASCEND_CANN_PACKAGE_PATH "$ENV{ASCEND_HOME_PATH}")
endif()
if(NOT EXISTS "${ASCEND_CANN_PACKAGE_PATH}/lib64/cmake/fwk_modules/operator_setup.cmake")
    message(FATAL_ERROR "This project was generated for ascrun's bundled toolchain, and ASCEND_CANN_PACKAGE_PATH is "
                        "'${ASCEND_CANN_PACKAGE_PATH}'. For a real CANN, generate it with that CANN's msopgen.")
endif()
include("${ASCEND_CANN_PACKAGE_PATH}/lib64/cmake/asc-config.cmake")
_asc_prepare_operator_build()

# CANN 8's files look for libraries and tools below the first, and run the scripts of cmake/util with the second.
set(ASCEND_CANN_PACKAGE_PATH "${_ASC_HOME}")
set(ASCEND_PYTHON_EXECUTABLE "${_ASC_HOME}/bin/python")

# They also expand these inside if(), where an empty value is an error.
foreach(setting ENABLE_SOURCE_PACKAGE ENABLE_TEST ENABLE_CROSS_COMPILE ASCEND_PACK_SHARED_LIBRARY)
    _asc_default(${setting} FALSE)
endforeach()
set(CMAKE_CXX_FLAGS_RELEASE "")  # As in CANN's file. Optimising host code takes longer than running it.
set(ASCEND_FRAMEWORK_TYPE tensorflow)
set(CUSTOM_COMPILE_OPTIONS custom_compile_options.ini)

# The aclnn functions are generated from these while configuring.
file(GLOB host_files CONFIGURE_DEPENDS "${CMAKE_SOURCE_DIR}/op_host/*")
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${host_files})
