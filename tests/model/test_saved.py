import errno
import re
import zipfile
from copy import deepcopy
from dataclasses import dataclass

import numpy as np
import pandas as pd
import pytest
from planted import interacting
from saved_models import (
    COUNTS,
    ESTIMATORS,
    LABELS,
    SMALL,
    X,
    behaviour,
    fitted,
    state,
    with_trees,
    y,
)
from sklearn import model_selection
from sklearn.base import clone
from sklearn.feature_selection import SelectKBest, f_regression
from sklearn.linear_model import LogisticRegression

from featsieve import (
    Baseline,
    PanelModel,
    Sieve,
    SparseMLPClassifier,
    SparseMLPRegressor,
    StabilitySelector,
    evaluate,
    load,
    save,
)
from featsieve.model.storage import saved
from featsieve.selectors.expression_limits import ExpressionLimits
from featsieve.tasks.classification import Classes
from featsieve.tasks.registry import TASKS
from featsieve.tasks.regression import Quantities


@pytest.fixture
def reopened(tmp_path):
    def through_a_file(model):
        save(model, tmp_path / "model")
        assert [path.name for path in tmp_path.iterdir()] == ["model"]
        return load(tmp_path / "model")

    return through_a_file


@pytest.mark.parametrize("name", ESTIMATORS)
def test_every_estimator_comes_back_whole(reopened, name):
    """This fails when an attribute is added or renamed and the schema does not follow."""
    model = fitted(name)
    back = reopened(model)
    assert state(back) == state(model)
    assert behaviour(back) == behaviour(model)
    assert len(behaviour(clone(back).fit(COUNTS, y))) == len(behaviour(model))


@pytest.mark.parametrize(
    ("kind", "target"), [(SparseMLPClassifier, LABELS), (SparseMLPRegressor, X[:, :2])]
)
def test_a_reduced_network_comes_back(reopened, kind, target):
    model = kind(3, activation="tanh", max_iter=20, **SMALL).fit(COUNTS, target)
    back, narrow = reopened(model.reduced()), COUNTS.loc[:, model.get_support()]
    assert state(back) == state(model.reduced())
    np.testing.assert_array_equal(back.predict(narrow), model.predict(COUNTS))


@pytest.mark.parametrize(
    "setting",
    [
        model_selection.GroupKFold(3),
        model_selection.LeaveOneOut(),
        model_selection.LeavePGroupsOut(2),
        model_selection.PredefinedSplit([0, 1, -1]),
        model_selection.RepeatedKFold(n_splits=3, random_state=np.random.RandomState(1)),
        model_selection.GroupShuffleSplit(2, test_size=0.3),
        model_selection.TimeSeriesSplit(2, gap=1),
        [(np.arange(3), np.arange(3, 5))],
        np.random.Generator(np.random.Philox(1)),
        {1: 2.0, "$array": (3, [4]), None: np.inf},
        pd.Series({"g5": "a", "g2": None}, name="pathway"),
        pd.Series([0.5, np.nan], [4, 2]),
    ],
    ids=lambda setting: type(setting).__name__,
)
def test_a_setting_comes_back(reopened, setting):
    model = deepcopy(fitted("sieve")).set_params(cv=setting)
    assert state(reopened(model).cv) == state(setting)


@pytest.mark.parametrize("dtype", [object, "category", "string"])
def test_groups_given_by_name_are_the_same_groups_after_a_save(reopened, dtype):
    pathways = pd.Series({"g7": "a", "g0": "a", "g3": None}, dtype=dtype)
    model = PanelModel(Sieve(2, feature_groups=pathways), random_state=0).fit(COUNTS, y)
    again = clone(reopened(model)).fit(COUNTS, y)
    assert state(again.selector_) == state(model.selector_)
    assert again.selector_.feature_groups == [[0, 7]]


def test_a_device_is_saved_by_its_name(reopened):
    device = pytest.importorskip("torch").device("cuda:1")
    assert reopened(deepcopy(fitted("sieve")).set_params(device=device)).device == "cuda:1"


def test_a_transformer_still_gives_frames(reopened):
    model = deepcopy(fitted("encoder")).set_output(transform="pandas")
    pd.testing.assert_frame_equal(reopened(model).transform(COUNTS), model.transform(COUNTS))


