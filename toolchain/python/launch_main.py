"""What the CMake files of a kernel launch project run."""

import sys

from ascrun_launch.cli import main

if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
