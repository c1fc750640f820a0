"""What msopgen, host-libraries and the build of an operator run."""

import sys

from ascrun_ops.cli import main

if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
