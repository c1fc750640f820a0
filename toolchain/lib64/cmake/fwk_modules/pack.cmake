# CPack runs this once it has staged the package's files.

execute_process(COMMAND "${CPACK_ASC_TOOL}" pack "${CPACK_TEMPORARY_DIRECTORY}"
                        "${CPACK_PACKAGE_DIRECTORY}/${CPACK_PACKAGE_FILE_NAME}"
                RESULT_VARIABLE status)
if(NOT status EQUAL 0)
    message(FATAL_ERROR "ASC: packing ${CPACK_PACKAGE_FILE_NAME} failed; see above.")
endif()
message(STATUS "Packed ${CPACK_PACKAGE_DIRECTORY}/${CPACK_PACKAGE_FILE_NAME}")

# The package is in its place already, so CPack has none to copy.
set(CPACK_EXTERNAL_BUILT_PACKAGES "")
