import filecmp
import json

import pytest
from ctranslate2.converters import TransformersConverter

from timespot.core.errors import TimespotError
from timespot.models.hub import model_folder
from timespot.models.speech.transcribe import DEFAULT_SPEECH
from timespot.models.speech.whisper import Whisper, _converted


def test_it_writes_what_ctranslate2s_own_converter_does(tmp_path):
    TransformersConverter(str(model_folder(DEFAULT_SPEECH))).convert(tmp_path / "theirs", quantization="int8")
    folders = _converted(DEFAULT_SPEECH), tmp_path / "theirs"
    for file in ("model.bin", "vocabulary.json"):
        assert filecmp.cmp(*(folder / file for folder in folders), shallow=False), file
    ours, theirs = (json.loads((folder / "config.json").read_text()) for folder in folders)
    assert len(ours) >= 4 and ours.items() <= theirs.items()


def test_another_kind_of_model_is_refused(encoder):
    with pytest.raises(TimespotError, match="is not a Whisper model"):
        Whisper(encoder, None, None)
