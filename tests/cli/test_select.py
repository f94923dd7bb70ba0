import re
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from planted import planted

from featsieve import Baseline, Sieve, SparseCentroidEncoder, SparseMLPClassifier, load
from featsieve.cli import main
from featsieve.selectors.named import METHODS
from featsieve.tasks.registry import TASKS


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


BAD = {
    "infinity": lambda t: t.assign(g2=np.inf),
    "only one class": lambda t: t.assign(diagnosis="w"),
    "like an id": lambda t: t.assign(diagnosis=t.index.map("case {}".format)),
    "Cannot select 3 features": lambda t: t[["g0", "diagnosis"]],
    "Set --task classification or --task regression": lambda t: t.assign(
        diagnosis=np.minimum(t.index // 3, 17) + 30
    ),
}


@pytest.mark.parametrize(("message", "spoil"), BAD.items(), ids=BAD)
def test_bad_input_gets_one_message(select, table, message, spoil):
    with pytest.raises(SystemExit, match=message):
        select(spoil(table))


def test_a_missing_file_gets_one_message(tmp_path):
    with pytest.raises(SystemExit, match="No such file"):
        main(["select", str(tmp_path / "absent.csv"), "--target", "y"])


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


def features(printed):
    return [line.split("\t")[1] for line in printed.out.splitlines()[1:]]


def test_without_k_the_size_is_chosen_and_the_task_is_reported(select, table):
    printed = select(table, "--seed", "0")
    assert set(features(printed)) == {f"g{j}" for j in planted(60, 12)[2]}
    assert "Task: classification (inferred" in printed.err


def test_constraints_are_names_even_where_they_are_numbers(select, table):
    marker = f"g{planted(60, 12)[2][0]}"
    table = table.assign(**{"1": table["g0"] ** 2, "2": table["g0"] ** 3})
    options = f"-k 3 --include 2 --feature-groups 1,2 --exclude {marker} --class-weight none"
    chosen = features(select(table, *options.split()))
    assert (chosen[:2], len(chosen)) == (["1", "2"], 4)
    assert marker not in chosen


def test_covariates_and_weights_are_columns_and_never_features(select, table, rng):
    batch = np.where(rng.random(60) < 0.9, table["diagnosis"] == "z", rng.random(60) < 0.5)
    table = table.assign(
        batch=batch + 1, drift=20 * batch + rng.normal(size=60), w=rng.random(60) + 1
    )
    assert "drift" in features(select(table, "-k", "4", "--exclude", "batch"))
    options = ["-k", "15", "--covariates", "batch", "--sample-weight", "w"]
    with pytest.raises(SystemExit, match="only 13 feature"):
        select(table, *options)
    assert "drift" not in features(select(table, "-k", "3", *options[2:]))


def test_numbers_go_to_the_regressor_and_not_to_the_centroid_encoder(select, table):
    table["diagnosis"] = table["g0"] + table["g1"]
    assert set(features(select(table, "-k", "2", "--method", "l21"))) == {"g0", "g1"}
    with pytest.raises(SystemExit, match="cannot do the task regression"):
        select(table, "--method", "sce")


@pytest.mark.parametrize("method", ["anova", "lasso"])
def test_a_baseline_is_a_method_with_a_report_and_a_model(select, table, tmp_path, method):
    X, y = table.iloc[:, :-1], table["diagnosis"]
    expected = list(Baseline(3, method=method, random_state=0).fit(X, y).panel_names())
    options = f"--method {method} -k 3 --folds 2 --resamples 2 --jobs 1"
    assert features(select(table, *options.split(), "--out", str(tmp_path / "out"))) == expected
    assert list(load(tmp_path / "out/model.featsieve").panel_names_) == expected
    assert "Chose a panel of" in select(table, "--method", method).err


def test_help_offers_every_task_and_method(capsys, select, table):
    main(["select", "--help-all"])
    assert {*TASKS, *METHODS} <= set(re.findall(r"[\w-]+", capsys.readouterr().out))
    with pytest.raises(SystemExit, match=r"--task must be one of .*'survival'"):
        select(table, "--task", "survivl")
