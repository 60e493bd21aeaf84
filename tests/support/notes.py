"""Files of notes, and videos for them to be about."""

from support.videos import flat, write_video
from timespot.media.discovery.identity import Stamp, fingerprint
from timespot.notes.attach import placed_notes
from timespot.notes.files import read_notes
from timespot.store.catalogue import Entry


def saved(path, text, encoding="utf-8"):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(text.encode(encoding))
    return path


def read(folder, name, text, encoding="utf-8"):
    """Each note's times and text."""
    found = read_notes(saved(folder / name, text, encoding))
    return [(n.start, n.text) if n.end is None else (n.start, n.end, n.text) for n in found]


def entry(path, duration=20.0):
    if not path.exists():
        saved(path, str(path))
    return Entry(0, str(path), fingerprint(path), duration, *Stamp.of(path), ready=True)


def filmed(folder, fps=25, timecode=None, duration=20.0):
    """Only its rate and its timecode are read from the file, so it need not be as long as its entry says."""

    def tag(_, stream):
        stream.metadata.update({"timecode": timecode} if timecode else {})

    return entry(write_video(folder / "walk.mov", [flat(0)] * 10, fps=fps, tweak=tag), duration)


def times_of(file, video, **options):
    return [(round(n.start, 3), n.end and round(n.end, 3), n.text) for n in placed_notes(file, [video], **options)]
