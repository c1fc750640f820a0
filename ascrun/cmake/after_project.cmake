# What ascrun adds to a project. CMake runs it after each project().
if(ASCRUN_PROJECT_INCLUDE)
    include("${ASCRUN_PROJECT_INCLUDE}")
endif()

# For a project that never passes --npu-arch itself. The ASC modules of CANN before 9.1.0 do not pass it either.
if(ASCRUN_NPU_ARCH AND NOT CMAKE_ASC_FLAGS MATCHES "--npu-arch")
    add_compile_options("$<$<COMPILE_LANGUAGE:ASC>:--npu-arch=${ASCRUN_NPU_ARCH}>")
endif()

# Not CMAKE_ASC_COMPILER_LAUNCHER, which only the modules of 9.1 read.
if(ASCRUN_COMPILE_LAUNCHER)
    set_property(GLOBAL PROPERTY RULE_LAUNCH_COMPILE "bash \"${ASCRUN_COMPILE_LAUNCHER}\"")
endif()

# For targets that the project writes outside the build folder, where all of its cases would share one file.
if(ASCRUN_KEEP_INSIDE AND NOT COMMAND ascrun_keep_inside)
    function(ascrun_keep_inside)
        string(TOUPPER "${CMAKE_BUILD_TYPE}" type)
        foreach(target IN LISTS ASCRUN_KEEP_INSIDE)
            if(NOT TARGET ${target})  # it is another mode's
                continue()
            endif()
            foreach(kind RUNTIME LIBRARY ARCHIVE)
                set_target_properties(${target} PROPERTIES
                    ${kind}_OUTPUT_DIRECTORY "${CMAKE_BINARY_DIR}/_out"
                    ${kind}_OUTPUT_DIRECTORY_${type} "${CMAKE_BINARY_DIR}/_out")
            endforeach()
        endforeach()
    endfunction()
    cmake_language(DEFER DIRECTORY "${CMAKE_SOURCE_DIR}" CALL ascrun_keep_inside)
endif()
