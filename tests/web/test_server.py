"""The page's own files."""

import mimetypes

import timespot
from support.serving import client_of
from timespot.web.server import PAGE


def test_the_page_has_its_types_whatever_the_registry_says(tmp_path, monkeypatch):
    expected = {".html": "text/html", ".js": "text/javascript", ".css": "text/css", ".svg": "image/svg+xml"}
    mimetypes.init()
    for suffix in expected:
        monkeypatch.setitem(mimetypes.types_map, suffix, "text/plain")
    client = client_of(timespot.Library(tmp_path))
    files = (file.relative_to(PAGE) for file in PAGE.rglob("*.*"))
    for name, suffix in (("", ".html"), *((file.as_posix(), file.suffix) for file in files)):
        assert client.get(f"/{name}").headers["content-type"].partition(";")[0] == expected[suffix]
