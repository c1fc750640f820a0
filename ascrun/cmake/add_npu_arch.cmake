# Run after project(), for a project that never passes --npu-arch itself.
# The ASC modules of CANN releases before 9.1.0 do not pass it either.
if(ASCRUN_PROJECT_INCLUDE)
    include("${ASCRUN_PROJECT_INCLUDE}")
endif()
if(NOT CMAKE_ASC_FLAGS MATCHES "--npu-arch")
    add_compile_options("$<$<COMPILE_LANGUAGE:ASC>:--npu-arch=${ASCRUN_NPU_ARCH}>")
endif()
