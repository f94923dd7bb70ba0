"""Every way to a panel or a prediction gives the same one, on seeded tables of mixed columns."""

import io
from dataclasses import dataclass, field

import numpy as np
import pandas as pd
import pytest
from anndata import AnnData
from sklearn.base import clone

from featsieve import Sieve, load, read_dataset, run_study, select_markers
from featsieve.cli import main

pytestmark = pytest.mark.filterwarnings("ignore:This model did not beat chance")

QUICK = {"n_features_to_select": 4, "folds": 3, "resamples": 0, "n_jobs": 1}
FLAGS = "-t status -k 4 --folds 3 --jobs 1"
N_TRAINING, N_NEW = 72, 24


@dataclass
class Case:
    X: pd.DataFrame
    y: pd.Series
    assays: dict = field(default_factory=dict)  # the columns of each file, if there are several
    covariates: list = field(default_factory=list)
    long: bool = False


def shifts(y, width, size):
    return size * np.outer(y, np.arange(width) < 3)


def counts(rng, y, width=80):
    means = rng.lognormal(4, 1, width) * np.exp(shifts(y, width, 1))
    rates = means * rng.gamma(8, 1 / 8, means.shape) * rng.lognormal(0, 0.4, (len(y), 1))
    return pd.DataFrame(rng.poisson(rates)).add_prefix("gene")


def intensities(rng, y, width=40):
    usual = rng.uniform(10, 15, width)
    logs = usual + rng.normal(0, 0.6, (len(y), width)) + shifts(y, width, 0.9)
    return pd.DataFrame(np.where(logs < usual - 0.6, 0, np.exp(logs).round(1))).add_prefix("peak")


def numbers(rng, y, width=12):
    values = (rng.normal(5, 1, (len(y), width)) + shifts(y, width, 1.3)).round(3)
    return pd.DataFrame(np.where(rng.random(values.shape) < 0.1, np.nan, values)).add_prefix("lab")


def clinic(rng, y):
    stage = np.array(["I", "II", "III"])[np.clip(y + rng.integers(0, 2, len(y)), 0, 2)]
    smoker = (rng.random(len(y)) < 0.25 + 0.4 * y).astype(int)
    age = rng.integers(55, 70, len(y)) + 3 * y
    return pd.DataFrame({"age": age, "smoker": smoker, "stage": stage})


def draw(kind, seed):
    rng = np.random.default_rng(seed)
    y = rng.permutation(np.arange(N_TRAINING + N_NEW) % 2)
    parts = {
        "counts and age": [counts(rng, y), clinic(rng, y)[["age"]]],
        "intensities and a flag": [intensities(rng, y), clinic(rng, y)[["smoker"]]],
        "missing values and categories": [numbers(rng, y), clinic(rng, y)],
        "two assays": [counts(rng, y), intensities(rng, y)],
        "covariates": [numbers(rng, y), clinic(rng, y)[["age", "stage"]]],
        "long": [intensities(rng, y)],
    }[kind]
    ids = pd.Index([f"S{number:03}" for number in range(len(y))], name="sample")
    return Case(
        pd.concat(parts, axis=1).set_axis(ids),
        pd.Series(np.where(y, "case", "control"), ids, name="status"),
        dict(zip(["rna", "ms"], map(list, parts), strict=True)) if kind == "two assays" else {},
        ["age", "stage"] if kind == "covariates" else [],
        kind == "long",
    )


def written(case, rows, folder):
    """The files of these rows, and their sample sheet."""
    folder.mkdir()
    X = case.X.iloc[rows]
    case.y.iloc[rows].to_csv(folder / "sheet.csv")
    if case.long:
        X = X.rename_axis(columns="Assay").stack().rename("Intensity")
    tables = {name: X[columns] for name, columns in case.assays.items()} or {"values": X}
    for name, table in tables.items():
        table.to_csv(folder / f"{name}.csv")
    return [folder / f"{name}.csv" for name in tables], folder / "sheet.csv"


def printed(capsys, *words):
    capsys.readouterr()
    main(" ".join(map(str, words)).split())
    return pd.read_csv(io.StringIO(capsys.readouterr().out), sep="\t")


@dataclass
class Run:
    case: Case
    files: list
    sheet: object
    settings: dict
    flags: str
    study: object
    folder: object

    @property
    def new(self):
        return self.case.X.iloc[N_TRAINING:]


KINDS = [
    "counts and age",
    "intensities and a flag",
    "missing values and categories",
    "two assays",
    "covariates",
    "long",
]


@pytest.fixture(scope="module", params=list(enumerate(KINDS)), ids=KINDS)
def run(request, tmp_path_factory):
    seed, kind = request.param
    case, folder = draw(kind, seed), tmp_path_factory.mktemp("parity")
    files, sheet = written(case, slice(N_TRAINING), folder / "training")
    settings = {"covariates": case.covariates, "use_covariates": True} if case.covariates else {}
    flags = " ".join(f"--covariates {name}" for name in case.covariates)
    data = read_dataset(files, labels=sheet, target="status", annotations=case.covariates)
    study = run_study(data, **QUICK, **settings)
    study.write(folder / "study")
    return Run(case, files, sheet, settings, flags, study, folder)


