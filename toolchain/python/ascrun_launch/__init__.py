"""The steps of a build with tikicpulib or ascendc.cmake that are not compiles."""
