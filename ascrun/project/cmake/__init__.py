"""What a CMake tree says, read from its text."""
