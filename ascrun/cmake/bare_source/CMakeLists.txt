# Builds source files that have no project, in cpu or sim mode: only the toolchain's ASC package knows those flags.
cmake_minimum_required(VERSION 3.16)
find_package(ASC REQUIRED)
project(bare_source LANGUAGES ASC CXX)

set_source_files_properties(${ASCRUN_SOURCES} PROPERTIES LANGUAGE ASC)
add_executable(program ${ASCRUN_SOURCES})
set_target_properties(program PROPERTIES OUTPUT_NAME "${ASCRUN_NAME}" RUNTIME_OUTPUT_DIRECTORY bin)
target_compile_options(program PRIVATE "--npu-arch=${CMAKE_ASC_ARCHITECTURES}")
target_compile_definitions(program PRIVATE ${ASCRUN_DEFINES})
target_include_directories(program PRIVATE ${ASCRUN_INCLUDE_DIRS})
target_link_directories(program PRIVATE "$ENV{ASCEND_HOME_PATH}/lib64")
target_link_libraries(program PRIVATE ${ASCRUN_LIBRARIES})
