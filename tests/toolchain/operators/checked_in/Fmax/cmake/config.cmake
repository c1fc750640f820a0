message(FATAL_ERROR "This stands for a file that only works with CANN 7.")
