"""From bytes to text."""

import codecs
import os
import threading
from contextlib import suppress

import pytest

from support.notes import saved
from timespot import TimespotError
from timespot.core.files import read_json, read_text
from timespot.research.training.recipe import load_recipe

LINES = {
    "German": ("cp1252", ["Tür öffnen", "Öl in die Pfanne geben", "Käse reiben"]),
    "French": ("cp1252", ["préchauffer le four à 180°C", "crème brûlée", "le cœur est prêt"]),
    "Spanish": ("cp1252", ["¿añadir azúcar?", "pelar el plátano", "cerrar el cajón"]),
    "English": ("cp1252", ["don’t stir", "the “jig” – 5 €", "sauté the onions"]),
    "Polish": ("cp1250", ["otwieram drzwi i wychodzę", "kroję cebulę", "dodaję sól"]),
    "Russian": ("cp1251", ["беру кружку", "режу лук", "открываю дверь"]),
    "Greek": ("cp1253", ["παίρνω την κούπα", "ανοίγω την πόρτα", "κόβω το ψωμί"]),
    "Chinese": ("gbk", ["拿起杯子", "我打开门然后走出去", "切洋葱"]),
    "Japanese": ("shift_jis", ["醤油を入れる", "玉ねぎを切る", "ドアを開けて外に出る"]),
}
FORMS = "walk;0:05;{}\n", "1\n00:00:01,000 --> 00:00:03,000\n{}\n\n", "- {}\n"


@pytest.mark.parametrize("language", LINES)
def test_three_lines_keep_their_letters_in_their_code_page_and_in_unicode(tmp_path, language):
    code_page, lines = LINES[language]
    for text in ("".join(map(form.format, lines)) for form in FORMS):
        for encoding in (code_page, "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be"):
            assert read_text(saved(tmp_path / "a.txt", text.replace("\n", "\r\n"), encoding)) == text


@pytest.mark.parametrize(
    "text",
    ["", "a\x1b", "é", "🔥", "मुझे पानी", "+AGE- ~{x~}", "+/v8-",
     '<meta charset="koi8-r"> é', "# coding: latin-1\né", "ID3 tags, café", "BMW café"],
)  # fmt: skip
def test_utf8_is_never_taken_for_anything_else(tmp_path, text):
    assert read_text(saved(tmp_path / "a.txt", text)) == text


@pytest.mark.parametrize("note", ["Zoë picks it up", "add ½ cup – stir", "ça va, très bien", "5 µm"])
def test_a_doubtful_line_from_excel_is_western(tmp_path, note):
    assert read_text(saved(tmp_path / "a.csv", f"time;text\n5;{note}\n", "cp1252")) == f"time;text\n5;{note}\n"


@pytest.mark.parametrize("encoding", ["cp1252", "utf-8"])
def test_one_accent_at_the_end_of_a_long_file_counts(tmp_path, encoding):
    text = "I take the mug from the shelf and fill it with water\n" * 10_000 + "I sit in the café\n"
    assert read_text(saved(tmp_path / "a.txt", text, encoding)) == text


@pytest.mark.parametrize("word", ["cafe", "café", "КЛЮЧ"])
@pytest.mark.parametrize("encoding", ["utf-8", "utf-16-le"])
def test_a_terminals_colours_and_the_marks_of_joined_files_are_no_part_of_the_text(tmp_path, word, encoding):
    assert read_text(saved(tmp_path / "a.txt", f"\x1b[32m{word}\x1b[0m\r\nb\r\x1a", encoding)) == f"{word}\nb\n"
    assert read_text(saved(tmp_path / "a.txt", f"\ufeff{word}\n\ufeffb", encoding)) == f"{word}\nb"


@pytest.mark.skipif(not hasattr(os, "mkfifo"), reason="Windows has no named pipes among its files")
def test_an_endless_pipe_is_refused_at_the_limit(tmp_path):
    def flood():
        with suppress(BrokenPipeError), (tmp_path / "pipe").open("wb") as pipe:
            while True:
                pipe.write(b"stir\n" * 10_000)

    os.mkfifo(tmp_path / "pipe")
    threading.Thread(target=flood, daemon=True).start()
    with pytest.raises(TimespotError, match="pipe is over 1 MiB"):
        read_text(tmp_path / "pipe", 1 << 20)


@pytest.mark.parametrize("content", [b"%PDF-1.7 a", b"PK\3\4\0\0a", rb"{\rtf1 a}"])
def test_what_is_not_plain_text_is_refused(tmp_path, content):
    (tmp_path / "a.txt").write_bytes(content)
    with pytest.raises(TimespotError, match=r"a\.txt is damaged, or is not plain text"):
        read_text(tmp_path / "a.txt")


def test_a_recipe_may_be_utf16_but_a_stored_file_may_not(tmp_path):
    recipe = saved(tmp_path / "r.toml", 'extends = "vslnet"\r\n[train]\r\nepochs = 3 # é\r\n', "utf-16")
    assert load_recipe(recipe).train.epochs == 3
    with pytest.raises(TimespotError, match=r"library\.json is damaged"):
        read_json(saved(tmp_path / "library.json", '{"a": "é"}', "cp1252"))
    (tmp_path / "cut.txt").write_bytes(codecs.BOM_UTF8 + "café".encode()[:-1])
    with pytest.raises(TimespotError, match=r"cut\.txt is damaged"):
        read_text(tmp_path / "cut.txt")


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16", "utf-16-le", "utf-16-be"])
def test_the_padding_that_a_recorder_leaves_is_passed_over(tmp_path, encoding):
    (tmp_path / "a.srt").write_bytes("Crème brûlée, and then the washing up\n".encode(encoding) + bytes(512))
    assert read_text(tmp_path / "a.srt") == "Crème brûlée, and then the washing up\n"
