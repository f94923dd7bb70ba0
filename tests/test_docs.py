"""The examples of each page run in order, in a folder that holds the tutorials' data.

Every Python block runs, and so does every `console` block that shows an output. They must print
what the page shows. With UPDATE_DOCS=1, what they print replaces the outputs on the page, and the
pictures that they save replace its own.
"""

import io
import os
import re
import shlex
import shutil
import textwrap
from contextlib import redirect_stderr, redirect_stdout
from pathlib import Path
from unittest.mock import patch

import pandas as pd
import pytest
from matplotlib import pyplot as plt

from featsieve.cli import main
from featsieve.tasks.registry import TASKS

ROOT = Path(__file__).parents[1]
DOCS = ROOT / "docs"
WIDTH = 100
EXAMPLE = re.compile(
    r"^```python\n(?P<code>(?s:.*?))^```\n(?P<shown>\n```text\n(?s:.*?)^```\n)?"
    r"|^```console\n\$ featsieve (?P<arguments>(?:.*\\\n)*.*[^\\\n])\n[^$`](?s:.*?)^```\n",
    re.MULTILINE,
)
NUMBER = re.compile(r"(?<![\w.])[-+\N{MINUS SIGN}]?\d[\d,]*(?:\.\d*)?(?:e[-+]\d+)?%?")
PAGES = [
    page
    for page in [ROOT / "README.md", *sorted(DOCS.glob("*.md"))]
    if EXAMPLE.search(page.read_text(encoding="utf-8"))
]


class Terminal(io.StringIO):
    def isatty(self):
        return True


def as_on_a_page(text):
    plain = re.sub(r"\x1b\[[\d;]*m", "", text)
    lines = [textwrap.fill(line, WIDTH, break_on_hyphens=False) for line in plain.splitlines()]
    return "\n".join(lines).strip("\n")


def run_command(arguments):
    """Its messages, and then its table."""
    with redirect_stdout(Terminal()) as table, redirect_stderr(io.StringIO()) as messages:
        main(shlex.split(arguments.replace("\\\n", "")))
    return as_on_a_page(messages.getvalue() + table.getvalue())


def run_code(code, names):
    wide = pd.option_context("display.width", WIDTH, "display.max_columns", None)
    with wide, redirect_stdout(io.StringIO()) as printed:
        exec(code, names)
    return as_on_a_page(printed.getvalue())


def rerun(example, names):
    """The example as it should stand on the page."""
    if arguments := example["arguments"]:
        return f"```console\n$ featsieve {arguments}\n{run_command(arguments)}\n```\n"
    block, output = f"```python\n{example['code']}```\n", run_code(example["code"], names)
    if example["shown"]:
        assert output, f"The page shows an output that this does not print:\n{block}"
        return f"{block}\n```text\n{output}\n```\n"
    return block


def words_and_numbers(text):
    """Without the layout of tables, and the names of scratch folders."""
    text = re.sub(r"\S*featsieve-demo-\w+|─+", "", text).replace("\N{MINUS SIGN}", "-")
    numbers = [
        float(found.rstrip("%").replace(",", "")) / (100 if found.endswith("%") else 1)
        for found in NUMBER.findall(text)
    ]
    return "".join(NUMBER.sub("#", text).split()), numbers


def assert_alike(printed, shown):
    """Another machine's arithmetic may move the last digits."""
    (words, numbers), (shown_words, shown_numbers) = map(words_and_numbers, (printed, shown))
    if words != shown_words:
        assert printed == shown
    assert numbers == pytest.approx(shown_numbers, rel=0.03, abs=0.015)


@pytest.mark.parametrize("stale", ["tau 0.75 (81.0%)", "VEGF 0.85 (81.0%)", "tau 0.85 (71.0%)"])
def test_a_stale_output_is_noticed(stale):
    assert_alike("tau   0.851 (81.4%)", "tau 0.85 (81.0%)")
    with pytest.raises(AssertionError):
        assert_alike("tau   0.851 (81.4%)", stale)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_the_examples_print_what_the_page_shows(page, tmp_path, monkeypatch):
    shutil.copytree(DOCS / "data", tmp_path, dirs_exist_ok=True)
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("COLUMNS", str(WIDTH))
    monkeypatch.setenv("LOKY_MAX_CPU_COUNT", "1")
    names = {"__name__": "__main__"}
    with patch.dict(TASKS):
        shown = page.read_text(encoding="utf-8")
        text = EXAMPLE.sub(lambda example: rerun(example, names), shown)
    plt.close("all")

    if os.environ.get("UPDATE_DOCS"):
        page.write_text(text, encoding="utf-8")
        for picture in tmp_path.glob("*.png"):
            shutil.copy(picture, DOCS / "images")
    else:
        assert_alike(text, shown)
