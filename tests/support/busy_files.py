"""Windows' rule, on Linux: a file that is open or mapped is not deleted, renamed or replaced, and nor is its folder."""

import errno
import os
from contextlib import suppress
from pathlib import Path


def in_use():
    """The files that this process has open or mapped."""
    files = {os.fsdecode(line.split(maxsplit=5)[-1]) for line in Path("/proc/self/maps").read_bytes().splitlines()}
    for descriptor in Path("/proc/self/fd").iterdir():
        with suppress(OSError):
            if descriptor.is_file():
                files.add(str(descriptor.readlink()))
    return files


def refuse_busy_files(patch):
    """Returns a list to which each refusal is added, so that one that is swallowed shows too."""
    refused = []

    def guarded(function):
        def call(*paths, **options):
            folder = f"/proc/self/fd/{options['dir_fd']}" if options.get("dir_fd") else ""
            for path in (os.path.realpath(Path(folder, path)) for path in paths):
                is_lock = path.endswith(".lock") or "/.run-" in path  # filelock orders this otherwise on Windows
                if not is_lock and any(f"{file}/".startswith(f"{path}/") for file in in_use()):
                    refused.append(path)
                    raise PermissionError(errno.EACCES, "It is being used by another process", path)
            return function(*paths, **options)

        return call

    for name in ("remove", "unlink", "rename", "replace"):
        patch.setattr(os, name, guarded(getattr(os, name)))
    return refused
