"""The Python examples of the documentation, run as one program for each page."""

import re
from pathlib import Path

import pandas
import pytest

from tests.support.feeds import make_demo_posts

ROOT = Path(__file__).parents[3]
EXAMPLE = re.compile(r"^```python\n(.*?)^```", re.MULTILINE | re.DOTALL)
PAGES = [
    path
    for path in [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
    if any("from nplsa import NPLSA" in code for code in EXAMPLE.findall(path.read_text("utf-8")))
]


def test_library_page_has_examples():
    assert ROOT / "docs" / "library.md" in PAGES


@pytest.mark.parametrize("path", PAGES, ids=lambda path: path.name)
def test_examples_run_and_find_topics(path):
    posts = pandas.DataFrame(make_demo_posts(2000))
    posts.to_csv("posts.csv", index=False)
    variables = {"texts": posts["text"].tolist()}
    for code in EXAMPLE.findall(path.read_text("utf-8")):
        exec(compile(code, path.name, "exec"), variables)
        assert variables["model"].n_topics_ > 3
