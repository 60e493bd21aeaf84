"""Stand-ins for a judge's server, on this machine: one that answers from labels, and one that answers from files."""

import base64
import hashlib
import io
import json
import random
import re
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import numpy as np
from PIL import Image

from timespot.core.spans import runs
from timespot.models.judge.exam import SCENES

KNOWN = {statement: is_true for statements in SCENES.values() for statement, is_true in statements.items()}


def serve(reply):
    """The address of a server that gives `reply(text, jpeg)` for each request."""

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            *pictures, words = json.loads(self.rfile.read(int(self.headers["Content-Length"])))["messages"][0][
                "content"
            ]
            jpeg = b"".join(base64.b64decode(each["image_url"]["url"].partition(",")[2]) for each in pictures)
            body = json.dumps({"choices": [{"message": {"content": reply(words["text"], jpeg)}}]}).encode()
            self.send_response(200)
            self.send_header("Content-Type", "application/json")
            self.end_headers()
            self.wfile.write(body)

        def log_message(self, *arguments):
            pass

    server = ThreadingHTTPServer(("127.0.0.1", 0), Handler, bind_and_activate=False)
    server.request_queue_size = 1024
    server.server_bind()
    server.server_activate()
    threading.Thread(target=server.serve_forever, daemon=True).start()
    return f"http://127.0.0.1:{server.server_port}/v1"


class Simulated:
    """It sees no picture. It says yes where a frame's time lies in a label of the sentence, and is sometimes wrong."""

    def __init__(self, seed, wrong=0.1):
        self.seed, self.wrong, self.truths = seed, wrong, {}

    def __call__(self, text, jpeg):
        count, start, end = map(float, re.search(r"has (\d+) .* from ([\d.]+) s to ([\d.]+) s", text).groups())
        times, verdicts = np.linspace(start, end, int(count)), []
        for statement in json.loads(text.rpartition("Statements: ")[2]):
            chance = random.Random(repr((self.seed, statement, start, end)))
            shown = np.full(len(times), KNOWN.get(statement, False))
            for first, last in self.truths.get(statement, ()):
                shown |= (first <= times) & (times <= last)
            found = runs(shown).tolist()
            if chance.random() < self.wrong:
                found = [] if found else [sorted(chance.sample(range(len(times) + 1), 2))]
            frames = [{"first": first + 1, "last": stop} for first, stop in found]
            verdicts.append({"seen": "", "happens": "yes" if found else "no", "frames": frames})
        return json.dumps({"verdicts": verdicts})


class Files:
    """Writes each request as NAME.txt and NAME.png, and waits for the reply to appear as NAME.json.

    No name or content of these files tells of a label. Replies that are already there are used at once.
    """

    def __init__(self, folder):
        self.folder = folder
        folder.mkdir(parents=True, exist_ok=True)

    def __call__(self, text, jpeg):
        request = self.folder / f"{hashlib.sha256(text.encode() + jpeg).hexdigest()[:10]}.txt"
        if not (reply := request.with_suffix(".json")).exists():
            if jpeg:
                Image.open(io.BytesIO(jpeg)).save(request.with_suffix(".png"), compress_level=1)
            request.write_text(text)
        while not reply.exists() or not reply.stat().st_size:
            time.sleep(1)
        return reply.read_text()
