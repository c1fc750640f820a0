"""What bin/bisheng runs. Starting a script puts its folder, and so the package beside it, on the import path."""

import sys

from ascrun_bisheng.driver import main

if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
