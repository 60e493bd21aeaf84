"""Scripts that take many of Whisper's tokens are kept whole, and speech that is left out is reported."""

from types import SimpleNamespace

import numpy as np
import pytest
from tokenizers import Tokenizer

from timespot.models.hub import model_folder
from timespot.models.speech import transcribe as speech
from timespot.models.speech.vad import RATE, Voiced
from timespot.models.speech.whisper import _MOST_TOKENS, Whisper

SAID = {
    "hi": "मैं दरवाज़ा खोलकर रसोई में जाता हूँ और चाय बनाता हूँ।",
    "bn": "আমি দরজা খুলে রান্নাঘরে গিয়ে চা বানাচ্ছি।",
    "te": "నేను తలుపు తెరిచి వంటగదిలో టీ చేస్తున్నాను.",
    "ta": "நான் கதவைத் திறந்து சமையலறையில் தேநீர் செய்கிறேன்.",
    "th": "ฉันเปิดประตูแล้วเข้าไปชงชาในห้องครัว",
    "my": "ကျွန်တော် တံခါးဖွင့်ပြီး လက်ဖက်ရည် ဖျော်တယ်။",
}
SECONDS = 3  # for each: brisk speech


@pytest.fixture(scope="module")
def vocabulary():
    return Tokenizer.from_file(str(model_folder("openai/whisper-base") / "tokenizer.json"))


class Scripted(Whisper):
    """Its network says one sentence for every three seconds, in the real tokens, until it has no room for more."""

    workers = 1

    def __init__(self, vocabulary, text, score=-0.3, no_speech=0.0):
        self.tokens, self.vocabulary = vocabulary.encode(text, add_special_tokens=False).ids, vocabulary
        self.result = {"scores": [score], "no_speech_prob": no_speech}
        self._model = SimpleNamespace(find_alignment=self.align)

    def align(self, _tokenizer, texts, _state, frames):
        return [[{"start": 0.1, "end": frames[0] / 100 - 0.1, "word": self.vocabulary.decode(texts[0])}]]

    def languages(self, sounds):
        return ["hi"] * len(sounds)

    def __call__(self, windows, language):
        said = ((self.tokens * round(len(sound) / RATE / SECONDS))[:_MOST_TOKENS] for sound in windows)
        results = (SimpleNamespace(sequences_ids=[tokens], **self.result) for tokens in said)
        tokenizer = SimpleNamespace(eot=self.vocabulary.token_to_id("<|endoftext|>"))
        return [self._heard(tokenizer, r, np.zeros((1, 1), "f"), s) for r, s in zip(results, windows, strict=True)]


def heard(whisper, count):
    stretches = [Voiced(60 + 10 * number, np.ones(SECONDS * RATE)) for number in range(count)]
    return "".join(word.text for line in speech.sentences(whisper, stretches, "a.mp4") for word in line)


@pytest.mark.parametrize("language", SAID)
def test_a_script_of_many_tokens_is_kept(vocabulary, language, caplog):
    assert heard(Scripted(vocabulary, SAID[language]), 8) == SAID[language] * 8
    assert not caplog.text


@pytest.mark.parametrize(("score", "no_speech"), [(-2, 0), (-1.25, 0.65)])
def test_speech_that_is_left_out_is_reported(vocabulary, caplog, score, no_speech):
    assert heard(Scripted(vocabulary, "mumble", score, no_speech), 1) == ""
    assert "a.mp4 has a voice that could not be made out" in caplog.text and "1:00.0-1:03.0" in caplog.text


def test_a_sentence_that_is_cut_short_is_reported(vocabulary, caplog):
    assert heard(Scripted(vocabulary, "".join(SAID.values())), 1).startswith(SAID["hi"])
    assert "1:00.0-1:03.0" in caplog.text
