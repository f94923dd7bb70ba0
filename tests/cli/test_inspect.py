import io
import json
import sys

import pytest

from featsieve.cli import main

ROWS = [f"{row // 2}_{row % 2};{row},5;{row % 3};{'ab'[row < 4]}" for row in range(10)]
TABLE = "\n".join(["id;level;grade;kind", *ROWS])


@pytest.fixture
def inspect(tmp_path, capsys):
    def run(*options):
        (tmp_path / "data.csv").write_text(TABLE)
        main(["inspect", str(tmp_path / "data.csv"), *options])
        return capsys.readouterr().out

    return run


def test_json_gives_the_shape_and_classes(inspect):
    facts = json.loads(inspect("--json", "-t", "kind", "--exclude", "grade"))
    assert (facts["n_samples"], facts["n_features"]) == (10, 1)
    assert facts["classes"] == {"a": 6, "b": 4}
    assert facts["left_out"] == {"ids or row numbers": ["id"], "excluded": ["grade"]}
    assert facts["replicates"]["n_subjects"] == 5


def test_without_a_target_the_candidates_are_listed(inspect):
    printed = inspect()
    assert "--target kind: a (6), b (4)" in printed
    assert "--target grade: 0 (4), 1 (3), 2 (3)" in printed
    assert "5 subjects: --groups id --group-pattern" in printed


def test_standard_input(monkeypatch, capsys):
    stream = io.BytesIO(TABLE.replace(";", "\t").encode())
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(stream))
    main(["inspect", "-", "-t", "kind", "-t", "grade", "--delimiter", "tab", "--decimal", ","])
    assert "Read 10 samples, 1 feature. 2 targets: kind, grade." in capsys.readouterr().out


def test_an_option_of_another_format_is_refused(inspect):
    with pytest.raises(SystemExit, match="--layer applies to"):
        inspect("--layer", "raw")


def test_the_kinds_are_shown_and_overruled(inspect):
    kinds = json.loads(inspect("--json", "-t", "kind", "--kind", "grade=category"))["kinds"]
    assert kinds == {"number": ["level"], "category": ["grade"]}


def test_a_leak_is_told_and_does_not_stop_it(tmp_path, capsys):
    rows = [f"{row * 0.37 % 1},{row % 2 * 7},{'ab'[row % 2]}" for row in range(40)]
    (tmp_path / "data.csv").write_text("\n".join(["level,code,kind", *rows]))
    main(["inspect", str(tmp_path / "data.csv"), "-t", "kind"])
    assert "A study would stop: 'code' only recodes" in capsys.readouterr().out
