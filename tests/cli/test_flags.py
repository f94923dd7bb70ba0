"""The library names parameters, and only the command line names flags."""

import ast
import re
import warnings
from pathlib import Path

import featsieve
from featsieve.cli import main
from featsieve.messages import parameter

SOURCE = Path(featsieve.__file__).parent
FLAG = re.compile(r"(?<![\w-])(--[a-z{][\w-]*|-[kt]\b)")


def texts(path):
    source = path.read_text(encoding="utf-8")
    if path.suffix == ".html":
        return [source]
    strings = ast.Constant | ast.JoinedStr
    return [ast.unparse(node) for node in ast.walk(ast.parse(source)) if isinstance(node, strings)]


def test_no_module_below_the_command_line_names_a_flag():
    paths = [*SOURCE.rglob("*.py"), *SOURCE.rglob("*.html")]
    named = {
        (path.relative_to(SOURCE).as_posix(), flag)
        for path in paths
        for text in texts(path)
        for flag in FLAG.findall(text)
    }
    assert {("cli/study.py", "--reference"), ("cli/methods.py", "--{option")} <= named
    assert {(module, flag) for module, flag in named if not module.startswith("cli/")} == set()


def test_a_warning_shows_flags(monkeypatch, capsys):
    def command(_):
        warnings.simplefilter("always")
        warnings.warn(f"Give {parameter('missing', 'not done')}.", stacklevel=1)

    monkeypatch.setattr("featsieve.cli.app", command)
    main([])
    assert capsys.readouterr().err == "featsieve: warning: Give --missing 'not done'.\n"


def test_help_fits_one_screen_and_says_how_to_see_the_rest(monkeypatch, capsys):
    monkeypatch.setenv("COLUMNS", "100")
    main(["select", "--help"])
    short = capsys.readouterr().out
    main(["select", "--help-all"])
    whole = capsys.readouterr().out
    assert len(short.splitlines()) <= 26
    assert "--target" in short
    assert "--help-all" in short
    assert "--max-share" in whole
    assert "--max-share" not in short
