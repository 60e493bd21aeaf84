"""Pretrained models by id or folder. One that is on this machine costs no request."""

import errno
import json
import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from functools import cache
from pathlib import Path
from typing import Any

from timespot.core.errors import TimespotError, require
from timespot.core.progress import Progress, preparing, silent

_SMALL_FILES = ".json", "vocab.txt", "merges.txt", ".model"  # by the ends of their names
_TOKENIZERS = "tokenizer.json", "vocab.json", "vocab.txt", ".model"
_WEIGHTS = [
    rf"{stem}{shard}\.{suffix}"
    for stem, suffix in (("model", "safetensors"), ("pytorch_model", "bin"))
    for shard in ("()", r"-\d+-of-(\d+)")
]
"""In order of preference. The group is the number of shards."""


def weight_files(files: Sequence[str]) -> list[str]:
    """The one whole copy of the weights that transformers would load, if these names hold one."""
    for pattern in _WEIGHTS:
        found = [match for file in sorted(files) if (match := re.fullmatch(pattern, file))]
        if found and len(found) == int(found[0][1] or 1):
            return [match.string for match in found]
    return []


@cache
def model_folder(name: str) -> Path:
    """The model's files. A download that stopped is taken up again."""
    if Path(name).is_dir():
        return Path(name)
    if Path(name).is_absolute() or name.startswith("."):
        raise TimespotError(f"The model folder {name} does not exist.", kind="no-model", model=name)
    if (config := _cached(name, "config.json")) and _is_whole(config.parent):
        return config.parent
    import huggingface_hub as hub

    files = _offered(name)
    if not (weights := weight_files(files)):
        raise TimespotError(f"{name} holds no PyTorch or safetensors weights.", kind="no-model", model=name)
    with _downloading(name), preparing(label := f"Downloading {name} from huggingface.co") as progress:
        small = hub.snapshot_download(name, allow_patterns=_small(files), tqdm_class=_hub_bar(progress, None))
        folder = Path(str(small))
        # The weights come last, so that they mark completion, and from the same commit.
        hub.snapshot_download(name, revision=folder.name, allow_patterns=weights, tqdm_class=_hub_bar(progress, label))
    return folder


def model_file(name: str, file: str) -> Path:
    """One file of a model."""
    if Path(name).is_absolute() or Path(name).is_dir():
        if not Path(name, file).is_file():
            raise TimespotError(f"The model folder {name} has no {file}.", kind="no-model", model=name)
        return Path(name, file)
    if cached := _cached(name, file):
        return cached
    import huggingface_hub as hub

    if file not in _offered(name):
        raise TimespotError(f"{name} has no {file}.", kind="no-model", model=name)
    with _downloading(name), preparing(label := f"Downloading {file} of {name} from huggingface.co") as progress:
        return Path(hub.hf_hub_download(name, file, tqdm_class=_hub_bar(progress, label)))


def _small(files: Iterable[str]) -> list[str]:
    return [file for file in files if file.endswith(_SMALL_FILES) and "/" not in file]


def _is_whole(snapshot: Path) -> bool:
    """Another program may have fetched the weights first. The hub's client keeps a list of what a commit holds."""
    held, listed = {file.name for file in snapshot.iterdir() if file.is_file()}, []
    with suppress(OSError, ValueError, KeyError):
        listed = json.loads((snapshot.parents[1] / "trees" / f"{snapshot.name}.json").read_bytes())["files"]
    has_the_rest = held.issuperset(_small(listed)) if listed else any(file.endswith(_TOKENIZERS) for file in held)
    return has_the_rest and bool(weight_files(list(held)))


def _offered(name: str) -> list[str]:
    """A model's files on the hub. Without a network this fails, before any download has been announced."""
    import huggingface_hub as hub

    with _downloading(name):
        hub.model_info(name, revision="main", timeout=hub.constants.HF_HUB_ETAG_TIMEOUT)  # the listing has no timeout
        return hub.list_repo_files(name)


@contextmanager
def _downloading(name: str) -> Iterator[None]:
    from huggingface_hub import constants, errors

    try:
        yield
    except (errors.RepositoryNotFoundError, errors.HFValidationError) as error:
        cause = f"{name} is neither a folder nor a model that huggingface.co offers you."
        raise TimespotError(cause, "Check the name, or sign in: hf auth login", kind="no-model", model=name) from error
    except Exception as error:  # the hub's errors share no base with its HTTP client's
        cause = f"The model {name} is not on this computer yet, and could not be downloaded from huggingface.co."
        remedy = "Connect to the internet and try again. It is needed only this once."
        if isinstance(error, OSError) and (error.filename or error.errno == errno.ENOSPC):
            cause = f"The model {name} cannot be saved in {constants.HF_HUB_CACHE}: {error.strerror}."
            remedy = "Make room there, or name another folder in HF_HOME."
        raise TimespotError(cause, remedy, kind="model-not-downloaded", model=name) from error


def _cached(name: str, file: str) -> Path | None:
    """By the cache's documented layout. The hub's own call imports an HTTP client: a tenth of a one-off search."""
    from huggingface_hub.constants import HF_HUB_CACHE

    model = Path(HF_HUB_CACHE, "--".join(["models", *name.split("/")]))
    with suppress(OSError, ValueError):
        path = model / "snapshots" / (model / "refs" / "main").read_text("utf-8") / file
        return path if path.is_file() else None
    return None


def _hub_bar(progress: Progress, label: str | None) -> Any:
    """A class for the hub's bars that draws nothing and, given a label, passes their bytes on to `progress`.

    None, which leaves the hub its own bars, if nobody shows that progress.
    """
    if progress is silent:
        return None
    from huggingface_hub.utils import tqdm

    counting_bytes: list[Any] = []  # the hub may keep one bar for bytes received and one for bytes written

    class Bar(tqdm):
        def __init__(self, *arguments: Any, **options: Any) -> None:
            super().__init__(*arguments, **options | {"disable": True})
            if options.get("unit") == "B":
                counting_bytes.append(self)

        def update(self, n: float | None = 1) -> None:
            self.n += n or 0
            if label and (total := min((bar.total for bar in counting_bytes if bar.total), default=0)):
                progress(label, min(max(bar.n for bar in counting_bytes), total), total)

    return Bar


def load(kind: str, name: str, **options: Any) -> Any:
    """`transformers.<kind>.from_pretrained`, from local files and without its chatter."""
    transformers = require("transformers", "train")
    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()
    try:
        return getattr(transformers, kind).from_pretrained(model_folder(name), local_files_only=True, **options)
    except TimespotError:
        raise
    except Exception as error:  # a damaged model fails in any of several libraries
        raise TimespotError(f"The model {name} cannot be loaded: {str(error).splitlines()[0]}") from error
