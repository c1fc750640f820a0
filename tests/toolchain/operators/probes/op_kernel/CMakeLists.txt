add_ops_compile_options(Echo COMPUTE_UNIT ascend910b OPTIONS -DFROM_OPTIONS=7)
add_ops_compile_options(Echo COMPUTE_UNIT ascend950 OPTIONS -DFROM_OPTIONS=8)
add_ops_compile_options(Steered OPTIONS -DFROM_OPTIONS=9)
add_kernels_compile()
