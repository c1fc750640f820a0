cmake_minimum_required(VERSION 3.16)

set(CMAKE_ASC_ARCHITECTURES "dav-2201" CACHE STRING "NPU architecture: dav-2201, dav-3510")

find_package(ASC REQUIRED)

project(matmul_bias_relu LANGUAGES ASC CXX)

add_executable(matmul_bias_relu matmul_bias_relu.asc)

target_link_libraries(matmul_bias_relu PRIVATE tiling_api register platform unified_dlog graph_base dl m)

# CANN before 9.1 does not pass the architecture to the compiler by itself.
target_compile_options(matmul_bias_relu PRIVATE $<$<COMPILE_LANGUAGE:ASC>:--npu-arch=${CMAKE_ASC_ARCHITECTURES}>)

# On dav-3510 the vector cores reach the cube core through a buffer that they share.
if(CMAKE_ASC_ARCHITECTURES STREQUAL "dav-3510")
    target_compile_definitions(matmul_bias_relu PRIVATE ENABLE_CV_COMM_VIA_SSBUF=true)
endif()
