"""Which judge is meant: the one that is named, or else the user's own. A library has no say in it."""

import os
from pathlib import Path
from typing import NamedTuple

import platformdirs

from timespot.core.errors import UsageError
from timespot.core.files import read_versioned, write_json
from timespot.models.judge.address import base_url, destination
from timespot.models.judge.base import Judge

OFF = "off"


class Choice(NamedTuple):
    place: str = OFF
    """A server's address, or "off"."""
    model: str | None = None

    @property
    def host(self) -> str | None:
        """Where frames go, if that is beyond this machine."""
        return None if self.place == OFF else destination(*self)

    def judge(self) -> Judge | None:
        if self.place == OFF:
            return None
        from timespot.models.judge.server import ServerJudge  # slow to import

        return ServerJudge(*self)


def chosen(place: str | None = None, model: str | None = None) -> Choice:
    """What is not named is taken from TIMESPOT_JUDGE, or else from what was remembered."""
    place = os.environ.get("TIMESPOT_JUDGE") or None if place is None else place
    if place is not None and (place := checked(place)) == OFF:
        return Choice()
    stored = read_versioned(_file(), 1, "Run: timespot judge off") if _file().exists() else {}
    own = Choice(checked(str(stored.get("judge", OFF))), stored.get("model") and str(stored["model"]))
    if place not in (None, own.place):
        own = Choice(str(place))
    if model and own.place == OFF:
        raise UsageError("A judge's model is named, but no judge.", "Add --judge URL.")
    return own._replace(model=model or own.model)


def is_fixed() -> bool:
    """Whether TIMESPOT_JUDGE overrules what is remembered."""
    return bool(os.environ.get("TIMESPOT_JUDGE"))


def checked(place: str) -> str:
    if (word := place.strip().lower()) == "local":
        cause = "No judge is built in, since models that are small enough for that found nothing more."
        raise UsageError(cause, "Run a larger one on this machine, as with Ollama: http://localhost:11434/v1")
    return OFF if word == OFF else base_url(place.strip())


def remember(choice: Choice) -> None:
    write_json(_file(), {"format_version": 1, "judge": choice.place, "model": choice.model})


def _file() -> Path:
    return platformdirs.user_config_path("timespot") / "judge.json"
