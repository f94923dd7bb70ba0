import logging
from html.parser import HTMLParser
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from planted import genes, interacting, planted
from scipy import sparse
from sklearn.dummy import DummyClassifier
from sklearn.feature_selection import SelectKBest
from sklearn.metrics import balanced_accuracy_score, r2_score

from featsieve import Sieve, load, read_dataset, run_study
from featsieve.cli import main

QUICK = {"folds": 2, "resamples": 0, "n_jobs": 1}


@pytest.fixture(scope="module")
def table():
    X, y, _ = planted(48, 10)
    rng = np.random.default_rng(1)
    return genes(X.round(3)).assign(
        id=[f"S{row}" for row in range(48)],
        kind=np.array(list("wxyz"))[y],
        family=[f"F{row // 2}" for row in range(48)],
        age=rng.normal(50, 9, 48).round(1),
    )


@pytest.fixture(scope="module")
def file(table, tmp_path_factory):
    path = tmp_path_factory.mktemp("private-folder") / "cohort.csv"
    table.to_csv(path, index=False)
    return path


@pytest.fixture(scope="module")
def study(file):
    data = read_dataset(file, target="kind")
    return run_study(data, n_features_to_select=3, folds=2, resamples=2, n_jobs=1)


def contents(folder):
    return {path.name: path.read_bytes() for path in Path(folder).iterdir()}


def test_the_command_writes_the_same_bytes_but_names_flags_in_its_page(study, file, tmp_path):
    options = ["-t", "kind", "-k", "3", "--folds", "2", "--resamples", "2", "--jobs", "1"]
    main(["select", str(file), *options, "--out", str(tmp_path / "command")])
    study.write(tmp_path / "python")
    assert len(contents(tmp_path / "python")) == 11
    python, command = contents(tmp_path / "python"), contents(tmp_path / "command")
    assert b"<code>task</code>" in python.pop("report.html")
    assert b"<code>--task</code>" in command.pop("report.html")
    assert python == command
    assert list(load(tmp_path / "python/model.featsieve").panel_names_) == [*study.panel["feature"]]


def test_the_pages_code_repeats_the_study_and_names_no_folder(study, file, monkeypatch):
    assert "private-folder" not in study.to_html()
    assert "cohort.csv" in study.to_html()
    monkeypatch.chdir(file.parent)
    names = {}
    exec(study.code.replace("resamples=2", "resamples=2, n_jobs=1"), names)
    pd.testing.assert_frame_equal(names["study"].scores, study.scores)
    pd.testing.assert_frame_equal(names["study"].panel, study.panel)


def test_a_notebook_gets_the_page_inside_one_frame(study):
    tags, parser = [], HTMLParser()
    parser.handle_starttag = lambda tag, attributes: tags.append((tag, dict(attributes)))
    parser.feed(study._repr_html_())
    [(tag, attributes)] = tags
    assert (tag, attributes["srcdoc"]) == ("iframe", study.to_html())
    assert "allow-same-origin" not in attributes["sandbox"]


def test_predictions_are_by_sample_and_give_the_held_out_score(study, table):
    predictions = study.predictions
    assert predictions.index.tolist() == table["id"].tolist()
    assert predictions["observed"].tolist() == table["kind"].tolist()
    np.testing.assert_allclose(predictions.filter(like="P(").sum(axis=1), 1, atol=1e-3)
    score = balanced_accuracy_score(predictions["observed"], predictions["prediction"])
    assert score == pytest.approx(study.scores.query("k == 3")["score"].iloc[0])


def test_predictions_of_noise_are_no_better_than_chance_and_the_model_says_so(rng):
    X, y = rng.normal(size=(60, 500)), rng.normal(size=60)
    study = run_study(X, y, n_features_to_select=10, **QUICK | {"folds": None})
    assert r2_score(y, study.predictions["predicted y"]) < 0.1
    with pytest.warns(UserWarning, match="did not beat chance"):
        assert np.corrcoef(y, study.model.predict(X))[0, 1] > 0.6  # on the rows that chose it


def test_the_earliest_samples_of_a_timed_study_have_no_prediction(rng):
    X, days = rng.normal(size=(60, 3)), rng.permutation(60)
    study = run_study(X, X[:, 0] > 0, n_features_to_select=1, time=days, **QUICK)
    assert study.predictions["prediction"].isna().tolist() == list(days < 20)


@pytest.mark.parametrize(
    ("kind", "task", "predicted"),
    [
        ("survival", "survival", ["log hazard", "risk"]),
        ("outputs", None, ["predicted y0", "predicted y1"]),
        ("multilabel", None, ["predicted y0", "predicted y1", "P(y0)", "P(y1)"]),
    ],
)
def test_predictions_of_other_tasks(kind, task, predicted):
    X, y = interacting(kind, 60, 4)
    study = run_study(sparse.csr_array(X), y, n_features_to_select=1, task=task, **QUICK)
    assert list(study.predictions) == ["observed y0", "observed y1", *predicted]


