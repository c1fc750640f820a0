# Projects look for this file under tools/ or under compiler/, as CANN has it in both.
include("${CMAKE_CURRENT_LIST_DIR}/../../../compiler/tikcpp/ascendc_kernel_cmake/ascendc.cmake")
