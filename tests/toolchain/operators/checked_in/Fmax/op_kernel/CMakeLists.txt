add_ops_compile_options(ALL OPTIONS -DFIRST=0)
add_ops_info_target(TARGET info)
add_ops_impl_target(TARGET impl)
add_bin_compile_target(TARGET bin COMPUTE_UNIT ${ASCEND_COMPUTE_UNIT})
