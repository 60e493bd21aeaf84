import os

from timespot.media.discovery.identity import is_on_absent_drive

__all__ = ["is_on_absent_drive", "os"]
