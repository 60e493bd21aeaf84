"""One video, one sentence."""

import os
from pathlib import Path

from timespot.common.errors import TimespotError
from timespot.common.files import PathLike
from timespot.common.progress import Progress, silent
from timespot.encoders.hub import canonical
from timespot.encoders.spec import DEFAULT_ENCODER
from timespot.grounders.models import ZERO_SHOT, Model, grounder_for, load_model
from timespot.library import Library
from timespot.media.probe import inspect
from timespot.search.parse import check_request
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
    """Find a sentence's moments in one video. It is indexed first, so a second question is quick.

    Args:
        video: The file.
        sentence: A description or a question.
        top: How many moments to give at most.
        model: "zero-shot", a folder that `train` or `teach` wrote, or a loaded model.
        library: Where the video's features are kept. By default the user's own library.
        encoder: A model id or folder. By default the library's, the model's, or SigLIP 2.
        plot: A picture to draw: the score over time, and the first moments' thumbnails.
        progress: Called with what is being done, how much is done, and the total.

    Returns:
        At least one moment, best first.

    Example:
        >>> best = timespot.find("footage/day one.mp4", "a red mug")[0]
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
    moments = opened.search(sentence, video=path, top=top, model=loaded)
    if plot is not None:
        from timespot.exporting.plot import plot_moments

        plot_moments(path, sentence, opened.curve(sentence, path, model=loaded), moments, Path(plot))
    return moments
