"""What tests do differently on Linux, macOS and Windows. A test is skipped only where the system cannot do it."""

import os
import sys
import time
from contextlib import contextmanager
from importlib.util import find_spec

import platformdirs
import psutil
import pytest

WINDOWS = sys.platform == "win32"
SPAWN = "TIMESPOT_TEST_SPAWN"
"""The environment variable by which `pytest --spawn` reaches other processes."""
KILLED = 9 if WINDOWS else -9
"""The exit status after `die`."""
CAN_LIMIT_FILE_SIZE = not WINDOWS

_IS_ROOT = hasattr(os, "geteuid") and os.geteuid() == 0
AS_ORDINARY_USER = ["setpriv", "--bounding-set=-dac_override"] if _IS_ROOT else []
"""Goes before a command, since root may write anywhere."""

needs_read_only_folders = pytest.mark.skipif(
    WINDOWS or (_IS_ROOT and sys.platform != "linux"), reason="chmod does not keep this user out of a folder"
)
needs_terminal = pytest.mark.skipif(WINDOWS, reason="Windows has no openpty")
needs_any_file_name = pytest.mark.skipif(WINDOWS, reason='Windows allows no line break or <>:"|?* in a name')


def start_method():
    """For `multiprocessing`. macOS's own libraries do not survive a fork."""
    return "forkserver" if sys.platform == "linux" and not os.environ.get(SPAWN) else "spawn"


def die():
    """Ends this process with no cleanup: by SIGKILL, or on Windows by TerminateProcess."""
    os.kill(os.getpid(), 9)


def limit_open_files(count):
    """For this process and its children. Windows has no such limit."""
    if not WINDOWS:
        import resource

        soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
        resource.setrlimit(resource.RLIMIT_NOFILE, (min(count, soft) if soft > 0 else count, hard))


def limit_file_size(size):
    import resource

    resource.setrlimit(resource.RLIMIT_FSIZE, (size, size))


def move_cache(patch, folder):
    """Has timespot, in this process and its children, keep its cache under a folder."""
    patch.setenv("XDG_CACHE_HOME", str(folder))
    patch.setenv("WIN_PD_OVERRIDE_LOCAL_APPDATA", str(folder))
    if not platformdirs.user_cache_path("timespot").is_relative_to(folder):
        pytest.exit("The tests would write in your own cache. Upgrade platformdirs.")


def move_home(patch, folder):
    patch.setenv("HOME", str(folder))
    patch.setenv("USERPROFILE", str(folder))


def is_alive(process):
    """In a container, nothing may collect a process whose parent was killed."""
    try:
        return process.status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


def symlink(link, target):
    """Skips the test on a Windows without Developer Mode, where a user may not make one."""
    try:
        link.symlink_to(target, target_is_directory=target.is_dir())
    except OSError:
        if not WINDOWS:
            raise
        pytest.skip("this user may not make symbolic links")


def set_time_zone(zone):
    """From a POSIX rule such as "CET-1". Call it inside `time_zone`, which undoes it."""
    if hasattr(time, "tzset"):
        os.environ["TZ"] = zone
        time.tzset()
    elif zone != "UTC" or time.timezone or time.daylight:
        pytest.skip("a process on Windows cannot change its time zone")


@contextmanager
def time_zone(zone):
    before = os.environ.get("TZ")
    set_time_zone(zone)
    try:
        yield
    finally:
        os.environ.pop("TZ", None)
        os.environ.update({} if before is None else {"TZ": before})
        if hasattr(time, "tzset"):
            time.tzset()


def opentimelineio():
    """The module. From Python 3.14, for which it has no wheel, a test that needs it is skipped without it."""
    if sys.version_info >= (3, 14) and not find_spec("opentimelineio"):
        pytest.skip("OpenTimelineIO is not installed", allow_module_level=True)
    import opentimelineio

    return opentimelineio
