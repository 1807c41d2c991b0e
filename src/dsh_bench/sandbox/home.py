"""What a trial's otherwise empty home holds, so that ordinary tools work in it."""

import glob
import os
from pathlib import Path

_GIT_IDENTITY = b"[user]\n\tname = dsh-bench\n\temail = dsh-bench@localhost\n"
_USER_SITES = {".local/lib": "python*/site-packages", "Library/Python": "*/lib/python/site-packages"}


def furnish_home(home: str) -> None:
    """A git identity, and a way to the packages of `pip install --user` that leaves the trial free to add its own."""
    with open(os.path.join(home, ".gitconfig"), "wb", buffering=0) as file:
        file.write(_GIT_IDENTITY)
    for base, pattern in _USER_SITES.items():
        real = os.path.expanduser(f"~/{base}")
        for site in glob.glob(pattern, root_dir=real) if os.path.isdir(real) else ():
            folder = Path(home, base, site)
            folder.mkdir(parents=True)
            (folder / "user.pth").write_text(f"import site; site.addsitedir({os.path.join(real, site)!a})\n")
