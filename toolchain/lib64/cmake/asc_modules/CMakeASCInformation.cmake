# The build rules of the ASC language. CMake reads this file on every configure.

include("${CMAKE_CURRENT_LIST_DIR}/ASCRunMode.cmake")

set(CMAKE_ASC_FLAGS_INIT "$ENV{ASCFLAGS} ${CMAKE_ASC_FLAGS_INIT}")
string(APPEND CMAKE_ASC_FLAGS_DEBUG_INIT " -O0 -g")
string(APPEND CMAKE_ASC_FLAGS_RELEASE_INIT " -O3 -DNDEBUG")
string(APPEND CMAKE_ASC_FLAGS_RELWITHDEBINFO_INIT " -O2 -g -DNDEBUG")
string(APPEND CMAKE_ASC_FLAGS_MINSIZEREL_INIT " -Os -DNDEBUG")
include(CMakeCommonLanguageInclude)
cmake_initialize_per_config_variable(CMAKE_ASC_FLAGS "Flags used by the ASC compiler")

set(CMAKE_INCLUDE_FLAG_ASC "-I")
set(CMAKE_INCLUDE_SYSTEM_FLAG_ASC "-isystem ")
set(CMAKE_ASC_COMPILE_OPTIONS_PIC "-fPIC")
set(CMAKE_ASC_COMPILE_OPTIONS_PIE "-fPIE")
set(CMAKE_ASC_COMPILE_OPTIONS_VISIBILITY "-fvisibility=")
set(CMAKE_ASC_LINKER_WRAPPER_FLAG "-Wl,")
set(CMAKE_ASC_LINKER_WRAPPER_FLAG_SEP ",")
set(CMAKE_SHARED_LIBRARY_ASC_FLAGS "-fPIC")
set(CMAKE_SHARED_LIBRARY_SONAME_ASC_FLAG "-Wl,-soname,")
set(CMAKE_EXE_EXPORTS_ASC_FLAG "-Wl,--export-dynamic")
foreach(_asc_kind EXECUTABLE SHARED_LIBRARY)
    set(CMAKE_${_asc_kind}_RUNTIME_ASC_FLAG "-Wl,-rpath,")
    set(CMAKE_${_asc_kind}_RUNTIME_ASC_FLAG_SEP ":")
    set(CMAKE_${_asc_kind}_RPATH_LINK_ASC_FLAG "-Wl,-rpath-link,")
endforeach()

set(_asc_old_depfile "")
if(CMAKE_VERSION VERSION_GREATER_EQUAL 3.20)
    set(CMAKE_DEPFILE_FLAGS_ASC "-MD -MT <DEP_TARGET> -MF <DEP_FILE>")
    set(CMAKE_ASC_DEPFILE_FORMAT gcc)
    set(CMAKE_ASC_DEPENDS_USE_COMPILER TRUE)
elseif(CMAKE_GENERATOR MATCHES "Ninja")
    set(CMAKE_DEPFILE_FLAGS_ASC "-MD -MT <OBJECT> -MF <DEPFILE>")
else()
    # These Makefiles read no depfile, so a step before every target deletes the objects that are out of date.
    set(_asc_old_depfile "-MD -MF <OBJECT>.asc-deps")
    if(NOT TARGET asc_remove_stale)
        add_custom_target(asc_remove_stale
                          COMMAND "${CMAKE_ASC_COMPILER}" --remove-stale "${CMAKE_BINARY_DIR}" VERBATIM)
        add_library(ASC::up_to_date INTERFACE IMPORTED GLOBAL)
        add_dependencies(ASC::up_to_date asc_remove_stale)
    endif()
    link_libraries("$<BUILD_INTERFACE:ASC::up_to_date>")
endif()

# CMake applies launchers only to the languages it knows.
foreach(_asc_step COMPILER LINKER)
    set(_asc_${_asc_step}_launcher "")
    foreach(_asc_word IN LISTS CMAKE_ASC_${_asc_step}_LAUNCHER)
        string(APPEND _asc_${_asc_step}_launcher "\"${_asc_word}\" ")
    endforeach()
endforeach()

set(_asc_standard 17)
if(CMAKE_ASC_STANDARD)
    set(_asc_standard "${CMAKE_ASC_STANDARD}")
endif()

string(APPEND CMAKE_ASC_FLAGS " --npu-arch=${_asc_arch}")
if(CMAKE_ASC_RUN_MODE STREQUAL "cpu")
    string(APPEND CMAKE_ASC_FLAGS " -g --run-mode=cpu")
endif()
set(_asc_link "${_asc_LINKER_launcher}<CMAKE_ASC_COMPILER> --run-mode=${CMAKE_ASC_RUN_MODE}")

set(CMAKE_ASC_COMPILE_OBJECT "${_asc_COMPILER_launcher}<CMAKE_ASC_COMPILER> <DEFINES> <INCLUDES> \
-std=c++${_asc_standard} <FLAGS> ${_asc_old_depfile} -o <OBJECT> -c --asc-aicore-lang <SOURCE>")
set(CMAKE_ASC_LINK_EXECUTABLE
    "${_asc_link} <FLAGS> <CMAKE_ASC_LINK_FLAGS> <LINK_FLAGS> <OBJECTS> -o <TARGET> <LINK_LIBRARIES>")
set(CMAKE_ASC_CREATE_SHARED_LIBRARY "${_asc_link} -shared <LANGUAGE_COMPILE_FLAGS> <LINK_FLAGS> \
<SONAME_FLAG><TARGET_SONAME> -o <TARGET> <OBJECTS> <LINK_LIBRARIES>")
set(CMAKE_ASC_CREATE_SHARED_MODULE "${CMAKE_ASC_CREATE_SHARED_LIBRARY}")
set(CMAKE_ASC_ARCHIVE_CREATE "<CMAKE_AR> qc <TARGET> <LINK_FLAGS> <OBJECTS>")
set(CMAKE_ASC_ARCHIVE_APPEND "<CMAKE_AR> q <TARGET> <LINK_FLAGS> <OBJECTS>")
set(CMAKE_ASC_ARCHIVE_FINISH "<CMAKE_RANLIB> <TARGET>")

set(CMAKE_ASC_INFORMATION_LOADED 1)
