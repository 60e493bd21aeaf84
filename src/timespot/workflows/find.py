"""One video, one sentence."""

import os
from pathlib import Path

from timespot.common.errors import TimespotError
from timespot.common.files import PathLike
from timespot.common.progress import Progress, silent
from timespot.encoders.hub import canonical
from timespot.encoders.spec import DEFAULT_ENCODER
from timespot.grounders.models import ZERO_SHOT, Model, grounder_for, load_model
from timespot.library.library import Library, check_request
from timespot.media.probe import inspect
from timespot.timeline.spans import Moment


def find(
    video: PathLike,
    sentence: str,
    *,
    top: int = 5,
    model: PathLike | Model = ZERO_SHOT,
    library: PathLike | Library | None = None,
    encoder: str | None = None,
    plot: PathLike | None = None,
    progress: Progress = silent,
) -> list[Moment]:
    """The moments of a video that fit the sentence, best first. It is indexed first, so a second question is quick.

    `plot` names a picture to draw: the score over time, and the first moments' thumbnails.
    """
    sentence, path, loaded = check_request(sentence, top), Path(os.path.realpath(video)), load_model(model)
    if path.is_dir():
        raise TimespotError(f"{video} is a folder. Run timespot index on it, then timespot search.")
    opened = library if isinstance(library, Library) else Library(library)
    encoder = canonical(encoder) if encoder else opened.encoder or loaded.encoder or DEFAULT_ENCODER
    grounder_for(loaded, encoder, None, f"the library {opened.path}")  # refuse before the long wait
    inspect(path)  # a bad file is an error here, where `index` would only warn of it
    if failed := opened.index(path, encoder=encoder, progress=progress).failed:
        raise TimespotError(failed[str(path)])
    (entry,) = opened._named(opened._folder.ready(), path)
    moments = [moment for _, moment in opened._search(sentence, [entry], top, loaded)]
    if plot is not None:
        from timespot.workflows.plot import plot_moments

        plot_moments(path, sentence, opened._curve(sentence, entry, loaded), moments, Path(plot))
    return moments
