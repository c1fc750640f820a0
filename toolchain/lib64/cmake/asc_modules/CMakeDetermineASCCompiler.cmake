get_filename_component(_asc_compiler "${CMAKE_CURRENT_LIST_DIR}/../../../bin/bisheng" ABSOLUTE)
set(CMAKE_ASC_COMPILER "${_asc_compiler}" CACHE FILEPATH "The Ascend C compiler")
mark_as_advanced(CMAKE_ASC_COMPILER)

# With ASC as the only language, nothing else looks for these.
find_program(CMAKE_AR ar)
find_program(CMAKE_RANLIB ranlib)

configure_file("${CMAKE_CURRENT_LIST_DIR}/CMakeASCCompiler.cmake.in"
               "${CMAKE_PLATFORM_INFO_DIR}/CMakeASCCompiler.cmake" @ONLY)
set(CMAKE_ASC_COMPILER_ENV_VAR "ASC")
