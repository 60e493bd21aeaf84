"""Telling a file that has been moved or deleted from one whose drive is unplugged."""

import os
import re
from pathlib import Path

_MOUNT_POINT = re.compile(r"(/Volumes|/mnt|(/run)?/media(/[^/]+)?)/[^/]+")
"""Where macOS and Linux put cards, drives and shares."""


def is_on_absent_drive(path: Path) -> bool:
    if not os.path.exists(path.anchor):  # on Windows, a letter or a share
        return True
    points = [folder for folder in path.parents if _MOUNT_POINT.fullmatch(folder.as_posix())]
    return bool(points) and not any(map(os.path.ismount, points))
