# The packing script that a CANN 8 CMakeLists.txt gives to CPack.

include("${CPACK_ASC_PACK_SCRIPT}")
