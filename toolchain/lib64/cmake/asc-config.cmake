# find_package(ASC) for ascrun's bundled toolchain: makes the ASC language available to project().

list(APPEND CMAKE_MODULE_PATH "${CMAKE_CURRENT_LIST_DIR}/asc_modules")
