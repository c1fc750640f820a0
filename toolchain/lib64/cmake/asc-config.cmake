# find_package(ASC) for ascrun's bundled toolchain: makes the ASC language available to project(), and defines the
# functions of an operator project.

list(APPEND CMAKE_MODULE_PATH "${CMAKE_CURRENT_LIST_DIR}/asc_modules")

include("${CMAKE_CURRENT_LIST_DIR}/fwk_modules/operator_setup.cmake")
include("${CMAKE_CURRENT_LIST_DIR}/fwk_modules/operator_functions.cmake")

function(ascendc_compile_definitions target scope)
    target_compile_definitions(${target} ${scope} ${ARGN})
endfunction()
