import numpy as np
import pandas as pd
import pytest
from scipy import sparse

from featsieve.checks.dependence import dependence
from featsieve.checks.sketch import Sketch
from featsieve.checks.subject_columns import marks_subjects, may_be_id
from featsieve.engine.tables import OnDisk
from featsieve.tasks.registry import target_of


def found_in(X, y, groups=None, **facts):
    sketch = Sketch.of(
        X, target_of(y, "regression" if y.dtype.kind == "f" else "classification", len(y))
    )
    return dependence(sketch, pd.DataFrame(facts), groups=groups)


def visits(rng, correlation, subjects=40, each=3, width=100):
    """Rows in random order, with a label that belongs to the subject and to no feature."""
    who = rng.permutation(np.repeat(np.arange(subjects), each))
    own = correlation**0.5 * rng.normal(size=(subjects, width))[who]
    X = own + (1 - correlation) ** 0.5 * rng.normal(size=own.shape)
    return X, rng.permutation(subjects)[who] % 2, who


def same_sets(groups, who):
    return np.array_equal(pd.factorize(groups)[0], pd.factorize(who)[0])


@pytest.mark.parametrize("store", [np.asarray, sparse.csr_array, OnDisk])
@pytest.mark.parametrize(("correlation", "width"), [(1, 100), (1, 3), (0.99, 100), (0.7, 500)])
def test_copies_and_replicates_become_groups(rng, store, correlation, width):
    X, y, who = visits(rng, correlation, width=width)
    found = found_in(store(X), y)
    assert same_sets(found.groups, who)
    assert "40 sets" in found.notes[0]


def test_replicates_are_found_among_many_rows(rng):
    X, y, who = visits(rng, 0.99, subjects=6000, each=2, width=20)
    assert (pd.Series(found_in(X, y).groups).groupby(who).nunique() == 1).mean() > 0.99


def test_many_sparse_rows_are_not_alike_for_being_empty(rng):
    X = sparse.random_array((12_000, 2000), density=0.004, rng=rng, format="csr")
    assert not found_in(X, np.arange(12_000) % 2).notes


def test_copies_side_by_side_are_no_stretches(rng):
    who = np.arange(120) // 3
    assert same_sets(found_in(rng.normal(size=(40, 50))[who], who % 2).groups, who)


