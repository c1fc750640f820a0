# As in the real package, PATH is searched before the install itself.
find_program(CMAKE_ASC_COMPILER bisheng)
file(WRITE "${CMAKE_PLATFORM_INFO_DIR}/CMakeASCCompiler.cmake" "
set(CMAKE_ASC_COMPILER \"${CMAKE_ASC_COMPILER}\")
set(CMAKE_ASC_COMPILER_LOADED 1)
set(CMAKE_ASC_SOURCE_FILE_EXTENSIONS asc)
set(CMAKE_ASC_COMPILER_ENV_VAR ASC)
")
set(CMAKE_ASC_COMPILER_ENV_VAR ASC)
