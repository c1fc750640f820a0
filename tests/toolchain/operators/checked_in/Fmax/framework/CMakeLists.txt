message(FATAL_ERROR "This stands for a plugin.")
