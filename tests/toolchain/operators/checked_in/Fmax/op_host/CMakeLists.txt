opbuild(OPS_SRC ${CMAKE_CURRENT_SOURCE_DIR}/fmax.cpp OUT_DIR ${ASCEND_AUTOGEN_PATH})
set(vendor packages/vendors/${vendor_name})

add_library(cust_optiling SHARED fmax.cpp)
target_compile_options(cust_optiling PRIVATE -std=c++11 -D_GLIBCXX_USE_CXX11_ABI=0)
target_link_libraries(cust_optiling intf_pub exe_graph register tiling_api)
set_target_properties(cust_optiling PROPERTIES OUTPUT_NAME cust_opmaster_rt2.0)
install(TARGETS cust_optiling DESTINATION ${vendor}/op_impl/ai_core/tbe/op_tiling/lib/linux/${CMAKE_SYSTEM_PROCESSOR})

add_library(cust_opapi SHARED ${ASCEND_AUTOGEN_PATH}/aclnn_fmax.cpp)
target_link_libraries(cust_opapi intf_pub ascendcl nnopbase)
install(TARGETS cust_opapi DESTINATION ${vendor}/op_api/lib)
install(FILES ${ASCEND_AUTOGEN_PATH}/aclnn_fmax.h DESTINATION ${vendor}/op_api/include)
