import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from planted import planted

from featsieve import Sieve, SparseCentroidEncoder, SparseMLPClassifier
from featsieve.cli import main


@pytest.fixture
def table():
    X, y, _ = planted(60, 12)
    return pd.DataFrame(X.round(2)).add_prefix("g").assign(diagnosis=np.array(list("wxyz"))[y])


@pytest.fixture
def select(tmp_path, capsys):
    def run(content, *options):
        content = content.to_csv(index=False) if isinstance(content, pd.DataFrame) else content
        path = tmp_path / "data.csv"
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        main(["select", str(path), "--target", "diagnosis", *(options or ("-k", "3"))])
        return capsys.readouterr()

    return run


def test_piped_output_is_the_librarys_panel_as_tsv(select, table):
    sieve = Sieve(3, random_state=0).fit(table.iloc[:, :-1], table["diagnosis"])
    printed = select(table)
    header, *rows = (line.split("\t") for line in printed.out.splitlines())
    ranks, names, scores = zip(*rows, strict=True)
    assert (header, ranks) == (["rank", "feature", "score"], ("1", "2", "3"))
    assert list(names) == list(sieve.panel_names())
    np.testing.assert_allclose(np.array(scores, float), sieve.scores_[sieve.panel()], rtol=1e-3)
    assert "60 samples, 12 features" in printed.err


def test_a_terminal_gets_a_table_with_names_as_they_are(select, table, monkeypatch):
    monkeypatch.setattr(sys.stdout, "isatty", lambda: True)
    printed = select(table.rename(columns={"g0": "[bold]a[/x]"}), "-k", "12").out
    assert "[bold]a[/x]" in printed
    assert "\t" not in printed


def test_names_are_never_formulas(select, table):
    names = {"g0": "=1+1", "g1": "@cmd", "g2": "-2+3", "g3": "-0.5"}
    printed = select(table.rename(columns=names), "-k", "12").out
    assert {"'=1+1", "'@cmd", "'-2+3", "-0.5"} <= set(printed.split("\t"))


def csv(table, **options):
    return table.to_csv(index=False, **options)


