# The legacy route. Like the real one it sets no RPATH, and links the simulator's runtime in sim mode.
string(TOLOWER "${SOC_VERSION}" soc)
if(NOT soc MATCHES "^ascend(910b[1-4]|310p[13])")
    message(FATAL_ERROR "SOC_VERSION ${SOC_VERSION} does not support, the support list is ...")
endif()
if(NOT EXISTS "${ASCEND_CANN_PACKAGE_PATH}")
    message(FATAL_ERROR "${ASCEND_CANN_PACKAGE_PATH} does not exist")
endif()
set(CMAKE_SKIP_RPATH TRUE)
link_directories("${ASCEND_CANN_PACKAGE_PATH}/lib64")

function(ascendc_library name type)
    add_library(${name} ${type} ${ARGN})
    target_link_libraries(${name} PRIVATE
        $<$<STREQUAL:${RUN_MODE},sim>:runtime_camodel> $<$<STREQUAL:${RUN_MODE},cpu>:tikcpp_debug>)
    install(TARGETS ${name} LIBRARY DESTINATION lib)
endfunction()
