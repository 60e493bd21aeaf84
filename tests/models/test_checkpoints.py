"""Other projects' pickles."""

import os

import pytest
import torch

from timespot.core.errors import TimespotError
from timespot.models.checkpoints import read_checkpoint


class Asks:
    def __init__(self, function, *arguments):
        self.call = function, arguments

    def __reduce__(self):
        return self.call


@pytest.mark.parametrize("is_zip", [True, False])
@pytest.mark.parametrize(
    ("function", "name"), [(os.mkdir, r"\w+\.mkdir"), (exec, r"(\w+\.)?exec"), (open, r"\w+\.open")]
)
def test_a_file_that_asks_for_anything_else_is_refused_by_name(tmp_path, is_zip, function, name):
    made = str(tmp_path / "made")
    arguments = {os.mkdir: [made], exec: [f"open({made!r}, 'w')"], open: [made, "w"]}[function]
    content = {"model": {"w": torch.ones(1)}, "opt": Asks(function, *arguments)}
    torch.save(content, tmp_path / "a.ckpt", _use_new_zipfile_serialization=is_zip)
    with pytest.raises(TimespotError, match=f"is refused: it asks for {name}, which"):
        read_checkpoint(tmp_path / "a.ckpt")
    assert not os.path.exists(made)


def test_a_missing_cut_or_foreign_file_is_named(tmp_path):
    with pytest.raises(TimespotError, match=r"a\.pth does not exist"):
        read_checkpoint(path := tmp_path / "a.pth")
    torch.save({"model": {"w": torch.ones(1000)}}, path)
    for content in (path.read_bytes()[:2000], b"<html>Google Drive can't scan this file for viruses.</html>", b""):
        path.write_bytes(content)
        with pytest.raises(TimespotError, match=r"a\.pth is not a PyTorch checkpoint, or is damaged"):
            read_checkpoint(path)