@pytest.mark.parametrize(
    "labels",
    [
        y > 1,
        y * 0.5,
        y.astype("datetime64[D]"),
        (y % 2).astype("datetime64[D]"),
        LABELS.astype(str),
    ],
)
def test_classes_keep_their_type(reopened, labels):
    model = PanelModel(Sieve(2, task="classification"), random_state=0).fit(X, labels)
    assert state(reopened(model).predict(X)) == state(model.predict(X))


def test_trees_come_back_whole(reopened):
    assert state(reopened(with_trees())) == state(with_trees())


@pytest.mark.parametrize(
    "settings",
    [
        {"kinds": {"g*": "ct"}, "normalize": ["g6", "g7"]},
        {"kinds": {"g*": "count", "g2": "unused", "g3": "category"}, "normalize": "panel"},
        {"kinds": {"g*": "intensity"}, "harmonize": True},
        {"use_covariates": True},
        {"use_covariates": False},
        {"selector": Sieve(2, limits=ExpressionLimits(0.1))},
    ],
    ids=str,
)
def test_what_a_model_learnt_about_its_columns_comes_back(reopened, settings):
    clinical = pd.DataFrame(
        {"age": X[:, 0], "smokes": X[:, 1] > 0, "site": np.tile(["a", "b"], 30)}
    )
    model = PanelModel(Sieve(2), random_state=0).set_params(**settings)
    model.fit(COUNTS, LABELS, covariates=clinical)
    assert state(reopened(model)) == state(model)


class OwnSelector(Sieve):
    pass


def test_of_an_unknown_selector_a_model_keeps_the_ranking(reopened):
    selector = OwnSelector(2, feature_groups=[[0, 1, 2]])
    model = PanelModel(selector, random_state=0).fit(COUNTS, LABELS)
    back = reopened(reopened(model))
    assert behaviour(back) == behaviour(model)
    for size in range(1, 7):
        assert list(back.selector_.panel_names(size)) == list(model.selector_.panel_names(size))
    with pytest.raises(ValueError, match="Only the ranking of OwnSelector was saved"):
        clone(back).fit(COUNTS, LABELS)
    with pytest.raises(ValueError, match="OwnSelector cannot be saved"):
        reopened(model.selector_)


def test_a_baseline_comes_back_whole(reopened):
    model = PanelModel(Baseline(2, method="lasso", exclude=["g0"])).fit(COUNTS, LABELS)
    assert state(reopened(model)) == state(model)
    assert state(reopened(model.selector_)) == state(model.selector_)


@pytest.mark.parametrize("stable", [False, True])
def test_a_model_with_a_selector_of_scikit_learn_predicts_and_is_scored(reopened, stable):
    selector, amounts = SelectKBest(f_regression, k=2), X[:, 0] + X[:, 1]
    if stable:
        selector = StabilitySelector(selector, n_resamples=2, decoys=False, n_jobs=1)
    model = PanelModel(selector, random_state=0).fit(X[:30], amounts[:30])
    back = reopened(model)
    assert state(back.predict(X)) == state(model.predict(X))
    assert back.score(X, amounts) == model.score(X, amounts)
    assert "SavedRanking(method='SelectKBest')" in repr(reopened(back).selector)
    before, after = (evaluate(m, X[30:], amounts[30:], baselines=()) for m in (model, back))
    pd.testing.assert_series_equal(after.summary["score"], before.summary["score"])


@dataclass(frozen=True)
class Amounts(Quantities):
    task = "amounts"


@dataclass(frozen=True)
class Grades(Classes):
    task = "ranking"  # also the kind of another record


@pytest.mark.parametrize(("kind", "target"), [(Amounts, X[:, 0]), (Grades, LABELS)])
def test_a_model_of_a_registered_task_opens_where_that_is_registered(
    tmp_path, monkeypatch, kind, target
):
    with monkeypatch.context() as registered:
        registered.setitem(TASKS, kind.task, kind)
        model = PanelModel(Sieve(2, task=kind.task), random_state=0).fit(X, target)
        save(model, tmp_path / "model")
        back = load(tmp_path / "model")
        assert state(back) == state(model)
        assert state(back.predict(X)) == state(model.predict(X))
    with pytest.raises(ValueError, match=f"kind '{kind.task}-target', which is not registered"):
        load(tmp_path / "model")


