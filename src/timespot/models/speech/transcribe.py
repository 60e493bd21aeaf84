"""Speech to timed sentences. Whisper always works on half a minute, so one language's stretches are packed together."""

import logging
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import partial

import numpy as np

from timespot.core.clock import format_time
from timespot.core.words import Word
from timespot.models.speech.vad import MARGIN, RATE, Voiced
from timespot.models.speech.whisper import Heard, Whisper

log = logging.getLogger(__name__)

DEFAULT_SPEECH = "openai/whisper-base"

_WINDOW = 29.5  # seconds, as are the next four
_SHORTEST_WINDOW = 3.0  # one that overran is halved, down to this; some scripts take five times the tokens of English
_LONGEST_WORD = 1.2  # Whisper's alignment gives a word the pause before it
_PAUSE = 1.2  # one this long ends a sentence, whatever the punctuation
_LONG_SENTENCE = 12.0  # from this length on, so does a comma or any pause
_BATCH = 6
_LISTED = 5  # places that a warning names
_FULL_STOP = re.compile(r"(?<!\bMr)(?<!\bMs)(?<!\bDr)(?<!\bSt)(?<!\bMrs)(?<!\b[A-Z])\.\W*$|[?!。？！।॥؟۔။។።]\W*$")
_COMMA = re.compile(r"[,;:，、،]\W*$")

Window = Sequence[Voiced]


def sentences(whisper: Whisper, stretches: Sequence[Voiced], source: object = "The sound") -> list[list[Word]]:
    """Speech that is left out, wholly or in part, is reported under the name `source`."""
    languages = whisper.languages([voiced.sound for voiced in stretches])
    lines, lost = list[list[Word]](), list[Window]()
    for language in dict.fromkeys(languages):
        windows = list(_packed([voiced for voiced, own in zip(stretches, languages, strict=True) if own == language]))
        size = min(_BATCH, -(-len(windows) // whisper.workers))
        batches = (windows[first : first + size] for first in range(0, len(windows), size))
        with ThreadPoolExecutor(whisper.workers) as pool:
            heard = pool.map(partial(_words, partial(whisper, language=language), lost), batches)
            lines += _split(word for batch in heard for word in batch)
    if lost:
        _report(lost, source)
    return [line for line in lines if any(re.search(r"\w", word.text) for word in line)]


def _report(lost: Sequence[Window], source: object) -> None:
    spans = sorted((window[0].start, window[-1].end) for window in lost)
    places = ", ".join(f"{format_time(start)}-{format_time(end)}" for start, end in spans[:_LISTED])
    log.warning(
        "%s has a voice that could not be made out, and is left out of the transcript: %s%s. "
        "Naming the language, or a larger Whisper, may help.",
        source,
        places,
        f" and {len(spans) - _LISTED} more" * (len(spans) > _LISTED),
    )


def _seconds(window: Window) -> float:
    return sum(len(voiced.sound) for voiced in window) / RATE


def _packed(stretches: Sequence[Voiced]) -> Iterator[Window]:
    window = list[Voiced]()
    for voiced in stretches:
        if window and _seconds([*window, voiced]) > _WINDOW:
            yield window
            window = []
        window.append(voiced)
    yield from [window] if window else ()


def _words(whisper: Callable[[list[np.ndarray]], list[Heard]], lost: list[Window], windows: list[Window]) -> list[Word]:
    """Windows that give no words, or not all of theirs, are added to `lost`."""
    words = []
    for window, heard in zip(windows, whisper([np.concatenate([v.sound for v in w]) for w in windows]), strict=True):
        if heard.overran and _seconds(window) > _SHORTEST_WINDOW:
            words += _words(whisper, lost, _halves(window))
        else:
            lost += [window] if heard.overran or heard.doubted else []
            words += _in_video_time(window, heard.words)
    return words


def _halves(window: Window) -> list[Window]:
    """A lone stretch is cut at its quietest tenth of a second near the middle."""
    if len(window) > 1:
        return [window[: len(window) // 2], window[len(window) // 2 :]]
    ((start, sound),), step = window, RATE // 10
    cut = min(range(len(sound) // 3, 2 * len(sound) // 3, step), key=lambda at: np.abs(sound[at : at + step]).mean())
    cut += step // 2
    return [[Voiced(start, sound[:cut])], [Voiced(start + cut / RATE, sound[cut:])]]


def _in_video_time(window: Window, words: Sequence[Word]) -> Iterator[Word]:
    """A word belongs to the stretch in which it ends, and a mark of punctuation to the word before."""
    firsts, last = np.cumsum([0, *(len(voiced.sound) / RATE for voiced in window[:-1])]), None
    for start, end, text in words:
        if last and not re.search(r"\w", text):
            yield Word(last.end, last.end, text)
            continue
        number = max(0, int(np.searchsorted(firsts, max((start + end) / 2, end - MARGIN), "right")) - 1)
        voiced, shift = window[number], window[number].start - firsts[number]
        end = min(end + shift, voiced.end)
        is_first = last is None or last.end <= voiced.start  # the detector knows better when a voice begins
        start = min(end, max(0 if is_first else start + shift, voiced.start + MARGIN / 3, end - _LONGEST_WORD))
        yield (last := Word(float(start), float(end), text))


def _split(words: Iterable[Word]) -> Iterator[list[Word]]:
    line = list[Word]()
    for word in words:
        if line and re.search(r"\w", word.text) and _ends(line, word):
            yield line
            line = []
        line.append(word)
    yield from [line] if line else ()


def _ends(line: Sequence[Word], following: Word) -> bool:
    text, pause = "".join(word.text for word in line[-3:]), following.start - line[-1].end
    is_long = line[-1].end - line[0].start > _LONG_SENTENCE
    is_decimal = text[-1:] == "." and not following.text.startswith(" ")
    if pause >= _PAUSE or (_FULL_STOP.search(text) and not is_decimal):
        return True
    return is_long and (pause > MARGIN / 2 or bool(_COMMA.search(text)))