SAVED_AS = {
    "tabs": lambda t: csv(t, sep="\t"),
    "semicolons": lambda t: csv(t, sep=";"),
    "decimal commas": lambda t: csv(t, sep=";", decimal=","),
    "tabs and decimal commas": lambda t: csv(t, sep="\t", decimal=","),
    "quoted": lambda t: csv(t, quoting=1),
    "crlf and bom": lambda t: csv(t, lineterminator="\r\n").encode("utf-8-sig"),
    "utf-16": lambda t: csv(t, sep="\t").encode("utf-16"),
    "title": lambda t: "By diagnosis, 2020\n\n" + csv(t),
    "empty rows": lambda t: csv(t).replace("\n", "\n\n", 3) + "," * 12 + "\n",
    "spaces": lambda t: csv(t).replace(",", " , ").replace("\n", " \n"),
    "trailing commas": lambda t: csv(t).replace("\n", ",\n"),
    "capital target": lambda t: csv(t).replace("diagnosis", "Diagnosis"),
    "pandas index": lambda t: t.to_csv(),
    "r row names": lambda t: t.to_csv(index_label=False),
    "ids and text": lambda t: csv(t.assign(PatientID=t.index // 2, n=t.index + 5, site="Oslo")),
    "unlabelled row": lambda t: csv(t) + "1," * 12 + "NA\n",
}


@pytest.mark.parametrize("save", SAVED_AS.values(), ids=SAVED_AS)
def test_a_file_as_people_save_it_gives_the_same_result(select, table, save):
    assert select(save(table)).out == select(table).out


def test_what_is_left_out_is_named(select, table):
    table = table.assign(id=table.index, site="Oslo")
    table.loc[4, "diagnosis"] = None
    messages = select(table).err
    for part in ("text: site", "row numbers: id", "1 row(s) without a label: line 6"):
        assert part in messages


def test_plus_and_minus_are_labels(select, table):
    assert "+ (30), - (30)" in select(table.assign(diagnosis=["+", "-"] * 30)).err


def test_repeated_names_stay_apart(select, table):
    printed = select(table.rename(columns={"g3": "g0"}), "-k", "12").out
    assert {"g0 (column 1)", "g0 (column 4)"} <= set(printed.split("\t"))


def with_cell(table, value):
    table = table.astype(object)
    table.loc[7, "g2"] = value
    return table


BAD = {
    "Column 'g2' holds infinity on line 9": lambda t: with_cell(t, "inf"),
    "Column 'g2' holds numbers, but 'oops' on line 9": lambda t: with_cell(t, "oops"),
    "'1,234' on line 2": lambda t: csv(t.assign(g0="1,234"), sep="\t"),
    "only one class": lambda t: t.assign(diagnosis="w"),
    "looks continuous": lambda t: t.assign(diagnosis=t["g0"]),
    "No row has a label": lambda t: t.assign(diagnosis=""),
    "Did you mean 'diagnoses'": lambda t: t.rename(columns={"diagnosis": "diagnoses"}),
    "Several columns": lambda t: t.rename(columns={"g0": "diagnosis"}),
    "Cannot select 3 features": lambda t: t[["g0", "diagnosis"]],
    "no numeric column": lambda t: t[["diagnosis"]].assign(site="Oslo"),
    "line 62": lambda t: csv(t) + "1," * 14 + "w\n",
    "header and no rows": lambda t: t[:0],
    "no header": lambda t: "",
    "not a text file": lambda t: np.random.default_rng(0).bytes(2000),
}


@pytest.mark.parametrize(("message", "spoil"), BAD.items(), ids=BAD)
def test_bad_input_gets_one_message(select, table, message, spoil):
    with pytest.raises(SystemExit, match=message):
        select(spoil(table))


def test_a_missing_file_gets_one_message(tmp_path):
    with pytest.raises(SystemExit, match="No such file"):
        main(["select", str(tmp_path / "absent.csv"), "--target", "y"])


def test_the_demo_beats_anova(capsys):
    main(["demo"])
    printed = capsys.readouterr()
    ours, anova, _ = (float(line.split()[-1][:-1]) for line in printed.err.splitlines()[-3:])
    assert len(printed.out.splitlines()) == 11
    assert ours > max(anova, 90)


def test_help_does_not_load_the_numerical_libraries():
    code = "import sys, featsieve.cli as c; c.main(['--help']); assert 'numpy' not in sys.modules"
    result = subprocess.run([sys.executable, "-c", code], capture_output=True, check=True)
    assert b"select" in result.stdout


def test_sce_options_reach_the_estimator(select, table):
    settings = {"alpha": 0.01, "n_centers": 2, "hidden_layer_sizes": [9, 7], "max_iter": 30}
    encoder = SparseCentroidEncoder(random_state=3, **settings)
    encoder.fit(table.iloc[:, :-1], table["diagnosis"])
    options = "--method sce --alpha 0.01 --centers 2 --hidden 9 7 --max-iter 30 --seed 3"
    rows = [line.split("\t") for line in select(table, *options.split()).out.splitlines()[1:]]
    assert [name for _, name, _ in rows] == list(encoder.panel_names())
    assert float(rows[0][2]) == pytest.approx(encoder.scores_.max(), rel=1e-3)


def test_an_option_of_another_method_is_refused(select, table):
    with pytest.raises(SystemExit, match="--centers does not apply to --method sieve"):
        select(table, "--centers", "2")


@pytest.mark.parametrize("penalty", ["l21-2", "l21"])
def test_a_row_penalty_reaches_the_estimator(select, table, penalty):
    model = SparseMLPClassifier(penalty=penalty, alpha=0.03, random_state=0)
    model.fit(table.iloc[:, :-1], table["diagnosis"])
    printed = select(table, "--method", penalty, "--alpha", "0.03").out
    rows = [line.split("\t") for line in printed.splitlines()[1:]]
    assert [name for _, name, _ in rows] == list(model.panel_names())
    assert float(rows[0][2]) == pytest.approx(model.scores_.max(), rel=1e-3)
