"""What each release stored. Never regenerate `tests/released`; a new release may add a folder beside the old ones."""

import json
import shutil
from pathlib import Path

RELEASED = Path(__file__).parents[1] / "released"
"""The folder "1" is from version 0.1.0, and later ones are named after their version."""


def copy_of(release, folder, encoder):
    """Pointed at this run's test encoder."""
    copy = shutil.copytree(RELEASED / release, folder / "stored")
    for file in copy.rglob("*.json"):
        file.write_text(file.read_text().replace('"ENCODER"', json.dumps(encoder)))
    return copy


def files_in(folder):
    """Each one's bytes, but for locks."""
    files = (path for path in folder.rglob("*") if path.is_file() and path.name != ".lock")
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in files}


def set_writable(folder, writable):
    for path in (folder, *folder.rglob("*")):
        path.chmod((0o555 if path.is_dir() else 0o444) | (0o200 * writable))
