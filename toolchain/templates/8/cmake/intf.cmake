# What the libraries of a CANN 8 op_host/CMakeLists.txt link to get their flags.

add_library(intf_pub INTERFACE)
target_compile_options(intf_pub INTERFACE -fvisibility=hidden)
target_include_directories(intf_pub INTERFACE "${ASCEND_CANN_PACKAGE_PATH}/include")
target_link_directories(intf_pub INTERFACE "${ASCEND_CANN_PACKAGE_PATH}/lib64")
