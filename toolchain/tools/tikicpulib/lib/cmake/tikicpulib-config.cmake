# find_package(tikicpulib) for ascrun's bundled toolchain: the target tikicpulib::<SOC>, for cpu mode.

include("${CMAKE_CURRENT_LIST_DIR}/../../../../lib64/cmake/launch_modules/launch_setup.cmake")

foreach(_asc_soc IN LISTS _asc_socs)
    string(REPLACE "," ";" _asc_macros "${_asc_soc}")
    list(POP_FRONT _asc_macros _asc_name _asc_arch)
    if(NOT TARGET tikicpulib::${_asc_name})
        add_library(tikicpulib::${_asc_name} INTERFACE IMPORTED GLOBAL)
        list(APPEND _asc_macros _GLIBCXX_USE_CXX11_ABI=0 __CCE_KT_TEST__=1 ASCENDC_CPU_DEBUG=1 ASCRUN_TIKICPULIB)
        set_target_properties(tikicpulib::${_asc_name} PROPERTIES
            INTERFACE_COMPILE_DEFINITIONS "${_asc_macros}"
            INTERFACE_COMPILE_OPTIONS "$<$<COMPILE_LANGUAGE:CXX>:-std=c++17>"
            INTERFACE_LINK_LIBRARIES "ASC::install;ascrun_${_asc_arch};tikcpp_debug")
    endif()
endforeach()
