file(GLOB ops_srcs *.cpp)
opbuild(OPS_SRC ${ops_srcs} OUT_DIR ${ASCEND_AUTOGEN_PATH})

file(GLOB aclnn_src ${ASCEND_AUTOGEN_PATH}/aclnn_*.cpp)
npu_op_library(cust_opapi ACLNN ${aclnn_src})
npu_op_library(cust_optiling TILING ${ops_srcs})

npu_op_package_add(${vendor_name} LIBRARY cust_opapi cust_optiling)
