"""Print the viewer's OpenAPI schema, from which `make lint` generates the page's types."""

import json
import tempfile

import timespot
from timespot.web.server import create_app

with tempfile.TemporaryDirectory() as empty:
    print(json.dumps(create_app(timespot.Library(empty), token="never-asked-for").openapi()))
