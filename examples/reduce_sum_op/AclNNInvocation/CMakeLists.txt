cmake_minimum_required(VERSION 3.16)
project(call_reduce_sum LANGUAGES CXX)

set(cann "$ENV{ASCEND_HOME_PATH}")
set(operator "$ENV{ASCEND_OPP_PATH}/vendors/customize/op_api")

add_executable(call_reduce_sum main.cpp)
target_compile_features(call_reduce_sum PRIVATE cxx_std_11)
target_include_directories(call_reduce_sum PRIVATE "${cann}/include" "${operator}/include")
target_link_directories(call_reduce_sum PRIVATE "${cann}/lib64" "${operator}/lib")
target_link_libraries(call_reduce_sum PRIVATE cust_opapi nnopbase ascendcl)
