# find_package(ASC) for ascrun's bundled toolchain: makes the ASC language available to project().

get_filename_component(ASC_BUNDLED_HOME "${CMAKE_CURRENT_LIST_DIR}/../.." ABSOLUTE)
if(NOT "${CMAKE_CURRENT_LIST_DIR}/asc_modules" IN_LIST CMAKE_MODULE_PATH)
    list(APPEND CMAKE_MODULE_PATH "${CMAKE_CURRENT_LIST_DIR}/asc_modules")
endif()

# A project may find the package after project(), or from plain C++, and never name the language.
if(PROJECT_NAME)
    enable_language(ASC)
endif()
