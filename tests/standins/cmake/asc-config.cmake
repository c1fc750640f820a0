# As in the real package, the modules come from the environment's install and not from this file's.
if(NOT EXISTS "$ENV{ASCEND_HOME_PATH}")
    message(FATAL_ERROR "ERROR: ASCEND_HOME_PATH environment variable is not set!")
endif()
list(APPEND CMAKE_MODULE_PATH "$ENV{ASCEND_HOME_PATH}/compiler/tikcpp/ascendc_kernel_cmake/asc_modules")
