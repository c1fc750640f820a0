# Run after project(). Options reach every target this way, also in a project that sets CMAKE_<LANG>_FLAGS itself.
if(ASCRUN_OWN_PROJECT_INCLUDE)
    include("${ASCRUN_OWN_PROJECT_INCLUDE}")
endif()

foreach(_ascrun_flag IN LISTS ASCRUN_KERNEL_FLAGS)
    add_compile_options("$<$<COMPILE_LANGUAGE:ASC>:${_ascrun_flag}>")
endforeach()
foreach(_ascrun_flag IN LISTS ASCRUN_HOST_FLAGS)
    add_compile_options("$<$<OR:$<COMPILE_LANGUAGE:C>,$<COMPILE_LANGUAGE:CXX>>:${_ascrun_flag}>")
endforeach()
add_link_options(${ASCRUN_LINK_FLAGS})

# ascendc_library() compiles in sub-builds, which take their options from a property of <name>_interface.
function(_ascrun_flag_sub_builds folder)
    get_directory_property(targets DIRECTORY "${folder}" BUILDSYSTEM_TARGETS)
    list(FILTER targets INCLUDE REGEX "_interface$")
    foreach(target IN LISTS targets)
        set_property(TARGET ${target} APPEND PROPERTY OPTIONS ${ASCRUN_KERNEL_FLAGS})
    endforeach()
    get_directory_property(folders DIRECTORY "${folder}" SUBDIRECTORIES)
    foreach(below IN LISTS folders)
        _ascrun_flag_sub_builds("${below}")
    endforeach()
endfunction()

if(CMAKE_VERSION VERSION_GREATER_EQUAL 3.19 AND CMAKE_CURRENT_SOURCE_DIR STREQUAL CMAKE_SOURCE_DIR)
    cmake_language(DEFER CALL _ascrun_flag_sub_builds "${CMAKE_SOURCE_DIR}")
endif()
