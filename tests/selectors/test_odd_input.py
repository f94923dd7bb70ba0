"""Odd input gives the right answer, and bad input a message that names the cause."""

import numpy as np
import pandas as pd
import polars as pl
import pytest
from planted import planted
from selectors_under_test import every_selector

pytestmark = every_selector


@pytest.fixture(params=[(60, 0), (60, 1), (60, 2), (6000, 0)], ids=str)
def data(request):
    n_rows, seed = request.param
    return planted(n_rows, 12, seed=seed)


def chosen(make, k, X, y):
    selector = make(k).fit(X, y)
    assert np.isfinite(selector.scores_).all()
    assert sorted(selector.ranking_) == list(range(1, X.shape[1] + 1))
    assert len(set(selector.panel())) == selector.get_support().sum() == k
    return selector.panel().tolist()


def test_constant_empty_and_duplicated_columns_come_last(make, data):
    X, y, useful = data
    spare = [X[:, useful], -3 * X[:, useful], np.full((len(X), 2), [0.1, np.nan])]
    order = chosen(make, 20, np.hstack([X, *spare]), y)
    assert set(order[:3]) == set(useful)
    assert order[12:] == list(range(12, 20))


def test_a_perfect_separator_is_chosen(make, data):
    X, y, _ = data
    assert chosen(make, 1, np.column_stack([X, y < 2]), y < 2) == [12]


def test_units_offsets_an_outlier_gaps_and_sorted_rows_change_nothing(make, data, rng):
    X, y, useful = data
    X[np.flatnonzero(y == 3)[0], useful] = 1e6, -1e30, 1e3
    X[rng.random(X.shape) < 0.02] = np.nan
    X[:, useful] = X[:, useful] * [1e-12, 1e12, 1] + [0, 0, 1e9]
    by_class = np.argsort(y)
    assert set(chosen(make, 3, X[by_class], y[by_class])) == set(useful)


def test_a_class_of_one_sample(make, data):
    X, y, useful = data
    y[np.flatnonzero(y == 3)[0]] = 4
    assert set(useful) <= set(chosen(make, 4, X, y))


def test_a_single_column(make, data):
    X, y, _ = data
    assert chosen(make, 1, X[:, :1], y) == [0]


def test_k_in_the_hundreds(make):
    X, y, useful = planted(60, 500)
    assert set(useful) <= set(chosen(make, 300, X, y))


@pytest.mark.parametrize("background", [0, 1])
def test_the_marker_of_a_rare_class_is_found(make, rng, background):
    X, y, useful = planted(6000, 30)
    y[:30] = 4
    X[:30, useful] = rng.normal(size=(30, 3))
    marker = background * rng.normal(size=6000) + 4 * (y == 4)
    assert set(chosen(make, 4, np.column_stack([X, marker]), y)) == {*useful, 30}


@pytest.mark.parametrize(
    "labels",
    [
        np.array(["a", "b", "c", "d"]),
        np.array([0.5, 1.5, -2.0, 7.0]),
        np.array(["a", 1, 2.5, "b"], dtype=object),
        np.arange("2020-01", "2020-05", dtype="datetime64[M]").astype("datetime64[s]"),
        pd.Categorical(["w", "x", "y", "z"], categories=["unused", "z", "y", "x", "w"]),
    ],
    ids=["text", "fractions", "mixed", "dates", "categorical"],
)
def test_labels_of_any_type(make, labels):
    X, y, useful = planted(60, 12)
    assert set(chosen(make, 3, X, labels[y])) == set(useful)


def test_nullable_pandas_columns(make):
    X, y, useful = planted(60, 12)
    frame = pd.DataFrame(X).astype("Float64")
    frame.iloc[0, 0] = pd.NA
    assert set(chosen(make, 3, frame, y)) == set(useful)


def test_infinity_is_refused_with_its_place(make, data):
    X, y, _ = data
    X[-1, 4] = -np.inf
    with pytest.raises(ValueError, match=f"Column 4 holds infinity in row {len(X) - 1}"):
        make(3).fit(X, y)
    with pytest.raises(ValueError, match="Column 'gene4' holds infinity"):
        make(3).fit(pd.DataFrame(X).add_prefix("gene"), y)


@pytest.mark.parametrize("library", [pd, pl], ids=["pandas", "polars"])
def test_text_is_refused_with_its_place(make, library):
    frame = library.DataFrame({"a": [1.0, 2.0, 3.0, 4.0], "b": ["1", "2", "low", "4"]})
    with pytest.raises(ValueError, match="Column 'b' holds 'low' in row 2"):
        make(1).fit(frame, [0, 0, 1, 1])


@pytest.mark.parametrize(
    ("k", "message"),
    [(13, "Cannot select 13 features: the data has only 12"), (0, "1 or more"), (2.5, "whole")],
)
def test_an_impossible_k_is_refused(make, k, message):
    with pytest.raises(ValueError, match=message):
        make(k).fit(*planted(60, 12)[:2])


@pytest.mark.parametrize(
    ("y", "message"),
    [
        (["a"] * 6, "only one class, 'a'"),
        (["a", "b", None, "a", "b", "a"], "no label .* position 2"),
        (["a", "b", "a", np.nan, "b", "a"], "no label .* position 3"),
        (pd.array([0, 1, 0, 1, pd.NA, 0]), "no label .* position 4"),
        (list("abcdef"), "like an id"),
        ([0, 1, 0, 1], "inconsistent numbers of samples"),
    ],
)
def test_bad_labels_are_refused(make, rng, y, message):
    with pytest.raises(ValueError, match=message):
        make(1).fit(rng.normal(size=(6, 3)), y)


def test_nothing_but_constants_is_refused(make):
    with pytest.raises(ValueError, match="Every column is constant"):
        make(1).fit(np.ones((6, 3)), [0, 1] * 3)
