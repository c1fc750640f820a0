# The legacy route. Like the real one it sets no RPATH, and leaves the simulator's runtime to whatever links a library.
string(TOLOWER "${SOC_VERSION}" soc)
if(NOT soc MATCHES "^ascend(910b[1-4]|310p[13])")
    message(FATAL_ERROR "SOC_VERSION ${SOC_VERSION} does not support, the support list is ...")
endif()
if(NOT EXISTS "${ASCEND_CANN_PACKAGE_PATH}")
    message(FATAL_ERROR "${ASCEND_CANN_PACKAGE_PATH} does not exist")
endif()
set(CMAKE_SKIP_RPATH TRUE)
link_directories("${ASCEND_CANN_PACKAGE_PATH}/lib64")

# The kernels are compiled outside CMake's own rules, through the C++ launcher and no other.
function(ascendc_library name type)
    set(objects)
    foreach(source ${ARGN})
        get_filename_component(file ${source} ABSOLUTE)
        get_filename_component(stem ${source} NAME_WE)
        add_custom_command(OUTPUT ${stem}.o VERBATIM COMMAND ${CMAKE_CXX_COMPILER_LAUNCHER}
            "${ASCEND_CANN_PACKAGE_PATH}/bin/bisheng" -fPIC -c ${file} -o ${stem}.o)
        list(APPEND objects ${stem}.o)
    endforeach()
    # An install with no simulator of the SoC's name is one that pastes that name into an identifier as it is.
    if(EXISTS "${ASCEND_CANN_PACKAGE_PATH}/tools/simulator/${SOC_VERSION}")
        string(REPLACE - _ soc ${soc})
    endif()
    file(WRITE ${CMAKE_CURRENT_BINARY_DIR}/${name}_stub.cpp "int kernel_${soc}_${name};\n")
    add_library(${name} ${type} ${objects} ${CMAKE_CURRENT_BINARY_DIR}/${name}_stub.cpp)
    target_link_libraries(${name}
        INTERFACE $<$<STREQUAL:${RUN_MODE},sim>:runtime_camodel> PUBLIC $<$<STREQUAL:${RUN_MODE},cpu>:tikcpp_debug>)
    install(TARGETS ${name} LIBRARY DESTINATION lib)
endfunction()
