"""The manual's tables. Each follows a comment `<!-- figures: NAME -->`, and is written from figures.json."""

import json
import re

from harness.bench import ROOT
from harness.figures import markdown
from harness.summaries import SUMMARIES

FIGURES = ROOT / "benchmarks" / "figures.json"
PAGES = ROOT / "README.md", ROOT / "docs" / "results.md", ROOT / "docs" / "methods.md"
TABLE = re.compile(r"^<!-- figures: (\w+) -->\n(?:\|.*\n)*", re.MULTILINE)


def pages():
    """{file: its text as the figures have it}."""
    figures = json.loads(FIGURES.read_text("utf-8"))

    def written(match):
        name = match[1]
        title, rows = SUMMARIES[name](figures) if name in SUMMARIES else (figures[name]["title"], figures[name]["rows"])
        return f"<!-- figures: {name} -->\n{markdown(title, rows)}"

    return {page: TABLE.sub(written, page.read_text("utf-8")) for page in PAGES}


def rewrite():
    for page, text in pages().items():
        page.write_text(text, "utf-8")