@pytest.mark.parametrize("who", [np.arange(120) // 3, np.arange(120) // 4, np.arange(120) % 60])
def test_faint_replicates_are_known_by_their_places(rng, who):
    X = 0.5 * rng.normal(size=(60, 200))[who] + rng.normal(size=(120, 200))
    assert same_sets(found_in(X, rng.permutation(60)[who] % 2).groups, who)


def test_a_copy_joins_two_given_subjects(rng):
    X, y, who = visits(rng, 0.2)
    assert not found_in(X, y, who).notes
    X[np.argmax(who == 7)] = X[np.argmax(who == 9)]
    assert same_sets(found_in(X, y, who).groups, np.where(who == 9, 7, who))


IDS = {
    "text": lambda who, _: [f"STUDY-{s * 37}" for s in who],
    "numbers": lambda who, _: 4_000_000 + who * 7919 % 1000,
    "prefix": lambda who, row: [f"{s:03}_{r}_A" for s, r in zip(who, row, strict=True)],
    "suffix": lambda who, row: [f"run{r}.P{s}" for s, r in zip(who, row, strict=True)],
    "barcode": lambda who, row: [
        f"TCGA-A{s % 7}-A{s:02}X-01A-{r}R-07" for s, r in zip(who, row, strict=True)
    ],
}


@pytest.mark.parametrize("name", IDS.values(), ids=IDS)
def test_subjects_are_read_from_any_column_or_part_of_an_id(rng, name):
    X, y, who = visits(rng, 0.2)
    found = found_in(X, y, xyz=name(who, range(len(who))), site=who % 4)
    assert same_sets(found.groups, who)
    assert "40 sets" in found.notes[0]


def test_donors_of_many_cells_are_subjects_and_cell_types_are_not(rng):
    X, y, donor = visits(rng, 0.1, subjects=12, each=60)
    assert same_sets(found_in(X, y, origin=donor.astype(str)).groups, donor)
    assert found_in(X, y, leiden=donor.astype(str)).groups is None


@pytest.mark.parametrize("classes", [2, 20])
@pytest.mark.parametrize("in_order", [False, True])
def test_classes_batches_and_traits_are_no_subjects(rng, classes, in_order):
    y = np.arange(120) * classes // 120 if in_order else rng.permutation(120) % classes
    batch, age = np.arange(120) % 6, rng.integers(20, 80, 120)
    X = rng.normal(size=(120, 200)) + 5 * rng.normal(size=(classes, 200))[y]
    X += 0.5 * rng.normal(size=(6, 200))[batch] + np.outer(age, rng.normal(size=200)) / 30
    ids = [f"class{c}_{row}" for row, c in enumerate(y)]
    assert not found_in(X, y, batch=batch.astype(str), age=age, id=ids).notes


def test_a_numeric_id_is_told_from_a_trait(rng):
    X, y, who = visits(rng, 0.3)
    age = rng.integers(20, 90, 40)[who]
    drawn = rng.permutation(5000)[who]
    sketch = Sketch.of(X, target_of(y, None, len(y)))
    columns = pd.DataFrame({"age": age, "platelets": drawn, "RID": drawn, "x": 1001 + who})
    found = [
        name
        for name, cells in columns.items()
        if may_be_id(cells) and marks_subjects(cells, sketch)
    ]
    assert found == ["RID", "x"]


def test_random_walks_are_predicted_forwards(rng):
    walks = rng.normal(size=(300, 31)).cumsum(axis=0)
    X, y, mixed = walks[:, 1:], walks[:, 0], rng.permutation(300)
    assert found_in(X, y).times.tolist() == list(range(300))
    days = pd.date_range("2020-01-01", periods=300).strftime("%Y-%m-%d")
    assert found_in(X[mixed], y[mixed], day=days[mixed]).times.tolist() == mixed.tolist()


@pytest.mark.parametrize("form", ["%m/%d/%Y", "%d.%m.%y", "%d-%b-%Y %H:%M", "%Y%m%d"])
def test_dates_order_a_series_however_they_are_written(rng, form):
    mixed = rng.permutation(300)
    walks = rng.normal(size=(300, 11)).cumsum(axis=0)[mixed]
    dates = pd.date_range("2020-01-01", periods=300).strftime(form)[mixed]
    dates = dates.astype(int) if form == "%Y%m%d" else dates
    assert found_in(walks[:, 1:], walks[:, 0], date=dates).times.tolist() == mixed.tolist()


def test_a_few_walks_among_many_features_are_a_series(rng):
    walks = rng.normal(size=(300, 4)).cumsum(axis=0)
    assert found_in(np.c_[walks[:, 1:], rng.normal(size=(300, 300))], walks[:, 0]).times is not None


def test_classes_that_follow_each_other_while_the_values_drift_are_refused(rng):
    with pytest.raises(ValueError, match="classes come one after another"):
        found_in(rng.normal(size=(300, 20)).cumsum(axis=0), np.arange(300) // 150)


def test_genotypes_that_were_called_twice(rng):
    who = rng.permutation(150) // 3
    X = np.where(rng.random((150, 100)) < 0.02, 1, rng.binomial(2, 0.3, (50, 100))[who])
    assert same_sets(found_in(X, who % 2).groups, who)


def test_a_table_sorted_by_its_target_is_no_series(rng):
    y = np.sort(rng.lognormal(size=300))
    X = rng.normal(size=(300, 30)) + 3 * np.outer(np.log(y), rng.normal(size=30))
    assert not found_in(X, y).notes


def test_runs_of_one_subject_stay_together_without_an_id(rng):
    X, y, who = visits(rng, 0.6, subjects=30, each=25, width=20)
    order = np.lexsort((who, y))
    groups = found_in(X[order], y[order]).groups
    assert (pd.Series(groups).groupby(who[order]).nunique() == 1).mean() > 0.9
