"""Build folders and CMake."""
