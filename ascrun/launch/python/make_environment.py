"""Makes a virtual environment that sees all that this Python has, behind what is installed into it later.

It is started by its path in the user's Python, which may be as old as 3.7, and imports nothing of ascrun. Its arguments
are the new folder, `pip` or `no-pip`, and the user's site folders.
"""

from __future__ import annotations

import glob
import os
import sys
import venv


def make(folder: str, with_pip: bool, site_folders: list[str]) -> None:
    venv.create(folder, symlinks=True, with_pip=with_pip)
    # --system-site-packages would skip a virtual environment of the user's. addsitedir also follows their .pth files.
    (own,) = glob.glob(os.path.join(glob.escape(folder), "lib", "*", "site-packages"))
    with open(os.path.join(own, "ascrun-user.pth"), "w") as hook:
        hook.writelines(f"import site; site.addsitedir({path!a})\n" for path in site_folders)
    # pip reads this from the environment that runs it. A link, since it may hold a password.
    os.symlink(os.path.join(sys.prefix, "pip.conf"), os.path.join(folder, "pip.conf"))


if __name__ == "__main__":
    make(sys.argv[1], sys.argv[2] == "pip", sys.argv[3:])
