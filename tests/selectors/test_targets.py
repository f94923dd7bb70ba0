import numpy as np
import pandas as pd
import pytest
from planted import interacting, modules, planted

from featsieve import Sieve
from featsieve.tasks.classification import Classes
from featsieve.tasks.hierarchy import coarser_levels
from featsieve.tasks.inference import infer_task, is_classes, notes_on_inference


@pytest.mark.parametrize("kind", ["regression", "outputs", "multilabel", "survival"])
def test_planted_nonlinear_features_are_recovered(kind):
    task = "survival" if kind == "survival" else None
    sieve = Sieve(task=task, cv=2, random_state=0).fit(*interacting(kind))
    assert set(sieve.panel(3)) == {0, 1, 2}
    assert 3 <= sieve.n_features_to_select_ <= 6
    assert sieve.task_ == {"outputs": "regression"}.get(kind, kind)


def test_without_a_target_the_panel_covers_every_module():
    sieve = Sieve(task="unsupervised", cv=2, random_state=0).fit(modules())
    assert set(sieve.panel(6) // 6) == {0, 1, 2}
    assert sieve.n_features_to_select_ < 18


def test_survival_takes_its_columns_in_either_order_or_as_records():
    X, y = interacting("survival", 100, 8)
    records = np.rec.fromarrays([y[:, 1] == 1, y[:, 0]], names="status, days")
    sieve = Sieve(3, task="survival", random_state=0)
    rankings = [sieve.fit(X, target).ranking_.tolist() for target in (y, y[:, ::-1], records)]
    assert rankings == rankings[:1] * 3


def test_one_wild_value_of_the_target_does_not_decide():
    X, y = interacting("regression")
    y[0] = 1e9
    assert set(Sieve(3, random_state=0).fit(X, y).panel()) == {0, 1, 2}


RNG = np.random.default_rng(0)


@pytest.mark.parametrize(
    ("y", "task"),
    [
        (np.repeat(np.arange(1, 41), 8), "classification"),
        (np.repeat(np.arange(101, 116), 5), "classification"),
        (RNG.integers(26, size=500), "classification"),
        (np.repeat(np.arange(30), np.geomspace(2000, 20, 30).astype(int)), "classification"),
        (np.append(np.arange(700) % 7, 7), "classification"),
        (pd.Series(RNG.integers(20, 80, 300), dtype="category"), "classification"),
        (np.repeat(np.arange(9), [700, 480, 470, 340, 280, 160, 140, 32, 4]), "classification"),
        (np.repeat(np.arange(1, 9), [30, 90, 20, 60, 40, 5, 3, 4]), "classification"),
        (pd.Series(["1.1", "1.10", "1.2"] * 4), "classification"),
        (pd.DataFrame({"dose": pd.Categorical(np.arange(40) / 8 // 0.5 / 3)}), "classification"),
        ([0.5, 1.5] * 3, "classification"),
        (RNG.normal(size=20), "regression"),
        (np.repeat(RNG.normal(size=10), 12), "regression"),
        (RNG.normal(size=900).round(1), "regression"),
        (RNG.integers(10**6, size=200), "regression"),
        (RNG.normal(size=(20, 3)), "regression"),
        (RNG.random((20, 3)) > 0.5, "multilabel"),
    ],
)
def test_the_task_is_inferred(y, task):
    assert infer_task(y) == task
    if np.ndim(y) == 1:
        assert is_classes(y) == (task == "classification")


@pytest.mark.parametrize(
    "y",
    [
        RNG.integers(20, 80, 300),
        RNG.normal(50, 10, 3000).round(),
        RNG.poisson(8, 500) * RNG.integers(1, 4, 500),
        np.repeat(RNG.choice(np.arange(20, 90), 40, replace=False), 3),
        interacting("survival", 50, 3)[1],
        None,
    ],
    ids=["ages", "many ages", "counts", "replicated ages", "survival", "forgotten"],
)
def test_an_unclear_target_asks_for_the_task(rng, y):
    assert np.ndim(y) != 1 or not is_classes(y)
    with pytest.raises(ValueError, match="`task='"):
        Sieve(1).fit(rng.normal(size=(9 if y is None else len(y), 2)), y)


@pytest.mark.parametrize(
    ("settings", "y", "message"),
    [
        ({"task": "survival"}, np.arange(40.0), "needs two columns"),
        (
            {"task": "survival"},
            np.column_stack([np.arange(40), np.zeros(40)]),
            "two or more events",
        ),
        ({"task": "multilabel"}, np.arange(40), "one column of 0 and 1"),
        ({"task": "ordinal"}, np.arange(40), "`task` must be one of"),
        ({"loss": "centroid", "task": "regression"}, np.linspace(0, 1, 40), "needs classes"),
        ({"class_weight": "balanced"}, np.linspace(0, 1, 40), "needs classes"),
        ({"class_weight": {"B": 2}}, list("ab") * 20, "'B', which is not a class"),
    ],
)
def test_a_target_that_does_not_suit_is_refused(settings, y, message):
    with pytest.raises(ValueError, match=message):
        Sieve(1, **settings).fit(planted(40)[0], y)


def test_numbers_that_are_taken_for_classes_are_pointed_out():
    assert "4 whole numbers are read as classes" in notes_on_inference(np.arange(40) % 4)[0]
    for y in (np.arange(40) % 2, np.arange(40) / 7, list("abc") * 5, None):
        assert not notes_on_inference(y)


def test_a_misspelt_key_of_a_hierarchy_is_named():
    classes = Classes.of(["CD4 T", "Monocyte", "B"] * 4)
    with pytest.raises(ValueError, match=r"key 'Monocytes'.*class 'Monocyte'"):
        coarser_levels({"CD4 T": "lymphoid", "Monocytes": "myeloid"}, classes)
    levels = coarser_levels({"CD4 T": "lymphoid", "NK": "lymphoid"}, classes)
    assert set(levels["parent"].labels) == {"lymphoid", "Monocyte", "B"}
