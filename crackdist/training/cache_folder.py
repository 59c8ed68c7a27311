"""Where a machine keeps a run's decoded photos. Removing them imports nothing heavy."""

import getpass
import os
import shutil
import tempfile
from pathlib import Path

from crackdist.errors import CrackdistError
from crackdist.hashing import short_hash
from crackdist.storage import Location


def make_cache(owner: Location) -> Path:
    folder = _path(owner)
    folder.mkdir(mode=0o700, exist_ok=True)
    if hasattr(os, "getuid") and folder.lstat().st_uid != os.getuid():
        raise CrackdistError(
            f"{folder} belongs to another user. Remove it, or set TMPDIR to your own folder."
        )
    return folder


def remove_cache(owner: Location) -> None:
    shutil.rmtree(_path(owner), ignore_errors=True)


def _path(owner: Location) -> Path:
    """Named after the run's folder, so that a rerun finds, and in the end removes, a killed run's."""
    user = os.getuid() if hasattr(os, "getuid") else getpass.getuser()
    key = short_hash(f"{user} {owner}", 16)
    return Path(tempfile.gettempdir(), f"crackdist-photos-{key}")
