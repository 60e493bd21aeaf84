"""Very short videos, and where a library finds their colour."""

from support.videos import scenes_video


def clip(path, colour, before=2):
    return str(scenes_video(path, [("grey", before), (colour, 3), ("grey", 3)]))


def hits(library, sentence, **options):
    return [(m.video, m.start, m.missing) for m in library.search(sentence, **options) if m.match]
