cmake_minimum_required(VERSION 3.16)
project(opp LANGUAGES CXX)

include(cmake/config.cmake)
include(cmake/func.cmake)
include(cmake/intf.cmake)

npu_op_package(${vendor_name} TYPE RUN)

add_subdirectory(op_host)
add_subdirectory(op_kernel)
