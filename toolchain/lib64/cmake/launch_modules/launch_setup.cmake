# What tikicpulib and ascendc.cmake share: the install, its SoCs, and a target with its headers and libraries.

get_filename_component(_asc_modules "${CMAKE_CURRENT_LIST_FILE}" REALPATH)
get_filename_component(_asc_modules "${_asc_modules}" DIRECTORY)
get_filename_component(_asc_toolchain "${_asc_modules}/../../.." ABSOLUTE)

if(NOT TARGET ASC::install)
    set(_asc_python python3)
    if(DEFINED ENV{ASCRUN_TOOLCHAIN_PYTHON})
        set(_asc_python "$ENV{ASCRUN_TOOLCHAIN_PYTHON}")
    endif()
    set(_asc_tool "${_asc_python}" -B "${_asc_toolchain}/python/launch_main.py")
    execute_process(COMMAND ${_asc_tool} prepare
                    RESULT_VARIABLE _asc_status OUTPUT_VARIABLE _asc_inputs OUTPUT_STRIP_TRAILING_WHITESPACE)
    if(NOT _asc_status EQUAL 0)
        message(FATAL_ERROR "ASC: ${_asc_python} could not prepare the build (${_asc_status}); see above.")
    endif()
    string(REPLACE "\n" ";" _asc_inputs "${_asc_inputs}")
    list(POP_FRONT _asc_inputs _asc_install _asc_socs)
    string(REPLACE " " ";" _asc_socs "${_asc_socs}")
    set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${_asc_inputs})

    add_library(ASC::install INTERFACE IMPORTED GLOBAL)
    set_target_properties(ASC::install PROPERTIES
        INTERFACE_COMPILE_DEFINITIONS ASCRUN_INSTALL
        INTERFACE_INCLUDE_DIRECTORIES "${_asc_toolchain}/include"
        INTERFACE_LINK_DIRECTORIES "${_asc_install}/lib64"
        INTERFACE_LINK_OPTIONS "SHELL:-Xlinker -rpath -Xlinker \"${_asc_install}/lib64\"")
    set_property(GLOBAL PROPERTY _ASC_INSTALL "${_asc_install}")
    # Each is NAME,ARCH,MACRO,MACRO...
    set_property(GLOBAL PROPERTY _ASC_SOCS ${_asc_socs})
    set_property(GLOBAL PROPERTY _ASC_LAUNCH_TOOL ${_asc_tool})
    set_property(GLOBAL PROPERTY _ASC_LAUNCHER "${_asc_modules}/compile-with-bisheng")
endif()

get_property(_asc_install GLOBAL PROPERTY _ASC_INSTALL)
get_property(_asc_socs GLOBAL PROPERTY _ASC_SOCS)
list(APPEND CMAKE_INSTALL_RPATH "${_asc_install}/lib64")

# g++ alone would do for most sources. But only bisheng names what needs real CANN, and refuses what the chip's
# compiler would.
if(NOT CMAKE_CXX_COMPILER_LAUNCHER MATCHES "compile-with-bisheng")
    list(PREPEND CMAKE_CXX_COMPILER_LAUNCHER "${_asc_modules}/compile-with-bisheng" --tikicpulib)
endif()