def test_one_model_gives_the_same_bytes_at_any_time(tmp_path, monkeypatch):
    save(fitted("panel"), tmp_path / "first")
    monkeypatch.setattr("time.time", lambda: 1e9)
    save(load(tmp_path / "first"), tmp_path / "second")
    assert (tmp_path / "first").read_bytes() == (tmp_path / "second").read_bytes()


@pytest.mark.filterwarnings("ignore:This model did not beat chance")
@pytest.mark.parametrize("kind", ["outputs", "multilabel", "survival"])
def test_a_model_of_any_target_comes_back_and_holds_no_sample(tmp_path, kind):
    X, y = interacting(kind, 57, 5)
    model = PanelModel(Sieve(2, task="survival" if kind == "survival" else None)).fit(X, y)
    save(model, tmp_path / "model")
    assert state(load(tmp_path / "model")) == state(model)
    np.testing.assert_array_equal(load(tmp_path / "model").predict(X), model.predict(X))
    with np.load(tmp_path / "model") as arrays:
        assert {a.dtype.name for a in arrays.values() if 57 in a.shape} == {"uint64"}  # the hashes


def test_damaged_foreign_and_newer_files_are_refused(tmp_path, monkeypatch):
    path, model = tmp_path / "model", fitted("panel")
    save(model, path)
    whole = path.read_bytes()
    np.savez(tmp_path / "arrays.npz", X=X)
    np.save(tmp_path / "array.npy", X)
    pd.to_pickle(model, tmp_path / "pickle")
    with zipfile.ZipFile(tmp_path / "other.zip", "w") as other:
        other.writestr("manifest.npy", "hello")
    foreign = [file.read_bytes() for file in tmp_path.iterdir() if file != path]
    for content in (
        b"",
        b"a,b\n1,2\n",
        whole[:-30],
        whole[:300] + bytes(50) + whole[350:],
        *foreign,
    ):
        path.write_bytes(content)
        with pytest.raises(ValueError, match="is not a featsieve model, or is damaged"):
            load(path)
    with monkeypatch.context() as later:
        later.setattr(saved, "FORMAT_VERSION", 4)
        save(model, path)
    with pytest.raises(ValueError, match=r"format 4.*Upgrade"):
        load(path)


def test_a_flipped_bit_in_the_zip_directory_is_named_or_harmless(tmp_path):
    path, model, causes = tmp_path / "model", fitted("stability"), set()
    save(model, path)
    whole = path.read_bytes()
    last_entry = whole.rindex(b"PK\x01\x02")  # the directory's own record follows it
    for bit in range(8 * last_entry, 8 * len(whole)):
        damaged = bytearray(whole)
        damaged[bit // 8] ^= 1 << bit % 8
        path.write_bytes(damaged)
        try:
            assert state(load(path)) == state(model)
        except ValueError as error:
            causes.add(str(error))
    assert all("is damaged or cut short (" in cause for cause in causes)
    assert any("compression method" in cause for cause in causes)


def test_a_failed_write_names_its_cause_and_leaves_the_earlier_file(tmp_path, monkeypatch):
    def fill_the_disk(file, **_):
        file.write(b"half")
        raise OSError(errno.ENOSPC, "No space left on device")

    (path := tmp_path / "model").write_text("earlier")
    monkeypatch.setattr(np, "savez_compressed", fill_the_disk)
    with pytest.raises(OSError, match=re.escape(f"write to {tmp_path}: No space left on device")):
        save(fitted("sieve"), path)
    assert [file.read_text() for file in tmp_path.iterdir()] == ["earlier"]


def test_what_cannot_be_saved_leaves_the_earlier_file(tmp_path):
    (path := tmp_path / "model").write_text("earlier")
    with pytest.raises(ValueError, match="LogisticRegression cannot be saved"):
        save(PanelModel(Sieve(2), LogisticRegression()).fit(X, y), path)
    assert path.read_text() == "earlier"
