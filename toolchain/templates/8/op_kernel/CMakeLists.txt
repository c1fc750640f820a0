if(CMAKE_BUILD_TYPE STREQUAL "Debug")
    add_ops_compile_options(ALL OPTIONS -g -O0)
endif()

add_kernels_compile()
