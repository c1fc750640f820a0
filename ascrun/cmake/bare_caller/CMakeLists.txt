# Builds an operator's caller that has no project. CPATH and LIBRARY_PATH name the package under test.
cmake_minimum_required(VERSION 3.16)
project(bare_caller LANGUAGES CXX)

set(CMAKE_CXX_STANDARD 17)
set_source_files_properties(${ASCRUN_SOURCES} PROPERTIES LANGUAGE CXX)
add_executable(program ${ASCRUN_SOURCES})
set_target_properties(program PROPERTIES OUTPUT_NAME "${ASCRUN_NAME}" RUNTIME_OUTPUT_DIRECTORY bin)
target_compile_definitions(program PRIVATE ${ASCRUN_DEFINES})
target_include_directories(program PRIVATE
    ${ASCRUN_INCLUDE_DIRS} "$ENV{ASCEND_HOME_PATH}/include" "$ENV{ASCEND_HOME_PATH}/include/aclnn")
target_link_directories(program PRIVATE "$ENV{ASCEND_HOME_PATH}/lib64")
target_link_libraries(program PRIVATE ${ASCRUN_LIBRARIES})