def test_a_file_and_a_data_frame_agree(run):
    X, y = run.case.X.iloc[:N_TRAINING], run.case.y.iloc[:N_TRAINING]
    settings = dict(run.settings)
    if run.case.assays:  # a frame does not say where one assay ends
        settings["kinds"] = {"gene*": "count", "peak*": "intensity"}
    study = run_study(X, y, **QUICK, **settings)
    assert study.panel["feature"].tolist() == run.study.panel["feature"].tolist()
    assert study.columns["kind"].tolist() == run.study.columns["kind"].tolist()
    pd.testing.assert_frame_equal(study.scores, run.study.scores)
    np.testing.assert_allclose(*(one.model.predict_proba(run.new) for one in (study, run.study)))


def test_select_gives_the_panel_of_the_study(run, capsys):
    panel = printed(capsys, "select", *run.files, "--labels", run.sheet, FLAGS, run.flags)
    assert panel["feature"].tolist() == run.study.panel["feature"].tolist()


@pytest.mark.parametrize("size", [N_NEW, 1])
def test_apply_and_predict_agree(run, capsys, size):
    files, _ = written(run.case, slice(N_TRAINING, N_TRAINING + size), run.folder / f"new{size}")
    applied = printed(capsys, "apply", run.folder / "study", *files)
    expected = run.study.model.predict_table(run.new).head(size)
    assert applied["sample"].tolist() == expected.index.tolist()
    assert applied["prediction"].tolist() == expected["prediction"].tolist()
    np.testing.assert_allclose(applied["P(case)"], expected["P(case)"], atol=1e-4)


def test_a_row_alone_and_in_a_batch_agree(run):
    model = run.study.model
    alone = [model.predict_proba(run.new.iloc[[row]])[0] for row in range(N_NEW)]
    np.testing.assert_allclose(alone, model.predict_proba(run.new), rtol=1e-6)


def test_a_model_is_the_same_after_saving(run):
    saved, model = load(run.folder / "study" / "model.featsieve"), run.study.model
    pd.testing.assert_frame_equal(saved.predict_table(run.new), model.predict_table(run.new))
    assert saved.kinds_.tolist() == model.kinds_.tolist()
    assert saved.held_out_score_ == model.held_out_score_


def test_a_folds_model_is_a_clone_fitted_on_its_rows(run):
    case = run.case
    X, y = case.X.drop(columns=case.covariates), case.y
    for train, test, panel, predictions in run.study.evaluation.held_out:
        known = {"covariates": case.X[case.covariates].iloc[train]} if case.covariates else {}
        model = clone(run.study.model).set_params(check_scale=False)
        model.fit(X.iloc[train], y.iloc[train], **known)
        assert model.panel_.tolist() == panel.tolist()
        np.testing.assert_allclose(model.predict_proba(case.X.iloc[test]), predictions, rtol=1e-6)


def test_an_automatic_size_is_scored_as_it_is_shipped():
    case = draw("missing values and categories", 7)
    study = run_study(case.X, case.y, folds=3, resamples=0, n_jobs=1)
    assert study.evaluation.headline["auto_k"]
    for train, test, _, predictions in study.evaluation.held_out:
        model = clone(study.model).set_params(check_scale=False)
        model.fit(case.X.iloc[train], case.y.iloc[train])
        np.testing.assert_allclose(model.predict_proba(case.X.iloc[test]), predictions, rtol=1e-6)


def test_an_exclusion_is_the_same_in_a_selector_and_in_a_reader(tmp_path):
    case = draw("counts and age", 8)
    case.X["gene0"] *= 50  # enough to move every total
    case.X.join(case.y).to_csv(tmp_path / "values.csv")
    data = read_dataset(tmp_path / "values.csv", target="status", exclude=["gene0"])
    by_reader = run_study(data, **QUICK)
    by_selector = run_study(case.X, case.y, selector=Sieve(exclude=["gene0"]), **QUICK)
    assert by_selector.ranking["feature"].tolist() == by_reader.ranking["feature"].tolist()
    chances = (one.model.predict_proba(case.X) for one in (by_reader, by_selector))
    np.testing.assert_allclose(*chances, atol=1e-3)


@pytest.mark.parametrize("depth", [0.01, 1], ids=["cells", "bulk"])
def test_select_markers_and_a_study_agree(depth):
    rng = np.random.default_rng(9)
    y = np.arange(360) % 2
    X = counts(rng, y).set_axis([f"c{number}" for number in range(360)])
    X[:] = rng.binomial(X, depth)
    obs = pd.DataFrame({"type": pd.Categorical.from_codes(y, ["B", "T"])}, X.index)
    cells = AnnData(X.astype(np.float32), obs)
    select_markers(cells, "type", n_features_to_select=4, folds=3)
    study = run_study(cells, "type", **QUICK)
    assert cells.uns["featsieve"]["panel"].tolist() == study.panel["feature"].tolist()
    recalls = study.measures.set_index("measure")["value"][["specificity", "sensitivity"]]
    np.testing.assert_allclose(sorted(cells.uns["featsieve"]["types"]["recall"]), sorted(recalls))