def test_a_column_by_name_is_the_same_as_its_values_and_is_no_feature(file, table):
    named = {"groups": "family", "covariates": "age", "n_features_to_select": 2, **QUICK}
    values = named | {"groups": table["family"], "covariates": table[["age"]]}
    expected = run_study(table.filter(regex=r"g\d"), table["kind"], **values)
    for study in (
        run_study(read_dataset(file, target="kind"), **named),
        run_study(read_dataset(file, target="kind", annotations=["family", "age"]), **named),
        run_study(table.drop(columns=["id", "kind"]), table["kind"], **named),
    ):
        assert study.model.n_features_in_ == 10
        pd.testing.assert_frame_equal(study.scores, expected.scores)


def test_replicates_in_an_index_are_kept_together(table):
    X = table.filter(regex=r"g\d").set_axis([f"m{row // 3}_{row % 3}" for row in range(48)])
    settings = {"y": np.arange(48) // 3 % 2, "n_features_to_select": 1, **QUICK}
    assert "16 sets that may be one subject each" in run_study(X, **settings).verdict
    assert "16 subjects" in run_study(X, group_pattern="(.*)_", **settings).notes[-1]


def test_notes_come_before_the_work(file, caplog):
    caplog.set_level(logging.INFO, "featsieve")
    with pytest.raises(ValueError, match="Cannot select 99"):
        run_study(read_dataset(file, target="kind"), n_features_to_select=99, **QUICK)
    assert "Read 48 samples" in caplog.text


def test_the_callers_selector_gives_the_task_and_is_left_as_it_was(table):
    selector = Sieve(2, task="unsupervised")
    study = run_study(table.filter(regex=r"g\d"), selector=selector, **QUICK)
    assert (len(study.panel), study.predictions.shape) == (2, (48, 0))
    assert vars(selector) == vars(Sieve(2, task="unsupervised"))


def test_earlier_results_need_force_and_an_input_is_never_replaced(study, table, tmp_path):
    (tmp_path / "panel.csv").write_text("earlier")
    with pytest.raises(FileExistsError, match="force=True"):
        study.write(tmp_path)
    study.write(tmp_path, force=True)
    assert "feature" in (tmp_path / "panel.csv").read_text()

    table.to_csv(tmp_path / "scores.csv", index=False)
    data = read_dataset(tmp_path / "scores.csv", target="kind")
    with pytest.raises(ValueError, match="is an input"):
        run_study(data, n_features_to_select=1, **QUICK).write(tmp_path, force=True)


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"groups": "famly"}, "Did you mean 'family'"),
        ({"groups": [1, 2]}, "`groups` takes a column's name, or a value for each of the 48"),
        ({"time": ["age", "family"]}, "`time` takes one column"),
        ({"selector": "seive"}, "There is no method 'seive'"),
        ({"y": [0, 1]}, "each of 48 samples"),
        ({"resamples": 1}, "`resamples` takes 2 or more"),
    ],
)
def test_a_mistake_is_named(file, settings, message):
    with pytest.raises(ValueError, match=message):
        run_study(read_dataset(file, target="kind"), **settings)


def test_a_selector_and_a_predictor_from_scikit_learn(table, tmp_path):
    X, y = table.filter(regex=r"g\d"), table["kind"]
    settings = {"selector": SelectKBest(k=2), "estimator": DummyClassifier(), **QUICK}
    study = run_study(X, y, **settings)
    assert set(study.panel["feature"]) == set(SelectKBest(k=2).fit(X, y).get_feature_names_out())
    assert set(study.scores["score"]) == {0.25}
    assert "from sklearn.feature_selection import SelectKBest" in study.code

    (tmp_path / "model.featsieve").write_text("of an earlier study")
    (tmp_path / "coefficients.csv").write_text("of an earlier study")
    with pytest.warns(UserWarning, match="without its model"):
        study.write(tmp_path, force=True)
    assert set(contents(tmp_path)) == {
        *("panel.csv", "ranking.csv", "scores.csv", "comparisons.csv", "measures.csv"),
        *("columns.csv", "predictions.csv", "methods.txt", "report.html"),
    }


def test_one_column_of_labels_is_one_target(table):
    X = table.filter(regex=r"g\d")
    study = run_study(X, table[["kind"]], n_features_to_select=1, selector=None, **QUICK)
    assert (study.model.task_, study.model.target_names_) == ("classification", ["kind"])


@pytest.mark.parametrize(("scoring", "n_folds"), [(None, 1), ("neg_log_loss", 5)])
def test_a_large_study_runs_only_the_folds_that_its_interval_needs(rng, scoring, n_folds):
    X = rng.normal(size=(16_000, 2))
    y = X[:, 0] + rng.normal(size=len(X)) > 0
    settings = {"selector": "anova", "estimator": "linear", "resamples": 0, "n_jobs": 1}
    study = run_study(X, y, n_features_to_select=1, scoring=scoring, **settings)
    assert (study.evaluation["fold"].nunique(), study.model.beats_chance_) == (n_folds, True)
