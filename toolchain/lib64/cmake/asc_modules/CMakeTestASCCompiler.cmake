# CMake requires this file. There is no test program: CMakeASCInformation.cmake has bisheng build the runtime library,
# and stops with the compiler's own words if that fails.
set(CMAKE_ASC_COMPILER_WORKS TRUE)
