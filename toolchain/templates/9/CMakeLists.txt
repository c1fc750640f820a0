cmake_minimum_required(VERSION 3.16)
project(opp LANGUAGES CXX)

find_package(ASC REQUIRED HINTS "${ASCEND_CANN_PACKAGE_PATH}/lib64/cmake")

set(package_name ${vendor_name})
npu_op_package(${package_name} TYPE RUN)

add_subdirectory(op_host)
add_subdirectory(op_kernel)
