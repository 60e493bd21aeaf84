"""What a file or folder is, going by its name: footage, or something to pass over, and why."""

import os
import re
from fnmatch import fnmatchcase
from pathlib import Path

VIDEO_SUFFIXES = frozenset(
    """.360 .3g2 .3gp .asf .avi .dav .divx .dv .f4v .flv .insv .m2t .m2ts .m4v .mkv .mod .mov .mp4 .mpe .mpeg .mpg
    .mts .mxf .ogv .osv .qt .rm .rmvb .tod .ts .vob .vro .webm .wmv .wtv""".split()
)
SOUND_SUFFIXES = frozenset(".aac .aif .aiff .amr .caf .flac .m4a .m4b .mka .mp3 .oga .ogg .opus .wav .wma".split())
SUBTITLE_SUFFIXES = frozenset(".ass .dfxp .sami .sbv .smi .srt .ssa .sub .ttml .vtt".split())

SIDECAR, HIDDEN = "a camera's proxy or thumbnail", "hidden"
UNKNOWN = "not named as a video is"
_SIDECARS = ".lrv .lrf .thm"
_OTHER_FILES = {
    SIDECAR: _SIDECARS,
    "a photo": ".arw .avif .bmp .cr2 .cr3 .dng .gif .gpr .heic .heif .insp .jpeg .jpg .nef .png .raf .tif .tiff .webp",
    "sound alone, which is indexed only with speech and in a full pass": " ".join(SOUND_SUFFIXES),
    "subtitles of no video here; beside a link to one, they do not count": " ".join(SUBTITLE_SUFFIXES),
    "camera raw, which cannot be decoded; export it as MP4 or MOV": ".ari .braw .crm .nev .r3d",
    "video without a container; put it in one, such as MP4": ".264 .265 .h264 .h265 .hevc .m2v .mjpeg .mjpg",
    "an archive; unpack it": ".7z .dmg .gz .iso .rar .tar .tgz .zip",
    "still being copied or downloaded": ".crdownload .download .filepart .part .partial .tmp",
}
_WHY_NOT = {suffix: reason for reason, suffixes in _OTHER_FILES.items() for suffix in suffixes.split()}

_OTHER_FOLDERS = {
    "a folder of deleted files": (
        *("#recycle", "@recycle", "$recycle.bin", "recycler", "recycled", "recycle bin", "trashbox"),
        *("network trash folder", "lost+found", "lost.dir", "found.[0-9][0-9][0-9]"),
    ),
    "a folder of snapshots": ("#snapshot", "@recently-snapshot", "~snapshot", "backups.backupdb"),
    "a system's folder": (
        *("@eadir", "@tmp", "@sharebin", "@synoresource", "@transcode", "@__thumb"),
        *("system volume information", "temporary items", "__macosx"),
    ),
    "a folder of proxies or previews": (
        *("m4root/sub", "xdroot/sub", "thmbnl", "plex versions", "*.lrdata", "*.photoslibrary/resources"),
        *("adobe premiere pro * previews", "media cache files", "cacheclip", "optimizedmedia", "proxymedia"),
        *("render files", "transcoded media", "imovie thumbnails"),
    ),
}
"""Patterns in lower case, for a folder's name or for its parent's and its own."""
_OWN_MARKS = "catalogue.sqlite", "timespot-features.json"
_OWN_FOLDERS = "features", "models", "replaced", "search", "tags", "tracks", "unfinished"


def why_not_file(name: str, sounds: bool) -> str | None:
    """None for footage, which with `sounds` includes recordings of sound."""
    suffix = Path(name).suffix.lower()
    if name.startswith("."):
        return "in iCloud, and not downloaded" if suffix == ".icloud" else HIDDEN
    if suffix in VIDEO_SUFFIXES or (sounds and suffix in SOUND_SUFFIXES):
        return None
    return _WHY_NOT.get(suffix, UNKNOWN)


def why_not_folder(folder: Path) -> str | None:
    """None for one that may hold footage. That may lie beside a library's own folders, so only those are left out."""
    if folder.name in _OWN_FOLDERS and any(os.path.exists(folder.parent / mark) for mark in _OWN_MARKS):
        return "timespot's own"
    name, with_parent = folder.name.lower(), f"{folder.parent.name}/{folder.name}".lower()
    for reason, patterns in _OTHER_FOLDERS.items():
        if any(fnmatchcase(with_parent if "/" in pattern else name, pattern) for pattern in patterns):
            return reason
    return HIDDEN if name.startswith(".") else None


def is_sidecar(path: Path) -> bool:
    """Whether it is no video even if someone names it, as a shell's `*` does."""
    return path.suffix.lower() in _SIDECARS.split() or path.name.startswith("._")


def proxy_names(video: Path) -> list[str]:
    """DJI and older GoPros keep the name. Newer GoPros pair GH010041.MP4 or GX010041.MP4 with GL010041.LRV."""
    stems = video.stem, re.sub(r"^G[HX]", "GL", re.sub(r"^g[hx]", "gl", video.stem))
    return [stem + suffix for stem in stems for suffix in (".LRV", ".lrv", ".LRF", ".lrf")]
